"""The folder of an export, which appears whole or not at all."""

import logging
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from sa_pipeline.errors import UsageError
from sa_pipeline.files import PARTIAL_SUFFIX
from sa_pipeline.store.home import Home

logger = logging.getLogger(__name__)

INVENTORY = ".sa-pipeline-export"
"""Lists the files that an export wrote. It is hidden, so that no reader takes it for data."""
_LITTER = {".DS_Store", "Thumbs.db"}


@dataclass(frozen=True)
class Folder:
    path: Path
    """Where the files are written."""
    final: Path
    """Where they will be, and so what an absolute path in them begins with."""
    scratch: Path


def checked_destination(out: Path, home: Home, overwrite: bool) -> Path:
    out = out.expanduser().resolve()
    try:
        str(out).encode()
    except UnicodeEncodeError:
        raise UsageError(f"the path {str(out)!a} is not UTF-8: choose another --out") from None
    if home.root.is_relative_to(out):
        raise UsageError(f"{out} holds the home: give the export a folder of its own")
    if out.is_relative_to(home.root) and not out.is_relative_to(home.root / "exports"):
        raise UsageError(f"{out} is inside the home, where only exports/ is free for exports")
    if not out.exists():
        return out
    if not out.is_dir():
        raise UsageError(f"{out} is a file, and --out names a folder")
    if Path.cwd().is_relative_to(out) or out.is_mount():
        raise UsageError(
            f"{out} is in use as the current folder or a mount point, so an export cannot take "
            "its place: give --out a new folder"
        )
    if (out / INVENTORY).is_file():
        if not overwrite:
            raise UsageError(f"{out} holds an export already: pass --overwrite to replace it")
    elif any(path.name not in _LITTER for path in out.iterdir()):
        raise UsageError(
            f"{out} holds files that are not an export's, and not even --overwrite replaces "
            "those: give --out a new or empty folder"
        )
    return out


@contextmanager
def building(out: Path, home: Home, overwrite: bool) -> Iterator[Folder]:
    """Yield a folder that takes the place of `out` if the block ends without an error."""
    work = out.with_name(f".{out.name}{PARTIAL_SUFFIX}")
    new, old, scratch = work / "new", work / "old", work / "scratch"
    try:
        work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(work / "lock").acquire(timeout=0)
    except Timeout:
        raise UsageError(f"another export is being written to {out}") from None
    except OSError as error:
        raise UsageError(f"cannot write in {out.parent}: {error.strerror}") from error
    with lock:
        try:
            _settle(old, out)  # an export may have been killed here
            checked_destination(out, home, overwrite)
            for folder in (new, scratch):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
            yield Folder(new, out, scratch)
            with (new / INVENTORY).open("w", encoding="utf-8") as inventory:
                inventory.writelines(f"{name}\n" for name in _files(new))
            if checked_destination(out, home, overwrite).exists():
                out.rename(old)
            new.rename(out)
        finally:
            _settle(old, out)
            shutil.rmtree(work, ignore_errors=True)


def _settle(old: Path, out: Path) -> None:
    """Put the earlier export back if nothing took its place. Else delete it, but no user's file."""
    if not old.exists():
        return
    if not any(out.glob("*")):
        old.rename(out)
        return
    ours = set()
    if (old / INVENTORY).exists():
        ours = set((old / INVENTORY).read_text(encoding="utf-8").split("\n"))
    for name in _files(old):
        if (name in ours and name != INVENTORY) or Path(name).name in _LITTER:
            (old / name).unlink()
    (old / INVENTORY).unlink(missing_ok=True)
    for folder, _, _ in os.walk(old, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()
    if old.exists():
        kept = old.rename(out.with_name(f"{out.name}.kept-{uuid.uuid4().hex[:8]}"))
        logger.warning("the files that you had added to the earlier export are now in %s", kept)


def _files(root: Path) -> Iterator[str]:
    for folder, _, names in os.walk(root):
        inside = Path(folder).relative_to(root)
        yield from ((inside / name).as_posix() for name in sorted(names))
