"""What every reader of a user's file shares."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from sa_pipeline.errors import UsageError

logger = logging.getLogger(__name__)

# With any other code page to choose from, short GBK files are taken for it. GB18030 includes GBK.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")
_UNREADABLE = "this is not plain text in UTF-8, UTF-16 or GBK; save it as UTF-8"


def read_text(path: Path) -> str:
    import chardet

    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    encoding = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )["encoding"]
    if encoding is None:
        raise UsageError(f"{path}: {_UNREADABLE}")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: {_UNREADABLE}") from error
    if encoding == "GB18030" and (sample := re.search(r"[^\x00-\x7f].{0,20}", text)):
        # Big5 and others can pass for GBK, which only a reader of the words can see.
        logger.info("%s: read as GBK, as in %r", path, sample[0].strip())
    return re.sub(r"\r\n?", "\n", text)


def without_controls(text: str) -> str:
    """Without a terminal's colours, NULs and marks of direction, none of which is spoken."""
    return re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x1a\u200e\u200f\u202a-\u202e]", "", text)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Say where a usage error was found."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from error


def listed(names: Sequence[object], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


@lru_cache(maxsize=1024)
def snake_case(name: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def fold(name: str) -> str:
    """A file name as macOS and Windows compare it."""
    return unicodedata.normalize("NFC", name).casefold()
