import re
import shutil

import dagster as dg
import numpy as np
import pytest
import soundfile

from sa_pipeline.config.loading import Choice
from sa_pipeline.defs.definitions import defs
from sa_pipeline.defs.voices import voices
from sa_pipeline.engine.runner import Engine
from sa_pipeline.operations import speaker_embeddings
from sa_pipeline.operations.cleanup import remove
from sa_pipeline.operations.voices import match_voices
from sa_pipeline.schema.ids import segment_ids_for
from sa_pipeline.schema.speech import Hints, Turn
from sa_pipeline.speakers.embeddings import Excerpt
from sa_pipeline.stages.corrections.editing import correct
from sa_pipeline.store.catalog import query
from sa_pipeline.store.pointer import read_pointer, result_path
from sa_pipeline.store.voices import prints_path
from sa_pipeline_tests import fakes
from sa_pipeline_tests.speech.fakes import PitchEmbedder, pitch_of, tones

TURN_MS = 5000


class Embedder:
    revision = "1"

    def __init__(self, settings, runtime):
        self.heard = []

    def embed(self, clips):
        self.heard.append(round(pitch_of(clips[0]), -2))
        return PitchEmbedder().embed(clips)


def engine_of(home):
    settings = [*fakes.ASSIGNMENTS, f"embedding.backend={__name__}:Embedder"]
    return Engine.for_choice(home.create(), Choice().changed(None, settings))


@pytest.fixture
def engine(home):
    return engine_of(home)


@pytest.fixture
def add(engine, tmp_path):
    def add(name, **hertz_by_speaker):
        turns, spans = [], []
        for index, (speaker, hertz) in enumerate(hertz_by_speaker.items()):
            spans.append((index * TURN_MS, (index + 1) * TURN_MS, hertz))
            turns.append(Turn(*spans[-1][:2], speaker, "Hello there.", "en"))
        path = tones(tmp_path / f"{name}.wav", len(turns) * TURN_MS, spans).path
        output, hints = path.with_suffix(".json"), Hints(timeline=tuple(turns))
        recording_id = engine.registry.register(path, output, hints).recording_id
        assert not engine.run(recording_id).failure
        return recording_id

    return add


def test_a_host_is_one_voice_whose_id_outlasts_other_recordings(engine, add):
    assert match_voices(engine) == {} and query(engine.home, "FROM voices")[1] == []
    first = add("m", host=200, guest=300)
    pointer, host = read_pointer(engine.home, first), match_voices(engine)[first, "host"]
    assert re.fullmatch("voice_[0-9a-f]{12}", host.voice_id) and host.heard_ms == TURN_MS
    second = add("a", guest=400, anchor=200)
    found = match_voices(engine)
    assert found[first, "host"] == host and found[second, "anchor"].voice_id == host.voice_id
    assert len({voice.voice_id for voice in found.values()}) == 3
    assert read_pointer(engine.home, first) == pointer

    remove(engine.home, first)
    assert query(engine.home, "SELECT recording_id FROM voices")[1] == [(second,)] * 2
    assert match_voices(engine)[second, "anchor"].voice_id == host.voice_id


def test_embeddings_are_taken_again_only_for_other_speech_or_another_model(
    engine, add, monkeypatch
):
    recording_id = add("talk", host=200, guest=300, caller=400)
    heard = engine.adapters.get("embedding").heard
    assert match_voices(engine) == match_voices(engine) and heard == [200, 300, 400]

    segments = segment_ids_for(recording_id, [(5000, 10_000), (10_000, 15_000)])
    correct(engine.home, segments[0], "speaker_id", "Ann")
    correct(engine.home, segments[1], "rejected", "yes")
    assert not engine.run(recording_id).failure
    found = {key[1]: voice.heard_ms for key, voice in match_voices(engine).items()}
    assert found == {"host": TURN_MS, "Ann": TURN_MS, "caller": 0} and len(heard) == 3

    prints_path(engine.home, recording_id).write_bytes(b"PK\x03\x04 cut short")
    match_voices(engine)
    assert heard[3:] == [200, 300]
    monkeypatch.setattr(Embedder, "revision", "2")
    upgraded = engine_of(engine.home)
    match_voices(upgraded)
    assert upgraded.adapters.get("embedding").heard == [200, 300]


def test_a_speaker_is_heard_on_their_own_channel(engine, tmp_path, monkeypatch):
    time = np.arange(32_000)[:, np.newaxis] / 16_000
    path = tmp_path / "call.wav"
    soundfile.write(path, np.sin(2 * np.pi * time * [200, 300]) * [0.5, 0.1], 16_000)
    recording_id = engine.registry.register(path, tmp_path / "call.json", Hints()).recording_id
    assert not engine.run(recording_id).failure
    monkeypatch.setattr(speaker_embeddings, "_excerpts", lambda *_: {"B": [Excerpt(0, 2000, 1)]})
    match_voices(engine)
    assert engine.adapters.get("embedding").heard == [300]


def test_a_given_name_joins_groups_and_held_annotations_keep_their_speakers(engine, add, tmp_path):
    ids = add("one", a=200), add("two", b=300), add("three", c=400)
    info = read_pointer(engine.home, ids[2]).results["annotations"]
    held = shutil.copy(result_path(engine.home, ids[2], info.asset, info.fingerprint), tmp_path)
    edits = ("speaker_name", "Alice"), ("speaker_name", "alice"), ("speaker_id", "d")
    for recording_id, edit in zip(ids, edits, strict=True):
        correct(engine.home, *segment_ids_for(recording_id, [(0, TURN_MS)]), *edit)
        assert not engine.run(recording_id).failure
    found = {key[1]: voice for key, voice in match_voices(engine, {ids[2]: held}).items()}
    assert found["a"].split_group == found["b"].split_group != found["c"].split_group
    assert found["a"].voice_id != found["b"].voice_id


def test_lost_audio_is_named_and_stops_no_other_recording(engine, add, caplog):
    lost, whole = add("lost", host=200), add("whole", host=300)
    for path in engine.home.recording_dir(lost).glob("audio/*"):
        path.unlink()
    found = match_voices(engine)
    assert (found[lost, "host"].heard_ms, found[whole, "host"].heard_ms) == (0, TURN_MS)
    assert lost in caplog.text and not prints_path(engine.home, lost).exists()


def test_a_pointer_past_mending_stops_no_other_recording(engine, add):
    damaged, whole = add("damaged", host=200), add("whole", host=300)
    for copy in engine.home.root.rglob(f"{damaged}/current.json"):
        copy.write_text("{")
    assert list(match_voices(engine)) == [(whole, "host")]


def test_the_asset_follows_annotations_and_has_no_partitions(engine, add):
    node = defs.resolve_asset_graph().get(dg.AssetKey("voices"))
    assert node.parent_keys == {dg.AssetKey("annotations")} and node.partitions_def is None
    add("one", host=200), add("two", host=200, guest=300)
    metadata = voices(engine).metadata
    assert (metadata["voices"], metadata["voices_in_several_recordings"]) == (2, 1)
