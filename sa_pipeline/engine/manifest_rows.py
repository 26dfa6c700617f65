"""A manifest as it is now, laid against the recordings that had a row in it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.file_finder import NoSuchFileError, file_finder
from sa_pipeline.inputs.manifest import ManifestRow, rows_by_cell
from sa_pipeline.inputs.rttm import read_rttm
from sa_pipeline.inputs.text import located
from sa_pipeline.inputs.timelines import read_timeline
from sa_pipeline.store.home import Home
from sa_pipeline.store.registration import Registration, Statement
from sa_pipeline.store.sightings import look_at, read_sighting


class Rows:
    def __init__(self, home: Home, manifest: Path, listed: Sequence[Registration]) -> None:
        self._home, self._manifest = home, manifest
        self._rows, self._rttm = rows_by_cell(manifest), cache(read_rttm)
        self._takers = Counter(
            stated.cell for each in listed for stated in self._own(each).values()
        )
        files = [Path(file) for each in listed for file in (*each.outputs, *self._own(each))]
        self._sha256_of = cache(lambda path: look_at(home, path)[0])
        self._find = file_finder(manifest.parent, (), home.root, lambda: files)

    def has_row_for(self, known: Registration) -> bool:
        return any(self._cell_now(known, file) for file in self._own(known))

    def restated(self, known: Registration) -> Registration:
        """Raises UsageError if its row is wrong."""
        for file, former in self._own(known).items():
            if (cell := self._cell_now(known, file)) is None:
                continue
            if isinstance(row := self._rows[cell], UsageError):
                raise row
            if (stated := row.statement(self._manifest)) == former:
                continue
            if self._is_about(cell, known, file):
                known = self._with_row(known, file, row)
            else:  # it may be about other audio, so this keeps only what was said both times
                same = dict((former.columns or {}).items() & (stated.columns or {}).items())
                kept = former.model_copy(update={"columns": same})
                known = known.stating(known.statements | {file: kept})
        return known

    def _own(self, known: Registration) -> dict[str, Statement]:
        manifest = str(self._manifest)
        return {
            file: stated for file, stated in known.statements.items() if stated.manifest == manifest
        }

    def _cell_now(self, known: Registration, file: str) -> str | None:
        """The cell that it had or else, for a file that was renamed, a new one with its audio."""
        if (cell := known.statements[file].cell) in self._rows:
            return cell
        by_path = self._new_cells
        if own := [path for path in map(Path, (file, *known.outputs)) if path in by_path]:
            return by_path[own[0]]
        seen = read_sighting(self._home, Path(known.path))
        alike = self._new_files.get(seen.state[0], ()) if seen else ()
        return next((by_path[path] for path in alike if self._holds(path, known)), None)

    @cached_property
    def _new_cells(self) -> dict[Path, str]:
        found = {}
        for cell in self._rows.keys() - self._takers.keys():
            with suppress(UsageError):
                found[self._find(cell)] = cell
        return found

    @cached_property
    def _new_files(self) -> dict[int, list[Path]]:
        """By size, so that few need hashing."""
        by_size = defaultdict(list)
        for path in filter(Path.is_file, self._new_cells):
            by_size[path.stat().st_size].append(path)
        return by_size

    def _is_about(self, cell: str, known: Registration, file: str) -> bool:
        try:
            return self._holds(self._find(cell), known)
        except NoSuchFileError:
            return self._takers[cell] <= 1 and self._holds(Path(file), known)
        except UsageError:  # several files have that name
            return False

    def _holds(self, path: Path, known: Registration) -> bool:
        try:
            return self._sha256_of(path) == known.sha256
        except OSError:  # nothing says that it does not
            return True

    def _with_row(self, known: Registration, file: str, row: ManifestRow) -> Registration:
        stated = row.statement(self._manifest)
        # A cell that is as it was does not undo what a later command gave.
        edited = {
            name for name, _ in stated.options.items() - known.statements[file].options.items()
        }
        known = known.restated(file, stated)
        known = known.hinting({name: row.options[name] for name in edited & row.options.keys()})
        if row.timeline and "timeline_path" in edited:
            with located(row.place):
                turns = read_timeline(row.timeline, Path(file), self._rttm, known.hints.language)
            known = known.hinting({"timeline": turns, "timeline_path": str(row.timeline)})
        return known
