"""A table that gives options, and columns of the user's own, for each recording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.discovery import absolute
from sa_pipeline.inputs.file_finder import portable
from sa_pipeline.inputs.manifest_columns import PATH_COLUMNS, Columns, take_columns
from sa_pipeline.inputs.tables import Row, read_table
from sa_pipeline.inputs.text import located
from sa_pipeline.store.registration import Statement


@dataclass(frozen=True, slots=True)
class ManifestRow:
    place: str = field(compare=False)
    """The file and row, for messages."""
    cell: str = field(compare=False)
    timeline: Path | None
    options: dict[str, Any]
    """The other hints that the row gives; None asks for the models' own judgement."""
    columns: dict[str, str] | None
    """Those that are not empty; None if the manifest has none of the user's own."""

    def statement(self, manifest: Path) -> Statement:
        options = self.options | ({"timeline_path": self.timeline} if self.timeline else {})
        return Statement(
            manifest=str(absolute(manifest)),
            cell=self.cell,
            columns=self.columns,
            options={name: str(value) for name, value in options.items()},
        )


def read_manifest(
    path: Path, find: Callable[[str], Path]
) -> tuple[Columns, dict[Path, ManifestRow]]:
    """How its columns were taken, and each recording's row by its absolute path."""
    columns, table_rows = _table(path)
    rows: dict[Path, ManifestRow] = {}
    for row in table_rows:
        with located(_place(path, row)):
            if not row.cells[columns.path]:
                raise UsageError(f"the {columns.path} cell is empty")
            source = find(row.cells[columns.path])
            parsed = _parsed(path, columns, row)
            if rows.setdefault(source, parsed) != parsed:
                raise UsageError(f"{source} already has other values, in {rows[source].place}")
    return columns, rows


def rows_by_cell(path: Path) -> dict[str, ManifestRow | UsageError]:
    """By the cell that names the recording. A row that is wrong spoils no other."""
    columns, table_rows = _table(path)
    rows: dict[str, ManifestRow | UsageError] = {}
    for row in table_rows:
        if cell := row.cells[columns.path]:
            try:
                with located(_place(path, row)):
                    parsed = _parsed(path, columns, row)
                    if rows.setdefault(cell, parsed) != parsed:
                        raise UsageError(f"{cell} already has other values, in an earlier row")
            except UsageError as error:
                rows[cell] = error
    return rows


def _table(path: Path) -> tuple[Columns, Sequence[Row]]:
    table = read_table(path, PATH_COLUMNS)
    with located(path):
        columns = take_columns(table)
        if not table.rows:
            raise UsageError("there are no rows below the header")
    return columns, table.rows


def _place(path: Path, row: Row) -> str:
    return f"{path}, row {row.number}"


def _parsed(path: Path, columns: Columns, row: Row) -> ManifestRow:
    hints = columns.options_in(row.cells)
    timeline = hints.pop("timeline") if hints.get("timeline") else None
    if "timeline" in hints:
        hints["timeline_path"] = None
    own = {name: row.cells[name].replace("\xa0", " ") for name in columns.own if row.cells[name]}
    return ManifestRow(
        _place(path, row),
        row.cells[columns.path],
        absolute(absolute(path).parent / portable(timeline)) if timeline else None,
        hints,
        own if columns.own else None,
    )
