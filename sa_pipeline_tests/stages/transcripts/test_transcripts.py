from dataclasses import replace
from types import SimpleNamespace

import pytest

from sa_pipeline import observe
from sa_pipeline.languages.text import text_of
from sa_pipeline.schema.speech import Segment, Word
from sa_pipeline.speech.protocols import Correction
from sa_pipeline.speech.text_check import is_doubtful
from sa_pipeline.speech.text_fitting import split_words
from sa_pipeline.stages.transcripts import checking as transcripts
from sa_pipeline.stages.transcripts.checking import correct_transcripts
from sa_pipeline.stages.transcripts.redecode import doubtful_drafts
from sa_pipeline_tests.speech.fakes import RECORDING_ID, activity_of, never_loaded

TEXT = "明天的会意改到下午了，请大家互相转告。"
WORDS = tuple(Word(word, i * 250, (i + 1) * 250, 0.9) for i, word in enumerate(split_words(TEXT)))
END = WORDS[-1].end_time
DRAFT = Segment(RECORDING_ID, "id", "spk_01", 0, END, "zh", TEXT, None, WORDS, 0.9)
MENDED = TEXT.replace("意", "议")


@pytest.fixture(autouse=True)
def unbroken_speech(monkeypatch):
    monkeypatch.setattr(transcripts, "detect_activity", lambda _: activity_of(END, [(0, END)]))


def judged(draft, correction):
    corrector = SimpleNamespace(correct=lambda drafts, original, vocabulary: [correction])
    return correct_transcripts([draft], None, (), lambda: corrector)[0]


@pytest.mark.parametrize(
    ("correction", "outcome"),
    [
        (None, "kept"),
        (Correction(TEXT, "heard"), "kept"),
        (Correction(MENDED, "heard"), "corrected"),
        (Correction("The meeting has moved, so please tell everyone.", "heard"), "rejected"),
        (Correction("明天的会议改到下午了。", "heard"), "rejected"),
        (Correction("", "heard"), "rejected"),
        (Correction(None, "timed out"), "failed"),
    ],
)
def test_what_becomes_of_a_correction(correction, outcome):
    transcript = judged(DRAFT, correction)
    assert (transcript.outcome, transcript.draft_text) == (outcome, TEXT)
    assert (
        transcript.text == text_of(transcript.words) == (MENDED if outcome == "corrected" else TEXT)
    )
    assert [word.end_time for word in transcript.words] == [word.end_time for word in WORDS]
    assert transcript.rejected_text == (correction.text if outcome == "rejected" else None)
    assert (transcript.reason is None) == (outcome == "kept")
    assert not is_doubtful(transcript)


def test_a_better_recogniser_mends_a_draft_that_lacks_most_of_its_words():
    draft = replace(DRAFT, text=text_of(WORDS[:4]), words=WORDS[:4])
    assert is_doubtful(judged(draft, None))
    mended = judged(draft, Correction(MENDED, "heard"))
    assert (mended.text, is_doubtful(mended)) == (MENDED, False)


def test_a_second_recogniser_lifts_a_doubt_only_if_it_agrees():
    unsure = replace(DRAFT, text_confidence=0.5)
    assert not is_doubtful(judged(unsure, Correction(TEXT, "heard")))
    assert is_doubtful(judged(unsure, Correction("这个季度进口木材数量仍然没有对外公布", "heard")))


def test_a_draft_without_times_takes_only_a_small_change():
    untimed = replace(DRAFT, words=())
    assert judged(untimed, Correction(MENDED, "heard")).outcome == "corrected"
    assert judged(untimed, Correction("The meeting has moved.", "heard")).outcome == "rejected"


def test_speech_without_text_is_counted_and_reported():
    with observe.observing(observe.Observation()) as observation:
        judged(replace(DRAFT, text="", words=()), None)
    assert observation.counts["untranscribed_seconds"] == pytest.approx(END / 1000, abs=0.05)
    assert observation.warnings == ["4.2 s of speech has no words, in the segments at 0.0 s"]


def test_given_text_and_no_corrector_change_nothing():
    [given] = correct_transcripts([replace(DRAFT, is_text_given=True)], None, (), never_loaded)
    [kept] = correct_transcripts([DRAFT], None, (), None)
    assert (given.outcome, given.text, kept.outcome, kept.text) == ("given", TEXT, "kept", TEXT)


def test_only_the_least_sure_tenth_is_decoded_again():
    drafts = [
        replace(DRAFT, start_time=i * 5000, end_time=(i + 1) * 5000, text_confidence=0.7 - i / 200)
        for i in range(120)
    ]
    assert doubtful_drafts(drafts) == drafts[-12:]
    assert doubtful_drafts([replace(draft, text_confidence=0.95) for draft in drafts]) == []
