import errno
import os
import shutil
from pathlib import Path

import pytest

from sa_pipeline.errors import UsageError
from sa_pipeline.exports import export as exporting
from sa_pipeline.exports.destination import building
from sa_pipeline.exports.formats import FORMATS
from sa_pipeline.exports.inventory import INVENTORY
from sa_pipeline.stages.corrections.editing import confirm


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def take_kept(out):
    """What was kept beside the export, by name."""
    (kept,) = out.parent.glob(f"{out.name}.kept-*")
    found = {path.as_posix(): content for path, content in contents(kept).items()}
    shutil.rmtree(kept)
    del found[INVENTORY]
    return found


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
    assert take_kept(tmp_path / "set") == {"model.pt": b"weights"}
    assert (tmp_path / "set" / "data").read_text() == "new"


def test_edited_subtitles_and_an_edited_card_are_kept_and_named(export):
    export("srt")
    before = contents(export.out)
    (export.out / "second.srt").write_text("better")
    (export.out / "README.md").write_text("our licence")
    warning = export("srt", "--overwrite").stderr.splitlines()[0]
    (kept,) = export.out.parent.glob("out.kept-*")
    assert warning == (
        f"warning: what you had edited or added in {export.out} is now in {kept}: "
        "README.md, second.srt"
    )
    assert take_kept(export.out) == {"README.md": b"our licence", "second.srt": b"better"}
    assert contents(export.out) == before


def test_every_format_keeps_an_edit_that_left_size_and_time_as_they_were(own):
    confirm(own.home, own.rows()[0].segment_id, ["text"])
    for name in FORMATS:
        own(name, "--overwrite")
        assert list(own.out.parent.iterdir()) == [own.out]
        edited = max(
            path for path in contents(own.out) if path.name not in (INVENTORY, "README.md")
        )
        path = own.out / edited
        stat, content = path.stat(), path.read_bytes()[:-1] + b"?"
        path.write_bytes(content)
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        own("rttm", "--overwrite")
        assert take_kept(own.out) == {edited.as_posix(): content}, name


def test_a_file_edited_during_the_export_is_kept(tmp_path, home):
    write(tmp_path / "set", home, "old")
    with building(tmp_path / "set", home, overwrite=True) as folder:
        (folder.path / "data").write_text("new")
        (tmp_path / "set" / "data").write_text("mine")
    assert take_kept(tmp_path / "set") == {"data": b"mine"}


def test_a_copy_with_a_file_deleted_and_litter_added_is_replaced_whole(export, tmp_path):
    export("jsonl")
    copy = shutil.copytree(export.out, tmp_path / "copy" / "set", copy_function=shutil.copy)
    next(copy.rglob("*.wav")).unlink()
    (copy / "audio" / ".DS_Store").touch()
    assert "warning" not in export("srt", "--overwrite", out=copy).stderr
    assert list(copy.parent.iterdir()) == [copy]


def test_links_are_kept_and_not_followed(export, tmp_path):
    export("jsonl")
    for name in ("audio", "train.jsonl"):
        (export.out / name).rename(tmp_path / name)
        (export.out / name).symlink_to(tmp_path / name)
    clips = contents(tmp_path / "audio")
    assert ": audio, train.jsonl\n" in export("jsonl", "--overwrite").stderr
    (kept,) = export.out.parent.glob("out.kept-*")
    assert [(kept / name).readlink() for name in ("audio", "train.jsonl")] == [
        *(tmp_path / "audio", tmp_path / "train.jsonl")
    ]
    assert contents(tmp_path / "audio") == clips


@pytest.mark.parametrize(
    "listed", ["README.md\nsecond.srt\n第 1 期.talk.srt\n".encode(), b"", b"\xff"]
)
def test_without_hashes_all_that_the_new_export_lacks_is_kept(export, listed):
    export("srt")
    card = (export.out / "README.md").read_bytes()
    (export.out / "second.srt").write_text("better")
    (export.out / INVENTORY).write_bytes(listed)  # last, as a copy may, so no file is newer
    assert "had no hashes" in export("srt", "--overwrite", "--all").stderr
    assert take_kept(export.out) == {"README.md": card, "second.srt": b"better"}


def test_a_long_list_of_kept_files_is_cut_short(export):
    export("srt")
    for number in range(12):
        (export.out / f"{number:02d}.txt").touch()
    assert ", 09.txt and 2 more\n" in export("srt", "--overwrite").stderr


def test_an_edit_outlives_a_kill_or_ctrl_c_while_the_old_export_is_cleared(
    tmp_path, home, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    out = tmp_path / "set"
    write(out, home, "old")
    (shutil.copytree(out, tmp_path / ".set.partial" / "old") / "data").write_text("first edit")
    write(out, home, "new")
    assert take_kept(out) == {"data": b"first edit"}

    (out / "data").write_text("second edit")
    monkeypatch.setattr("sa_pipeline.exports.destination.delete_unchanged", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write(out, home, "newer")
    assert take_kept(out) == {"data": b"second edit"}
    assert (out / "data").read_text() == "newer"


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
