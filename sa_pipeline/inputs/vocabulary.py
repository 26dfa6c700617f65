"""Names and terms that a recogniser should expect, as people type them."""

import re
import unicodedata
from collections.abc import Iterable

from sa_pipeline.errors import UsageError

MAX_BYTES = 240
"""In UTF-8, which tracks tokens across scripts. Whisper's prompt has about 170 to spare."""
_SEPARATORS = re.compile(r"[,;，；、|｜\t\r\n]")
_QUOTES = " \"'“”‘’「」[]"


def vocabulary_terms(typed: str | Iterable[str]) -> tuple[str, ...]:
    """Each term once, in the order given."""
    text = unicodedata.normalize("NFC", typed if isinstance(typed, str) else "\n".join(typed))
    parts = _SEPARATORS.split(text.replace("\ufeff", ""))
    tidied = (" ".join(part.split()).strip(_QUOTES) for part in parts)
    terms = tuple(dict.fromkeys(filter(None, tidied)))
    for term in terms:
        # A model would read <...> in its prompt as one of its own control tokens.
        if not term.isprintable() or "<" in term or ">" in term:
            raise UsageError(f"the vocabulary holds {term!r}, which is not a word to be spoken")
        if term.lower().endswith((".txt", ".csv")):
            raise UsageError(f"the vocabulary takes the terms themselves, not the file {term!r}")
    if (size := len(", ".join(terms).encode())) > MAX_BYTES:
        raise UsageError(
            f"the vocabulary is {size} characters long, and a recogniser's prompt holds "
            f"{MAX_BYTES} (a Chinese character counts as 3, a separator as 2): keep the terms "
            "that are misheard, or give each recording its own in a manifest"
        )
    return terms
