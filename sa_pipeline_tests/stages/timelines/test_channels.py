"""One speaker per channel, on the sample's two voices made to talk over each other."""

import json

import numpy as np
import pytest
import soundfile
from rapidfuzz.distance import Levenshtein
from scipy.signal import fftconvolve

from sa_pipeline.audio.clips import Audio
from sa_pipeline.errors import RecordingError
from sa_pipeline.languages.text import bare
from sa_pipeline.models.vad import FRAME_MS
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.speech import Hints, Turn
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.protocols import TimelineInput
from sa_pipeline.stages.timelines.channels import audible_others, split_channels
from sa_pipeline.stages.timelines.timeline import build_timeline
from sa_pipeline_tests import fakes
from sa_pipeline_tests.shared import SAMPLE, TINY_WHISPER
from sa_pipeline_tests.speech.fakes import RECORDING_ID, never_loaded, write_audio

REFERENCE = json.loads(SAMPLE.with_suffix(".json").read_text(encoding="utf-8"))[:3]
EARLY_MS = 1500


def conversation(bleed_db=-15, gains_db=(0, 0), talking=(0, 1)):
    """Two channels, and their turns: the second starts early, and the third after a pause."""
    sample, turns, at = Audio.open(SAMPLE), [], 500
    dry = np.zeros((2, 30 * 16_000), np.float32)
    for number, record in enumerate(REFERENCE):
        spoken, channel = sample.read(record["start_time"], record["end_time"]), number % 2
        dry[channel, at * 16 : at * 16 + len(spoken)] = spoken / spoken.std() * 0.04
        turns.append(Turn(at, at + len(spoken) // 16, "AB"[channel], record["text"], "en"))
        at = turns[-1].end_time + (900 if number else -EARLY_MS)
    dry = dry[:, : at * 16] * np.isin([0, 1], talking)[:, None]
    random = np.random.default_rng(0)
    room = random.normal(size=6400) * 10 ** np.linspace(0, -3, 6400)
    room[:80] = 0
    bleed = fftconvolve(dry[::-1], room[None] / np.linalg.norm(room))[:, : dry.shape[1]]
    wet = dry + bleed * 10 ** (bleed_db / 20) + random.normal(0, 1e-4, dry.shape)
    return wet.T * 10 ** (np.array(gains_db) / 20), turns


class Listener:
    """A labeler that reports how loud the clip that it was given is."""

    def __init__(self, settings, runtime):
        pass

    def label(self, requests):
        return [dict.fromkeys(r.fields, self._label(r.evidence.clip)) for r in requests]

    def _label(self, clip):
        return (
            Label(f"{clip.samples().std():.4f}", None, 0.9, "fake") if clip else Label.unknown("")
        )


@pytest.mark.parametrize(
    ("bleed_db", "gains_db", "talking"),
    [(-90, (0, 0), (0, 1)), (-12, (0, 0), (0, 1)), (-20, (0, -10), (0, 1)), (-12, (0, 0), (1,))],
)
def test_a_channel_keeps_its_own_speech_and_no_bleed(tmp_path, bleed_db, gains_db, talking):
    samples, turns = conversation(bleed_db, gains_db, talking)
    for channel in split_channels(write_audio(tmp_path / "a.wav", samples)):
        expected = np.zeros_like(channel.talks)
        for turn in turns[channel.index :: 2] if channel.index in talking else ():
            expected[turn.start_time // FRAME_MS : turn.end_time // FRAME_MS] = True
        assert (channel.talks & ~expected).sum() * FRAME_MS < 200
        assert (channel.gate & expected).sum() >= 0.97 * expected.sum()


@pytest.mark.parametrize(
    ("bleed_db", "noise", "is_audible"),
    [
        (-200, 0, False),
        (-200, 2e-3, False),
        (-52, 0, False),
        (-38, 2e-3, False),
        (-30, 0, True),
        (-12, 2e-3, True),
    ],
)
def test_another_voice_counts_only_where_it_can_be_heard(tmp_path, bleed_db, noise, is_audible):
    samples, turns = conversation(bleed_db)
    samples += np.random.default_rng(1).normal(0, noise, samples.shape)
    spans = [Span(turn.start_time, turn.end_time) for turn in turns]
    channels = split_channels(write_audio(tmp_path / "a.wav", samples))
    for own in channels:
        heard, theirs = audible_others(own, channels), spans[1 - own.index :: 2]
        assert bool(heard) == is_audible
        found_ms = sum(a.shared_with(b) for a in heard for b in theirs)
        assert found_ms >= 0.8 * is_audible * sum(span.duration for span in theirs)
        assert sum(span.duration for span in heard) - found_ms < 200
        span = spans[own.index]
        shared_ms = sum(map(span.shared_with, heard))
        assert shared_ms == pytest.approx(EARLY_MS * is_audible, abs=400)


def test_bleed_that_starts_midway_counts_from_there(tmp_path):
    apart, bleeding = (np.tile(conversation(level)[0], (2, 1)) for level in (-200, -25))
    channels = split_channels(write_audio(tmp_path / "a.wav", np.concatenate([apart, bleeding])))
    for own in channels:
        first = audible_others(own, channels)[0]
        assert first.start == pytest.approx(len(apart) // 16, abs=8000)


def test_channels_with_the_same_sound_are_refused(tmp_path):
    mix = conversation()[0].sum(axis=1, keepdims=True) * [1, 0.9]
    with pytest.raises(RecordingError, match="channels 0 and 1 hold nearly the same sound"):
        split_channels(write_audio(tmp_path / "a.wav", mix))


def test_given_turns_find_their_channels_and_names(tmp_path):
    samples, (first, second, third) = conversation()
    audio = write_audio(tmp_path / "a.wav", samples[:, ::-1])
    unnamed = [Turn(t.start_time, t.end_time, None, t.text, "en") for t in (second, third)]
    hints = Hints(timeline=(first, *unnamed), speaker_per_channel=True)
    segments = build_timeline(
        RECORDING_ID, TimelineInput(audio, audio, hints, never_loaded), never_loaded
    )
    assert [(s.speaker_id, s.channel) for s in segments] == [("A", 1), ("spk_01", 0), ("A", 1)]
    overlaps = [segment.overlap_ratio * segment.duration_ms for segment in segments]
    assert overlaps == pytest.approx([EARLY_MS, EARLY_MS, 0], abs=400)


def test_each_channel_is_transcribed_measured_and_labelled_apart(tmp_path, home, cli, sql):
    samples, turns = conversation(-20, gains_db=(0, -10))
    soundfile.write(tmp_path / "call.wav", samples, 16_000)
    settings = [f"timeline.model={TINY_WHISPER}", "emotion.backend=none", "events.backend=none"]
    settings += [f"labeling.backend={__name__}:Listener", "review.max_rounds=0", "threads=1"]
    flags = [f"--set={setting}" for setting in settings]
    cli("annotate", tmp_path / "call.wav", "--speaker-per-channel", *flags)
    records = json.loads((home.output_dir / "call.json").read_bytes())
    for channel in (0, 1):
        own = [record for record in records if record["channel"] == channel]
        assert {record["speaker_id"] for record in own} == {f"spk_0{channel + 1}"}
        expected = bare("".join(turn.text for turn in turns[channel::2]))
        found = bare("".join(record["spoken_text"] for record in own))
        assert Levenshtein.distance(expected, found) < 0.15 * len(expected)
        assert any("overlap" in record["flags"] for record in own)
    assert "overlap" not in records[-1]["flags"]
    for record in records:
        heard = samples[record["start_time"] * 16 : record["end_time"] * 16, record["channel"]]
        assert float(record["tone"]) == pytest.approx(heard.std(), abs=2e-4)
    levels = sql("SELECT avg(measures.energy_db) AS db FROM annotations GROUP BY channel")
    assert abs(levels[0]["db"] - levels[1]["db"]) == pytest.approx(10, abs=2)
    assert sql("SELECT count(DISTINCT channel) AS n FROM segment_clips") == [{"n": 2}]
    assert "1 already up to date" in cli("annotate", tmp_path / "call.wav").stderr


def test_a_mono_file_is_refused_until_the_option_is_taken_back(tmp_path, cli, sql):
    path = fakes.write_tone(tmp_path / "mono.wav")
    cli("annotate", path, *fakes.FLAGS)
    (tmp_path / "list.csv").write_text("File;Speaker per channel\nmono.wav;YES\n")
    failed = cli("annotate", "--manifest", tmp_path / "list.csv", status=1)
    assert "mono.wav: one speaker per channel needs 2 to 8 channels" in failed.stderr
    before = sql("SELECT asset, fingerprint FROM results ORDER BY asset")
    cli("annotate", path, "--no-speaker-per-channel")
    assert sql("SELECT asset, fingerprint FROM results ORDER BY asset") == before
