import csv
import io
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.tables import read_table

CELLS = [{"path": "a, b.wav", "show_name": "新闻"}, {"path": "c.wav", "show_name": ""}]


def read(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    return read_table(tmp_path / "m.csv", ["path"])


def read_workbook(tmp_path, *sheets, merge=None):
    workbook = openpyxl.Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    workbook.save(tmp_path / "m.XLSX")
    return read_table(tmp_path / "m.XLSX", ["path"])


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ('path,show_name\n"a, b.wav",新闻\nc.wav,\n', [2, 3]),
        ("\ufeffPATH;Show Name\r\na, b.wav;新闻\r\nc.wav\r\n", [2, 3]),
        ("path\tshowName\t\ra, b.wav\t新闻\t\rc.wav\t\t", [2, 3]),
        ("sep=;\n Path ; show-name \n\n;\n a, b.wav ; 新闻\nc.wav;\n\n", [5, 6]),
        (
            'Path\nmade today, by us\npath,show name\n"a, b.wav", "新闻"\npath,show name\nc.wav',
            [4, 6],
        ),
    ],
)
def test_a_table_saved_another_way_reads_the_same(text, numbers, tmp_path):
    table = read(tmp_path, text)
    assert [row.cells for row in table.rows] == CELLS
    assert [row.number for row in table.rows] == numbers


def test_a_single_column_is_not_split(tmp_path):
    assert read(tmp_path, "path\na, b;c.wav\n").rows[0].cells == {"path": "a, b;c.wav"}


def test_a_stray_quote_in_tsv_is_text(tmp_path):
    table = read(tmp_path, 'path\ttext\na.wav\t"Stop," he said\nb.wav\t"no\n')
    assert [row.cells["text"] for row in table.rows] == ['"Stop," he said', '"no']


@pytest.mark.parametrize(
    "lines",
    [
        ['a.wav|"quoted start|CC0', 'b.wav|size 12"|own'],
        ['a.wav|x|"quoted start', "b.wav", "", 'c.wav|size 12"'],
        ['monday|"quoted start|CC0', 'call 2|size 12"'],
        ['a.wav|"quoted start|size 12"'],
        ['a.wav|x|"quoted start', '12".wav|y|own'],
        ['a.wav|"|CC0', 'b.wav|"|own'],
    ],
)
def test_stray_quotes_in_tsv_swallow_nothing(lines, tmp_path):
    table = read(tmp_path, "\n".join(["path|note|licence", *lines]).replace("|", "\t"))
    assert ["|".join(row.cells.values()).rstrip("|") for row in table.rows] == list(
        filter(None, lines)
    )


@pytest.mark.parametrize("separator", "\t,;")
def test_stray_quotes_leave_the_quoted_cells_alone(separator, tmp_path):
    text = 'path|note|n\na.wav|"open|1\nb.wav|"two\nlines"|2\nc.wav|"Best" of 12"|3\nd.wav|x|"end'
    table = read(tmp_path, text.replace("|", separator))
    assert [(row.number, *row.cells.values()) for row in table.rows] == [
        (2, "a.wav", '"open', "1"),
        (3, "b.wav", "two\nlines", "2"),
        (5, "c.wav", '"Best" of 12"', "3"),
        (6, "d.wav", "x", '"end'),
    ]


_PROSE = st.lists(st.sampled_from(["word", "字", '"', ", ", "; ", "\n", " ", "12"])).map("".join)


@settings(derandomize=True, deadline=None)
@given(
    notes=st.lists(st.tuples(_PROSE, _PROSE), min_size=1, max_size=4),
    separator=st.sampled_from("\t,;"),
    suffix=st.sampled_from([".wav", ""]),
)
def test_what_a_spreadsheet_quotes_comes_back(notes, separator, suffix, tmp_path_factory):
    rows = [[first, f"take{n}{suffix}", last] for n, (first, last) in enumerate(notes)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["Long\nnote", "path", "more"], *rows])
    table = read(tmp_path_factory.getbasetemp(), text.getvalue())
    assert [list(row.cells.values()) for row in table.rows] == [
        [cell.strip() for cell in row] for row in rows
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("pth,show\na,b", "no header row .* 'pth,show'"),
        ("path,Show,show \na,b,c", "row 1: two columns are named 'show'"),
        ("path,show\na.wav,News, late", "row 2: 3 cells"),
        ('path,show,licence\na.wav,"News, late\nb.wav,Talk,CC0', "row 2: a quote opens '.News'"),
        ('path,note,licence\na.wav,"start,CC0\nb.wav,size 12",own', "row 2: .* another row"),
        ('note,path\nx,a.wav\n"start,b.wav\ny,c.wav\nsize 12",d.wav', "row 3: .* another row"),
        ('path,a,b,licence\na.wav,"start,size 12",CC0', "row 2: quotes join its 4 cells into 3"),
        ('path;note\nmonday;"start\ncall 2;size 12"', "row 2: .* another row"),
        ('path,a,b,c\nmonday,x,"start\ncall 2,size 12",y', "row 2: .* another row"),
        ('path, note\nmonday, "start\ncall 2, size 12"', "row 2: .* another row"),
    ],
)
def test_an_ambiguous_table_is_an_error(text, message, tmp_path):
    with pytest.raises(UsageError, match=f"m.csv.*{message}"):
        read(tmp_path, text)


def test_a_workbook_reads_as_it_looks(tmp_path):
    rows = [
        ["Recordings"],
        [],
        [None, "Path", "Speakers", "日期", "OK", "Show"],
        [None, "a.wav", 2.0, datetime(2024, 3, 1), True, "News"],
        [None, 17, 0.1 + 0.2],
    ]
    table = read_workbook(tmp_path, [["Notes"]], rows, merge="F4:F5")
    assert table.columns == ("path", "speakers", "日期", "ok", "show")
    assert [(row.number, *row.cells.values()) for row in table.rows] == [
        (4, "a.wav", "2", "2024-03-01", "true", "News"),
        (5, "17", "0.3", "", "", "News"),
    ]


def test_a_workbook_is_never_half_read(tmp_path):
    with pytest.raises(UsageError, match="each hold such a table"):
        read_workbook(tmp_path, [["path"], ["a"]], [["path"], ["b"]])
    with pytest.raises(UsageError, match="B2: the formula has no saved value"):
        read_workbook(tmp_path, [["path", "speakers"], ["a", "=1+1"]])


def test_a_csv_named_xlsx_is_an_error(tmp_path):
    (tmp_path / "m.xlsx").write_text("path\na.wav")
    with pytest.raises(UsageError, match="not an xlsx file"):
        read_table(tmp_path / "m.xlsx", ["path"])
