"""Thai."""

from sa_pipeline.languages import Language

LANGUAGE = Language("th", script="\u0e00-\u0e7f", is_tonal=True)
