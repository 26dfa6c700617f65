"""Japanese."""

from sa_pipeline.languages import Language
from sa_pipeline.languages.text import HAN, KANA

LANGUAGE = Language("ja", script=HAN + KANA)
