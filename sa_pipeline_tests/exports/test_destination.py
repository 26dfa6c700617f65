import errno
from pathlib import Path

import pytest

from sa_pipeline.errors import UsageError
from sa_pipeline.exports import export as exporting
from sa_pipeline.exports.destination import building


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def write(out, home, text):
    with building(out, home, overwrite=True) as folder:
        (folder.path / "data").write_text(text)


def test_only_overwrite_replaces_an_export_and_the_same_call_gives_the_same_bytes(export):
    export.out.mkdir(parents=True)
    assert export("lhotse").stdout == f"{export.out}\n"
    before = contents(export.out)
    assert "--overwrite" in export("srt", status=2).stderr
    assert contents(export.out) == before
    export("srt", "--overwrite")
    assert not list(export.out.glob("audio"))
    export("lhotse", "--overwrite")
    assert contents(export.out) == before
    assert list(export.out.parent.iterdir()) == [export.out]


def test_nothing_else_is_ever_replaced(own, tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "README.md").write_text("notes")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    before = contents(tmp_path)
    for out, cause in (
        (tmp_path / "mine", "not an export's"),
        (tmp_path / "mine" / "README.md", "is a file"),
        (own.home.root, "holds the home"),
        (own.home.root.parent, "holds the home"),
        (own.home.recordings_dir / "new", "inside the home"),
        (Path(), "current folder"),
    ):
        assert cause in own("srt", "--overwrite", out=out, status=2).stderr
    assert contents(tmp_path) == before
    assert "cannot write" in own("srt", out=tmp_path / "mine/README.md/x", status=2).stderr
    assert "inside the home" in own("srt", out=own.home.root / "exported", status=2).stderr
    own("srt", out=own.home.root / "exports" / "subtitles")


def test_files_added_to_an_export_outlive_it(tmp_path, home):
    write(tmp_path / "set", home, "old")
    (tmp_path / "set" / "model.pt").write_text("weights")
    write(tmp_path / "set", home, "new")
    (kept,) = tmp_path.glob("set.kept-*")
    assert contents(kept) == {Path("model.pt"): b"weights"}
    assert (tmp_path / "set" / "data").read_text() == "new"


@pytest.mark.parametrize(
    ("error", "status"), [(OSError(errno.ENOSPC, "No space left"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_failure_leaves_the_old_export_whole(export, monkeypatch, error, status):
    def fail(*_):
        raise error

    export("srt")
    before = contents(export.out.parent)
    monkeypatch.setattr(exporting, "data_card", fail)
    export("jsonl", "--overwrite", status=status)
    assert contents(export.out.parent) == before


@pytest.mark.parametrize("is_made_again", [False, True])
def test_an_export_killed_between_its_two_renames_is_put_back(tmp_path, home, is_made_again):
    out, work = tmp_path / "set", tmp_path / ".set.partial"
    write(out, home, "old")
    (work / "new").mkdir(parents=True)
    out.rename(work / "old")
    if is_made_again:
        out.mkdir()
    with pytest.raises(UsageError, match="--overwrite"), building(out, home, overwrite=False):
        pass
    assert (out / "data").read_text() == "old"
    assert not work.exists()


def test_two_exports_cannot_share_a_folder(tmp_path, home):
    with building(tmp_path / "set", home, overwrite=False) as folder:
        (folder.path / "data").write_text("first")
        with pytest.raises(UsageError, match="another export"):
            write(tmp_path / "set", home, "second")
        assert not (tmp_path / "set").exists()
    assert (tmp_path / "set" / "data").read_text() == "first"
