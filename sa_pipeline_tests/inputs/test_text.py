import logging

import pytest

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.text import read_text

SHORT_FILES = [
    "path\n会议.wav\n",
    "path,consent\na.wav,是\n",
    "path,speaker\na.wav,王喆\nb.wav,李娜\n",
    "文件名\t说话人数量\na.wav\t2\n",
    "1\n00:00:01,000 --> 00:00:02,000\n喂，你好！\n",
    '[{"start": 0, "end": 1, "text": "嗯"}]',
    "SPEAKER a 1 0 1 <NA> <NA> 张伟 <NA> <NA>\n",
]


def read(tmp_path, data):
    (tmp_path / "m.csv").write_bytes(data)
    return read_text(tmp_path / "m.csv")


@pytest.mark.parametrize("text", SHORT_FILES)
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "gbk"), ("", "utf-8"), *(("\ufeff", name) for name in ("utf-8", "utf-16le", "utf-16be"))],
)
def test_a_short_file_reads_the_same_however_it_was_saved(text, mark, encoding, tmp_path):
    assert read(tmp_path, (mark + text).replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "é",
        "path\n€5.wav",
        "path\n说话ü.wav",
        "ID3,x\n+AGE-,~{ab~}",
        "a.wav\n" * 50_000 + "会议",
    ],
    ids=lambda text: text[:12],
)
def test_utf8_is_never_taken_for_anything_else(text, tmp_path):
    assert read(tmp_path, text.encode()) == text


def test_a_note_shows_how_gbk_was_read(tmp_path, caplog):
    caplog.set_level(logging.INFO, "sa_pipeline")
    read(tmp_path, SHORT_FILES[0].encode("gbk"))
    assert "m.csv: read as GBK, as in '会议.wav'" in caplog.text


@pytest.mark.parametrize(
    ("data", "place"),
    [
        ("path,name\na.wav,Müller\n".encode("cp1252"), "m.csv, line 2"),
        ("path\n会议.wav\n采访".encode()[:-1], "m.csv, line 3"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00", "m.csv"),
    ],
)
def test_anything_else_is_refused(data, place, tmp_path):
    with pytest.raises(UsageError, match=f"{place}: this is not plain text .* save it as UTF-8"):
        read(tmp_path, data)
