"""Splits CSV and TSV into cells, and tells a quote that encloses a cell from one that is text.

The csv module cannot: it lets a stray quote run on to the next one, over any number of rows.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.discovery import MEDIA_SUFFIXES

_QUOTED = re.compile(r' *+"((?:[^"]++|"")*+)" *+')
_SUFFIXES = tuple(MEDIA_SUFFIXES)
_ADVICE = 'put the whole cell in quotes, with "" for each quote in it, or save the table as .xlsx'


@dataclass(frozen=True, slots=True)
class Header:
    number: int
    width: int
    key: int
    """The column that names each row's recording."""


def split_rows(
    text: str, separator: str, header: Header | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells. Quotes are doubted below the header, once it is known."""
    titles = text.split("\n", header.number)[header.number - 1] if header else ""
    # A comma before a space belongs to a sentence, unless the header is typed that way too.
    gap = "" if separator == "\t" or f"{separator} " in titles else "(?! )"
    divider = re.compile(re.escape(separator) + gap)
    position, number = 0, 1
    while position < len(text):
        typed = _typed_cells(text, separator, position)
        if header and number > header.number and any('"' in cell for cell in typed):
            if separator == "\t":
                typed = _without_stray_quoting(typed, header, divider)
            elif doubt := _doubt(typed, separator, header, divider):
                raise UsageError(f"row {number}: {doubt}")
        yield number, list(map(_value, typed))
        row = separator.join(typed)
        position += len(row) + 1
        number += row.count("\n") + 1


@cache
def _cell_pattern(separator: str) -> re.Pattern[str]:
    ends = re.escape(separator) + r"\n"
    return re.compile(rf"{_QUOTED.pattern}(?![^{ends}])|[^{ends}]*")


def _typed_cells(text: str, separator: str, position: int = 0) -> list[str]:
    """The row that begins here, quotes and all. Only quotes around a whole cell enclose it."""
    cells = []
    while cell := _cell_pattern(separator).match(text, position):
        cells.append(cell[0])
        if not text.startswith(separator, cell.end()):
            break
        position = cell.end() + 1
    return cells


def _value(typed: str) -> str:
    quoted = _QUOTED.fullmatch(typed)
    return (quoted[1].replace('""', '"') if quoted else typed).strip()


def _without_stray_quoting(typed: list[str], header: Header, divider: re.Pattern[str]) -> list[str]:
    """Most programs write TSV without quoting, and a cell hardly ever holds a tab."""
    line, line_break, _ = "\t".join(typed).partition("\n")
    if line_break and len(typed) <= header.width and not _holds_rows(typed, "\t", header, divider):
        return typed
    return _line_cells(line, "\t", header)


def _line_cells(line: str, separator: str, header: Header) -> list[str]:
    """One line by itself, at every separator if that gives a whole row."""
    cells = line.split(separator)
    return cells if len(cells) == header.width else _typed_cells(line, separator)


def _doubt(typed: list[str], separator: str, header: Header, divider: re.Pattern[str]) -> str:
    if _holds_rows(typed, separator, header, divider):
        return f"a quote opens a cell that runs on over what looks like another row; {_ADVICE}"
    row = separator.join(typed)
    if len(typed) < header.width == len(divider.split(row)) and "\n" not in row:
        return (
            f"quotes join its {header.width} cells into {len(typed)}; if that is meant, end the "
            f"row with a {separator!r} for each cell that it lacks; if not, {_ADVICE}"
        )
    for index, cell in enumerate(typed[:-1]):
        is_open = cell.lstrip().startswith('"') and cell.count('"') % 2
        next_divides = divider.match(separator + typed[index + 1])
        if is_open and not (next_divides and len(typed) == header.width):
            return f"a quote opens {cell.strip()[:40]!r}, and none closes it; {_ADVICE}"
    return ""


def _holds_rows(
    typed: Sequence[str], separator: str, header: Header, divider: re.Pattern[str]
) -> bool:
    """Whether the lines that quotes have joined are rows, when each is read alone."""
    joined = [cell for cell in typed if "\n" in cell]
    if not joined:
        return False
    lines = [_line_cells(line, separator, header) for line in separator.join(typed).split("\n")]
    rows = [cells for cells in lines if any(map(str.strip, cells[header.key : header.key + 1]))]
    files = sum(_value(cells[header.key]).lower().endswith(_SUFFIXES) for cells in rows)
    if files > 1 and any(separator in cell for cell in joined):
        return True
    if len(rows) < 2 or not any(map(divider.search, joined)):
        return False
    # Where recordings go without an extension, only the shape of the lines can tell.
    is_plausible = separator == "\t" or not files
    return is_plausible and all(len(cells) <= header.width for cells in rows)
