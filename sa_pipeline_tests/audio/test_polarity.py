"""A channel in opposite phase, for any part of a recording, never cancels the others."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve

from sa_pipeline import stages
from sa_pipeline.audio.clips import Audio
from sa_pipeline.audio.polarity import find_inversions, mix_alone
from sa_pipeline.stages.recordings import decoding
from sa_pipeline.store.pointer import read_pointer
from sa_pipeline.web.sound import clip_wav
from sa_pipeline_tests import fakes
from sa_pipeline_tests.shared import SAMPLE

RATE = 16_000
SPEECH = np.tile(Audio.open(SAMPLE).read(600, 10_600), 7) * 0.5


def inverted(stretches, gains=(1, 1), channels=(1,)):
    samples = np.outer(SPEECH, gains)
    for start, end in stretches:
        samples[round(start * RATE) : round(end * RATE), channels] *= -1
    return samples


def levels(samples):
    return samples.reshape(-1, RATE // 10).std(axis=1)


@pytest.fixture
def heard(tmp_path):
    def store(samples):
        path = tmp_path / "a.wav"
        soundfile.write(path, samples, RATE, "FLOAT")
        return replace(Audio.open(path), inversions=find_inversions(path))

    return store


@pytest.mark.parametrize(
    "stretches",
    [[(0, 70)], [(0, 1)], [(69, 70)], [(1.003, 1.21)], [(1, 2), (2.5, 9), (29.95, 61), (65, 66)]],
)
@pytest.mark.parametrize(
    ("gains", "channels"),
    [((1, 1), [1]), ((1, 0.8), [0]), ((1, 1, 1, 1), [0, 2]), ((0, 1, 0, 1), [3])],
)
def test_no_speech_cancels(heard, stretches, gains, channels):
    noise = np.random.default_rng(0).normal(0, 3e-4, (len(SPEECH), len(gains)))
    audio = heard(inverted(stretches, gains, channels) + noise + 0.01)
    expected = levels(SPEECH * np.mean(gains))
    is_speech = expected > 0.1 * expected.max()
    kept = levels(audio.read_frames(0, audio.frames))[is_speech] / expected[is_speech]
    assert kept.min() > 0.8


def test_a_much_weaker_channel_in_opposite_phase_is_turned_too(heard):
    audio = heard(inverted([(1, 9)], gains=(1, 0.5)))
    assert audio.read(1200, 8800).std() == pytest.approx(SPEECH[19_200:140_800].std() * 0.75, 0.01)


@pytest.mark.parametrize("channel", [0, 1])
def test_a_change_in_a_vowel_makes_no_click_however_it_is_read(heard, channel):
    peak = int(np.abs(SPEECH[: 5 * RATE]).argmax())
    audio = heard(inverted([(peak / RATE, 70)], channels=[channel]))
    whole = audio.read_frames(0, audio.frames)
    near = slice(peak - 100, peak + 100)
    assert np.abs(np.diff(whole[near])).max() <= 1.01 * np.abs(np.diff(SPEECH[near])).max()
    np.testing.assert_array_equal(whole[: near.start], SPEECH[: near.start])
    after = slice(near.stop, near.stop + RATE // 5)
    np.testing.assert_array_equal(whole[after], SPEECH[after] * (1 if channel else -1))
    parts = [audio.read_frames(*span) for span in ((0, peak - 9), (peak - 9, audio.frames))]
    np.testing.assert_array_equal(np.concatenate(parts), whole)


def in_a_room():
    rooms = np.random.default_rng(0).normal(size=(2, 4000)) * 10 ** np.linspace(-1.5, -4.5, 4000)
    return fftconvolve(SPEECH[None, : 20 * RATE], rooms).T


@pytest.mark.parametrize(
    "channels",
    [
        lambda: np.outer(SPEECH, (1, 0.3)),
        lambda: np.outer(SPEECH, (0, 1)),
        lambda: np.zeros((5, 2)),
        lambda: np.stack([SPEECH, np.roll(SPEECH, 3 * RATE)], axis=1),
        *(lambda n=n: np.stack([SPEECH, np.roll(SPEECH, n)], axis=1) for n in (24, 40, 64)),
        in_a_room,
    ],
)
def test_ordinary_stereo_is_the_plain_mean(heard, channels):
    samples = channels().astype(np.float32)
    audio = heard(samples)
    assert audio.inversions == ()
    np.testing.assert_array_equal(audio.read_frames(0, audio.frames), samples.mean(axis=1))


def test_a_block_with_other_channels_than_its_file_does_not_cancel():
    mixed = mix_alone(inverted([(0, 70)])[:RATE], RATE)
    assert mixed.std() == pytest.approx(SPEECH[:RATE].std(), rel=0.02)


def test_a_recording_stored_unsearched_is_mended_without_its_source(
    tmp_path, home, cli, sql, monkeypatch
):
    source = tmp_path / "talk.wav"
    soundfile.write(source, inverted([(1, 2)])[: 2 * RATE], RATE)

    def played():
        (row,) = sql("SELECT recording_id FROM recordings")
        wav = clip_wav(home, read_pointer(home, row["recording_id"]), (1100, 1900), None, False)
        return soundfile.read(io.BytesIO(wav))[0]

    with monkeypatch.context() as first_release:
        first_release.setattr(decoding, "with_inversions", lambda recording, path: recording)
        first_release.setitem(vars(stages.STAGES[0]), "version", 1)
        cli("annotate", source, *fakes.FLAGS)
    assert played().std() < 1e-4
    source.unlink()
    assert json.loads(cli("backfill", "--json").stdout)["failed"] == {}
    np.testing.assert_allclose(played(), SPEECH[17_600:30_400], atol=1e-4)
    assert "would cancel out, first at 1.0 s" in sql("FROM recordings")[0]["warning"]
