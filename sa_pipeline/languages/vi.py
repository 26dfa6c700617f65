"""Vietnamese."""

from sa_pipeline.languages import Language

LANGUAGE = Language("vi", is_tonal=True)
