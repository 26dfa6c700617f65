"""Overlap and short replies: with models that read pitch, and then with the real ones."""

import json
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.corpus import read, span_of
from benchmarks.speaker_models import speaker_models
from sa_pipeline.audio.clips import MODEL_RATE, Audio
from sa_pipeline.schema.speech import Hints, Turn
from sa_pipeline.speakers.diarization import diarize, other_voices
from sa_pipeline.speakers.local_voices import MEMBERS
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.protocols import TimelineInput
from sa_pipeline_tests.shared import CORPUS, SAMPLE, needs_corpus
from sa_pipeline_tests.speech.fakes import PitchEmbedder, activity_of, never_loaded, write_audio

REAL_MODELS = speaker_models(None)
REFERENCE = json.loads(SAMPLE.with_suffix(".json").read_bytes())


class PitchSegmenter:
    """Hears 200, 400 and 600 Hz, and numbers them anew in each window."""

    def __init__(self):
        self.random = np.random.default_rng(0)

    def segment(self, windows):
        spectra = np.abs(np.fft.rfft(windows.reshape(len(windows), 500, 320)))
        sounding = [each[:, self.random.permutation([4, 8, 12])] > 8 for each in spectra]
        return (np.array(sounding)[:, :, np.newaxis] == MEMBERS).all(axis=3).astype(np.float32)


class DeafEmbedder:
    def embed(self, clips):
        return PitchEmbedder().embed([np.ones(100)] * len(clips))


def source_of(tmp_path, spans, embedder=PitchEmbedder, segmenter=PitchSegmenter, count=None):
    """Each span is a tone, and quieter than the one before, so that overlap has a main voice."""
    duration = max(end for _, end, _ in spans) + 500
    samples = np.zeros(duration * 16, np.float32)
    for index, (start, end, hertz) in enumerate(spans):
        time = np.arange((end - start) * 16) / MODEL_RATE
        samples[start * 16 : end * 16] += 0.3 * 0.9**index * np.sin(2 * np.pi * hertz * time)
    audio = write_audio(tmp_path / "a.wav", samples)
    source = TimelineInput(audio, audio, Hints(speakers=count), embedder, segmenter)
    vars(source)["activity"] = activity_of(duration, spans)
    return source


def near(*spans):
    return [pytest.approx(span, abs=70) for span in spans]


TALK = [(0, 9000, 200), (9500, 14_000, 400), (14_500, 19_000, 600), (6000, 7000, 400)]


def test_a_voice_over_another_is_named_and_lowers_purity(tmp_path):
    found = diarize(source_of(tmp_path, TALK))
    (first, host), (reply, guest), _ = found.stretches
    assert [span for span, _ in found.second_voices] == found.intrusions == near((6000, 7000))
    assert found.second_voices[0][1] == guest
    assert found.purity(Turn(*first, str(host))) == pytest.approx(8 / 9, abs=0.01)
    assert found.purity(Turn(0, 5900, str(host))) == found.purity(Turn(*reply, str(guest))) == 1
    assert found.purity(Turn(*reply, str(host))) == 0
    assert found.purity(Turn(9100, 9400, str(host))) is None


def test_a_voice_that_only_ever_overlaps_is_a_speaker(tmp_path):
    found = diarize(source_of(tmp_path, [(0, 9000, 200), (4000, 5000, 400)]))
    assert [speaker for _, speaker in found.stretches + found.second_voices] == [0, 1]


@pytest.mark.parametrize("embedder", [PitchEmbedder, DeafEmbedder])
@pytest.mark.parametrize("pause", [0, 300])
def test_a_brief_speaker_is_not_absorbed(tmp_path, embedder, pause):
    spans = [(0, 6000 - pause, 200), (6000, 6600, 400), (6600 + pause, 13_000, 200)]
    stretches = diarize(source_of(tmp_path, spans, embedder)).stretches
    assert [speaker for _, speaker in stretches] == [0, 1, 0]
    assert [stretches[1][0]] == near((6000, 6600))


def test_with_one_speaker_counted_other_voices_still_intrude(tmp_path):
    spans = [(0, 6000, 200), (6300, 6900, 400), (7200, 13_000, 200), (10_000, 10_500, 400)]
    found = diarize(source_of(tmp_path, spans, never_loaded, count=1))
    assert {speaker for _, speaker in found.stretches + found.second_voices} == {0}
    assert found.intrusions == near((6000, 7200), (10_000, 10_500))


def test_a_voice_that_the_vad_misses_intrudes_on_the_pause(tmp_path):
    spans = [(0, 4000, 200), (4800, 9000, 200), (4200, 4600, 400)]
    source = source_of(tmp_path, spans)
    vars(source)["activity"] = activity_of(9500, spans[:2])
    assert diarize(source).intrusions == near((4200, 4600))


def test_a_reply_that_segmentation_misses_is_found_by_its_embedding(tmp_path):
    spans = [(0, 5000, 200), (5000, 5600, 400), (5600, 11_000, 200), (11_500, 17_000, 400)]
    found = diarize(source_of(tmp_path, spans, segmenter=lambda: None))
    [intrusion] = found.intrusions
    assert intrusion.shared_with(Span(5000, 5600)) >= 300
    assert intrusion.duration < 1500


def test_given_turns_learn_of_their_other_voices(tmp_path):
    turns = [Turn(0, 9000), Turn(9500, 15_500), Turn(15_500, 19_000)]
    found = other_voices(source_of(tmp_path, TALK, never_loaded), turns)
    assert found == [near((6000, 7000)), near((14_500, 15_500)), []]
    assert other_voices(source_of(tmp_path, TALK, never_loaded, lambda: None), turns) == [[]] * 3


def test_the_real_models_hear_a_reply_over_a_sentence_and_none_without(tmp_path):
    samples = read(SAMPLE)
    host = max(REFERENCE, key=lambda record: span_of(record).duration)
    guest = next(record for record in REFERENCE if record["speaker_id"] != host["speaker_id"])
    sentence, start = span_of(host), guest["start_time"] + 300
    reply = Span(sentence.start + 1200, sentence.start + 2000)

    def found():
        audio = write_audio(tmp_path / "a.wav", samples)
        return diarize(TimelineInput(audio, audio, Hints(), *REAL_MODELS))

    assert not any(map(sentence.shared_with, found().intrusions))
    samples[reply.start * 16 : reply.end * 16] += samples[start * 16 :][: reply.duration * 16]
    after = found()
    assert sum(map(reply.shared_with, after.intrusions)) > reply.duration - 200
    assert len({speaker for _, speaker in after.stretches + after.second_voices}) == 2


@needs_corpus
def test_two_similar_voices_share_no_clean_speech():
    audio = Audio.open(CORPUS / "hard_cases" / "two_similar_voices.flac")
    found = diarize(TimelineInput(audio, audio, Hints(), *REAL_MODELS))
    assert len({speaker for _, speaker in found.stretches}) == 2
    talking = np.zeros((2, audio.duration_ms + 6400), bool)
    for record in json.loads((CORPUS / "timeline" / "en_call.json").read_bytes()):
        talking[int(record["speaker_id"][-1]) - 1, slice(*span_of(record))] = True
    edges = [0, *np.ravel(found.intrusions), audio.duration_ms]
    clean = [
        talking[:, 6400:][:, max(start, span.start) : min(end, span.end)].sum(axis=1)
        for start, end in list(pairwise(edges))[::2]
        for span, _ in found.stretches
    ]
    assert max(each.min() for each in clean) < 300
    assert sum(each.max() for each in clean) > 10_000
