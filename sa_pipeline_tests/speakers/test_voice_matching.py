import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from sa_pipeline.models.calibration import GE2E, calibration_for
from sa_pipeline.speakers import linkage as voice_linkage
from sa_pipeline.speakers.clusters import unit
from sa_pipeline.speakers.embeddings import Candidate, Excerpt, SpeakerEmbedding, cleanest
from sa_pipeline.speakers.matching import match_speakers


def partition(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))


def matched(degrees, recordings=None, heard_ms=30_000, calibration=GE2E):
    """Embeddings on a circle: 23 degrees is the limit for a voice, and 35 for a group."""
    angles = np.radians(degrees)
    embeddings = [
        SpeakerEmbedding(np.float32([np.cos(a), np.sin(a)]), heard_ms, 0.3) for a in angles
    ]
    return tuple(
        map(
            partition, match_speakers(embeddings, recordings or range(len(embeddings)), calibration)
        )
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_linkage_agrees_with_scipy(seed, monkeypatch):
    monkeypatch.setattr(voice_linkage, "PAIRS_AT_ONCE", 1000)
    random = np.random.default_rng(seed)
    people = np.minimum(random.integers(60, size=200), 40)
    vectors = unit(random.normal(size=(41, 32))[people] + random.normal(0, 0.4, (200, 32)))
    made = voice_linkage.merges(vectors, np.zeros(200), 0.35)
    expected = fcluster(linkage(vectors, "average", "cosine"), 0.35, "distance")
    assert partition(voice_linkage.labels_after(200, made)) == partition(expected)


def test_a_doubtful_match_shares_a_group_but_no_voice():
    assert matched([0, 5, 32, 120]) == ([[0, 1], [2], [3]], [[0, 1, 2], [3]])


def test_two_speakers_of_a_recording_are_never_one_voice_even_through_a_third():
    assert matched([0, 3, 1], "aab") == ([[0, 2], [1]], [[0, 1, 2]])


def test_a_match_needs_the_next_voice_to_be_far():
    vectors = unit(np.diag(np.float32([1, 1, 1.3])) + 1.8)
    embeddings = [SpeakerEmbedding(vector, 30_000, 0.3) for vector in vectors]
    assert partition(match_speakers(embeddings[:2], "ab", GE2E)[0]) == [[0, 1]]
    assert partition(match_speakers(embeddings, "abc", GE2E)[0]) == [[0], [1], [2]]


def test_brief_speech_shares_a_voice_only_with_its_copy_and_is_grouped_more_widely():
    assert matched([0, 21, 48], heard_ms=2000) == ([[0], [1], [2]], [[0, 1, 2]])
    assert matched([0, 5, 48], heard_ms=2000)[0] == matched([0, 21, 90])[0] == [[0, 1], [2]]
    assert matched([0, 1, 48])[1] == [[0, 1], [2]]


def test_each_embedder_has_limits_of_its_own():
    assert matched([0, 33], calibration=calibration_for("ge2e"))[0] == [[0], [1]]
    assert matched([0, 33], calibration=calibration_for("onnx"))[0] == [[0, 1]]


def test_a_chain_of_likenesses_is_not_one_group():
    assert max(map(len, matched(range(0, 300, 10))[1])) <= 10


def test_the_cleanest_speech_is_heard_and_only_so_much():
    def starts(*segments):
        candidates = [Candidate(Excerpt(a, b, None), *rest) for a, b, *rest in segments]
        return [excerpt[:2] for excerpt in cleanest(candidates)]

    rejected, overlap = (0, 9000, ["rejected"], 1), (10_000, 19_000, ["overlap"], 1)
    impure, noisy = (20_000, 29_000, [], 0.5), (40_000, 99_000, ["noisy"], None)
    clean = (100_000, 106_000, [], 1)
    assert starts(rejected, overlap, impure, clean) == [(100_000, 106_000)]
    assert starts(noisy, clean) == [(40_000, 74_000), (100_000, 106_000)]
    assert starts(rejected, overlap) == [(10_000, 19_000)]
