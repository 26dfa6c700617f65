"""Small files that cannot be made again are written twice, and mended from their spare."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from sa_pipeline.errors import DamageError
from sa_pipeline.files import write_bytes

logger = logging.getLogger(__name__)

T = TypeVar("T")

SPARE_FOLDER = "spare"


def spare_of(root: Path, path: Path) -> Path:
    return root / SPARE_FOLDER / path.relative_to(root)


def write_twice(root: Path, path: Path, text: str) -> None:
    for copy in (path, spare_of(root, path)):
        write_bytes(copy, text.encode())


def write_spare_first(root: Path, path: Path, contents: bytes) -> None:
    """For a file that only grows: its spare never lacks what it has had."""
    for copy in (spare_of(root, path), path):
        write_bytes(copy, contents)


def stems_in_either(root: Path, folder: str, pattern: str) -> list[str]:
    folders = (root / folder, spare_of(root, root / folder))
    return sorted({path.stem for each in folders for path in each.glob(pattern)})


def read_mended(root: Path, path: Path, parse: Callable[[bytes], T], remedy: str) -> T | None:
    """None if it was never written. `parse` raises ValueError for what is damaged."""
    is_damaged = False
    for copy in (path, spare_of(root, path)):
        try:
            contents = copy.read_bytes()
            value = parse(contents)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except ValueError:
            is_damaged |= copy == path
            continue
        if copy != path:
            fault = "damaged" if is_damaged else "missing"
            logger.warning("%s was %s, and is restored from its spare", path, fault)
            with suppress(OSError):  # a home that is read-only can still be read
                write_bytes(path, contents)
        return value
    if is_damaged:
        raise DamageError(f"{path} is damaged: {remedy}")
    return None


def add_spare(root: Path, path: Path) -> None:
    if path.is_file() and not spare_of(root, path).exists():
        write_bytes(spare_of(root, path), path.read_bytes())


def delete_both(root: Path, path: Path) -> None:
    """The spare goes first, or a reader would bring the file back."""
    for copy in (spare_of(root, path), path):
        copy.unlink(missing_ok=True)


def read_disposable(path: Path, parse: Callable[[bytes], T]) -> T | None:
    """For a file that can be made again, to be damaged is to be absent."""
    try:
        return parse(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
