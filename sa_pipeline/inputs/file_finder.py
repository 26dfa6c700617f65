"""Finds the recording that a cell of a table names."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.discovery import MEDIA_SUFFIXES, absolute, is_file, walk
from sa_pipeline.inputs.text import fold


class NoSuchFileError(UsageError):
    """A row names a file that is nowhere to be found."""


def portable(text: str) -> str:
    return text.replace("\\", "/")


def file_finder(
    folder: Path,
    inputs: Sequence[Path],
    home: Path,
    known: Callable[[], Iterable[Path]] = tuple,
) -> Callable[[str], Path]:
    """Names are sought among `inputs` first. The `known` files may be gone from the disk."""
    remembered = cache(lambda: set(known()))
    gone = cache(lambda: _by_ending(path for path in remembered() if not path.exists()))
    given = cache(lambda: _by_ending(inputs))
    nearby = cache(lambda: _by_ending(f.source for f in walk(folder, MEDIA_SUFFIXES, [home])))

    def find(text: str) -> Path:
        for spelling in (text, portable(text)):
            if is_file(folder / spelling):
                return absolute(folder / spelling)
        ending = fold(PurePosixPath(portable(text)).as_posix())
        exact = absolute(folder / portable(text))
        if not given().get(ending) and exact in remembered():
            return exact
        if not (matches := given().get(ending) or nearby().get(ending) or gone().get(ending)):
            raise NoSuchFileError(f"no file matches {text!r}; paths count from {folder}")
        if len(matches) > 1:
            raise UsageError(f"{text!r} could be {matches[0]} or {matches[1]}; give its path")
        return matches[0]

    return find


def _by_ending(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """Each file under every ending of its path, with and without the extension."""
    index = defaultdict(list)
    for path in paths:
        parts = fold(path.as_posix()).split("/")
        for start in range(1, len(parts)):
            ending = "/".join(parts[start:])
            for key in {ending, ending.removesuffix(fold(path.suffix))}:
                index[key].append(path)
    return index
