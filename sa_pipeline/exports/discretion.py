"""What a data card, which gets published, may repeat of the user's own words."""

import re
from pathlib import PureWindowsPath

from sa_pipeline.schema.annotations import MEASURES
from sa_pipeline.schema.fields import OBSERVED_FIELDS
from sa_pipeline.schema.traits import TRAITS

_TEXT = re.compile(r"'[^']*'")
_NUMBERS_AND_OPERATORS = re.compile(r"(?!.*(--|/\*))[\d\s.,;()\[\]<>=!+*/-]*", re.DOTALL)
_WORD = re.compile(r"[a-z_]\w*", re.IGNORECASE)
_PUBLIC_WORDS = {
    *OBSERVED_FIELDS,
    *MEASURES,
    *TRAITS,
    *("annotations", "classes", "traits", "confidence", "measures", "flags", "language", "channel"),
    *("checked_fields", "disputed_fields", "start_time", "end_time", "voice_id"),
    *("duration", "characters_per_second"),
    *("where", "and", "or", "not", "in", "is", "null", "true", "false", "between", "distinct"),
    *("like", "ilike", "abs", "coalesce", "len", "list_contains", "list_has_any", "list_has_all"),
}
_HUB_NAME = re.compile(r"[\w-][\w.-]*/[\w.-]+(@.+)?")


def is_about_labels(where: str) -> bool:
    """Any other condition may hold a manifest's value, a path, or the name of who was left out."""
    code = _TEXT.sub(" ", where)
    is_plain = _NUMBERS_AND_OPERATORS.fullmatch(_WORD.sub(" ", code))
    return bool(is_plain) and _PUBLIC_WORDS.issuperset(_WORD.findall(code.lower()))


def without_folders(model: str) -> str:
    """A hub's name as it is, and of a path only the last part."""
    return model if _HUB_NAME.fullmatch(model) else PureWindowsPath(model).name
