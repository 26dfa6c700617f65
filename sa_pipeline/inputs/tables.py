"""CSV, TSV and xlsx files as people save them."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.delimited import Header, split_rows
from sa_pipeline.inputs.naming import letters
from sa_pipeline.inputs.text import listed, read_text, snake_case
from sa_pipeline.inputs.workbooks import Grid, read_sheets

# Tab comes first so that a table of one column is not split at the commas in its values.
_SEPARATORS = "\t,;|，"
_HEADER_WITHIN_ROWS = 100


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """The line of a text file or the row of a sheet, from 1."""
    cells: dict[str, str]
    """Every column's text, stripped; an empty cell is an empty string."""


@dataclass(frozen=True, slots=True)
class Sheet:
    columns: tuple[str, ...]
    """In snake_case."""
    rows: tuple[Row, ...]
    titles: dict[str, str]
    """Each column's header as it was typed."""


def read_table(path: Path, expected_columns: Collection[str]) -> Sheet:
    """Read the rows below the header, which is the row that names any of `expected_columns`."""
    expected = {letters(name): name for name in expected_columns}
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise UsageError(f"{path}: {suffix} files cannot be read; save it as .xlsx or CSV")
    grid = _sheet(path, expected) if suffix in (".xlsx", ".xlsm") else _delimited(path, expected)
    start = _header_index(grid, expected)
    if start is None:
        found = next((cells for _, cells in grid if any(cells)), None)
        raise UsageError(
            f"{path}: no header row names a column such as {listed(list(expected_columns), 8)}; "
            + (f"the first row is {', '.join(found)[:200]!r}" if found else "the file is empty")
        )
    return _table(path, grid[start:], expected)


def _header_index(grid: Grid, expected: Collection[str]) -> int | None:
    widths = {
        index: sum(map(bool, cells))
        for index, (_, cells) in enumerate(grid[:_HEADER_WITHIN_ROWS])
        if any(letters(cell) in expected for cell in cells)
    }
    # A title may happen to be a column's name, but it is narrow.
    return next(
        (index for index, width in widths.items() if 2 * width > max(widths.values())), None
    )


def _sheet(path: Path, expected: Collection[str]) -> Grid:
    sheets = read_sheets(path)
    tables = [name for name, grid in sheets.items() if _header_index(grid, expected) is not None]
    if len(tables) > 1:
        names = " and ".join(map(repr, tables))
        raise UsageError(
            f"{path}: the sheets {names} each hold such a table; keep or show just one"
        )
    return sheets[tables[0]] if tables else next(iter(sheets.values()), [])


def _delimited(path: Path, expected: Collection[str]) -> Grid:
    text = read_text(path)

    def header_with(separator: str) -> Header | None:
        grid = list(islice(split_rows(text, separator), _HEADER_WITHIN_ROWS))
        index = _header_index(grid, expected)
        if index is None:
            return None
        number, cells = grid[index]
        names = list(map(letters, cells))
        return Header(number, len(cells), next(names.index(n) for n in expected if n in names))

    headers = {separator: header_with(separator) for separator in _SEPARATORS}
    separator, header = max(headers.items(), key=lambda pair: pair[1].width if pair[1] else 0)
    try:
        return list(split_rows(text, separator, header))
    except UsageError as error:
        raise UsageError(f"{path}, {error}") from error


def _table(path: Path, grid: Grid, expected: dict[str, str]) -> Sheet:
    (header_number, header), *body = grid
    body = [(number, cells) for number, cells in body if any(cells) and cells != header]
    names: dict[str, int] = {}
    for index, title in enumerate(header):
        name = expected.get(letters(title)) or snake_case(title)
        if name in names:
            raise UsageError(f"{path}, row {header_number}: two columns are named {name!r}")
        if name or any(any(cells[index : index + 1]) for _, cells in body):
            names[name or f"column_{index + 1}"] = index

    rows = []
    for number, cells in body:
        if any(cells[len(header) :]):
            raise UsageError(
                f"{path}, row {number}: {len(cells)} cells, but the header has {len(header)}; "
                "put quotes around a value that holds the separator"
            )
        padded = cells + [""] * (len(header) - len(cells))
        rows.append(Row(number, {name: padded[index] for name, index in names.items()}))
    titles = {name: " ".join(header[index].split()) or name for name, index in names.items()}
    return Sheet(tuple(names), tuple(rows), titles)
