"""The list of the files that an export wrote, with their hashes, as `sha256sum` prints it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sa_pipeline.files import file_sha256
from sa_pipeline.inputs.discovery import EXPORT_MARKER

INVENTORY = EXPORT_MARKER
"""It is hidden, so that no reader takes it for data."""
LITTER = {".DS_Store", "Thumbs.db"}
_LINE = re.compile(r"([0-9a-f]{64})  (.+)")


def write_inventory(root: Path) -> None:
    with (root / INVENTORY).open("w", encoding="utf-8", newline="\n") as inventory:
        inventory.writelines(f"{file_sha256(root / name)}  {name}\n" for name in _files(root))


def read_inventory(root: Path) -> dict[str, str]:
    """Hashes by name. A line without a hash vouches for nothing, and is left out."""
    try:
        with (root / INVENTORY).open(encoding="utf-8", errors="replace") as lines:
            return {found[2]: found[1] for found in map(_LINE.match, lines) if found}
    except OSError:
        return {}


def delete_unchanged(root: Path, *inventories: dict[str, str]) -> list[str]:
    """Delete each file that is as an inventory says, and return the names of the others.

    Only the bytes count: an editor can keep a file's size and time, and a copy renews the time.
    """
    others = []
    for name in _files(root):
        hashes = {each[name] for each in inventories if name in each}
        if not _deleted(root / name, hashes):
            others.append(name)
    for folder, _, _ in os.walk(root, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()
    return others


def _deleted(path: Path, hashes: set[str]) -> bool:
    with suppress(OSError):  # what cannot be read cannot be known to be unchanged
        is_plain = path.is_file() and not path.is_symlink()
        if is_plain and (path.name in LITTER or (hashes and file_sha256(path) in hashes)):
            path.unlink()
            return True
    return False


def _files(root: Path) -> Iterator[str]:
    """A link to a folder counts as a file, and is not followed."""
    for folder, folders, names in os.walk(root):
        folders.sort()
        names += [name for name in folders if Path(folder, name).is_symlink()]
        inside = Path(folder).relative_to(root)
        paths = ((inside / name).as_posix() for name in sorted(names))
        yield from (path for path in paths if path != INVENTORY)
