import logging

import pytest

from sa_pipeline.exports.destination import building
from sa_pipeline.inputs.discovery import MEDIA_SUFFIXES, find_recordings, walk
from sa_pipeline.inputs.matching import match_timelines
from sa_pipeline.store.home import Home


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def names(found):
    return [item.relative.as_posix() for item in found]


@pytest.fixture
def source(tmp_path, home):
    """One recording and its subtitles, with an export and another home below them."""
    source = tmp_path / "source"
    touch(source, "talk.wav", "subtitles/talk.srt")
    with building(source / "sets/tts", home, overwrite=False) as export:
        touch(export.path, "wavs/clip.wav", "talk.srt")
    touch(Home(source / "old").create().root, "recordings/a/audio.flac", "output/talk.json")
    return source


def test_exports_and_homes_are_left_out_with_a_note(source, home, caplog):
    caplog.set_level(logging.INFO, "sa_pipeline")
    recordings = find_recordings([source], home.root)
    assert names(recordings) == ["talk.wav"]
    assert str(source / "sets/tts") in caplog.text and str(source / "old") in caplog.text
    assert match_timelines(source, recordings, []) == {
        source / "talk.wav": source / "subtitles/talk.srt"
    }


def test_an_export_is_left_out_while_it_is_built_too(source, home):
    with building(source / "next", home, overwrite=False) as export:
        touch(export.path, "clip.wav")
        assert names(walk(source, MEDIA_SUFFIXES, [])) == ["talk.wav"]


@pytest.mark.parametrize("named", ["sets/tts", "sets/tts/wavs", "sets/tts/wavs/clip.wav"])
def test_what_is_named_outright_is_taken(named, source, home):
    found = find_recordings([source, source / named], home.root)
    assert [item.source.name for item in found] == ["talk.wav", "clip.wav"]


def test_the_timeline_of_a_recording_called_home_makes_no_home(tmp_path):
    touch(tmp_path, "calls/home.wav", "calls/home.json")
    assert names(walk(tmp_path, MEDIA_SUFFIXES, [])) == ["calls/home.wav"]
