import itertools
import tracemalloc

import numpy as np
import pytest

from sa_pipeline.models.calibration import GE2E, UNKNOWN
from sa_pipeline.schema.speech import Hints, Turn
from sa_pipeline.speakers.clusters import best_path, unit
from sa_pipeline.speakers.diarization import diarize
from sa_pipeline.speakers.groups import Groups, Judge, find_speakers
from sa_pipeline.speech.protocols import TimelineInput
from sa_pipeline_tests.speech.fakes import PitchEmbedder, activity_of, tones


def diarized(tmp_path, spans, count=None):
    duration = spans[-1][1] + 500
    audio = tones(tmp_path / "a.wav", duration, spans)
    source = TimelineInput(audio, audio, Hints(speakers=count), PitchEmbedder)
    vars(source)["activity"] = activity_of(duration, spans)
    return diarize(source)


def speakers_of(vectors, seconds=3, count=None):
    seconds = np.full(len(vectors), seconds, np.float32)
    groups = Groups.of(unit(vectors).astype(np.float32), seconds)
    return find_speakers(groups, Judge(GE2E.odds, GE2E.spread), count)


@pytest.mark.parametrize(("count", "expected"), [(None, 3), (1, 1), (2, 2), (3, 3)])
def test_the_number_of_speakers_is_estimated_or_obeyed(tmp_path, count, expected):
    spans = [(i * 5000, i * 5000 + 4500, hz) for i, hz in enumerate([200, 400, 600, 200, 400])]
    speakers = [speaker for _, speaker in diarized(tmp_path, spans, count).stretches]
    assert len(set(speakers)) == expected
    assert speakers[:2] == speakers[3:]


def test_a_change_of_voice_is_found_without_a_pause(tmp_path):
    voices = diarized(tmp_path, [(0, 9000, 200), (9000, 16_000, 400)])
    (first, speaker), (second, other) = voices.stretches
    assert speaker != other
    assert first.end == second.start == pytest.approx(9000, abs=400)
    assert voices.purity(Turn(*first, str(speaker))) == 1
    assert voices.purity(Turn(0, 16_000, str(speaker))) == pytest.approx(9 / 16, abs=0.06)


def test_a_rare_voice_survives_two_hours_of_speech_in_little_memory():
    rng = np.random.default_rng(0)
    voices = rng.integers(0, 3, 2500)
    voices[100:104] = 3
    vectors = np.eye(32)[voices] + rng.normal(0, 0.06, (2500, 32))
    tracemalloc.start()
    found = speakers_of(vectors)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(set(found)) == len(set(zip(voices, found, strict=True))) == 4
    assert peak < 15e6


def test_what_a_voice_says_again_and_again_over_hours_is_not_another_voice():
    rng = np.random.default_rng(0)
    voices, sayings = np.repeat(rng.integers(0, 3, 150), 8), rng.integers(3, 32, 1200)
    assert len(set(speakers_of(np.eye(32)[voices] + 0.4 * np.eye(32)[sayings]))) == 3


def test_a_stray_sound_does_not_take_the_place_of_a_counted_speaker():
    vectors = np.float32([[1, 0.3, 0], [1, -0.3, 0]] * 4 + [[0, 0, 1]])
    assert speakers_of(vectors, [5] * 8 + [1], count=2).tolist() == [0, 1] * 4 + [-1]


def test_an_unknown_embedder_is_judged_by_its_own_spread():
    def odds(calibration, scale):
        likeness, seconds, no_links = 1 - scale * np.float32([0.2]), np.float32([8]), np.zeros(1)
        judge = Judge(calibration.odds, scale * GE2E.spread)
        return judge.odds(likeness, (seconds, seconds), no_links, no_links)

    assert odds(UNKNOWN, 3) == pytest.approx(odds(GE2E, 1), abs=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_the_best_path_beats_every_other(seed):
    rng = np.random.default_rng(seed)
    scores, costs = rng.random((5, 3)), rng.random(5) / 2

    def total(path):
        return scores[range(5), path].sum() - costs[1:][np.diff(path) != 0].sum()

    best = max(map(total, itertools.product(range(3), repeat=5)))
    assert total(best_path(scores, costs)) == pytest.approx(best)
