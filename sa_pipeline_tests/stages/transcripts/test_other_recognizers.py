"""Another recogniser's answers, and the backend `transformers` on real weights."""

import json

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from sa_pipeline.audio.clips import Audio
from sa_pipeline.config.profile import StageSettings
from sa_pipeline.errors import ModelError, RecordingError
from sa_pipeline.languages.text import bare
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.schema.speech import Segment
from sa_pipeline.stages.transcripts import transformers_recognizer
from sa_pipeline.stages.transcripts.recognized import corrections_from
from sa_pipeline_tests.shared import SAMPLE, TINY_WHISPER
from sa_pipeline_tests.speech.fakes import RECORDING_ID, write_audio

WAV2VEC2 = "facebook/wav2vec2-base-960h"
TURNS = json.loads(SAMPLE.with_suffix(".json").read_text(encoding="utf-8"))


def draft(text, language="en", turn=TURNS[0]):
    return Segment(RECORDING_ID, "s", "a", turn["start_time"], turn["end_time"], language, text)


def load(model, **options):
    settings = StageSettings(backend="transformers", model=model, options=options)
    return transformers_recognizer.load(settings, Runtime("cpu"))


def error_rate(said, heard):
    return Levenshtein.distance(bare(said), bare(heard)) / len(bare(said))


@pytest.mark.parametrize(
    ("drafted", "language", "answer", "text"),
    [
        ("你好。", "zh", "<|zh|><|NEUTRAL|><|Speech|><|withitn|>您好。", "您好。"),
        ("你好。", "zh", "🎼您好。😊", "您好。"),
        ("你好。", "zh", "language Chinese<asr_text>這樣好。", "这样好。"),
        ("我都来了，你呢？", "zh", "我 我 都 来 啦 你 呢", "我我都来啦，你呢？"),
        ("用iPhone吧。", "zh", "用 IPHONE 吗", "用 iPhone 吗。"),
        ("Hi, Ann. It's late!", "en", "HI ANN IT'S VERY LATE", "Hi, Ann. It's very late!"),
        ("涨了五成。", "zh", "涨了50%", "涨了50%。"),
        ("Go, so, now.", "en", "GO NOW", "Go, now."),
        ("It is 3.5 now.", "en", "IT IS THREE FIVE NOW", "It is three five now."),
        ("", "en", "I THINK I'M AT HARPER VALLEY", "I think I'm at Harper Valley"),
        ("Hello.", "en", " [MUSIC] Hello there.\n", "Hello there."),
        ("Hello.", "en", "[BLANK_AUDIO]", None),
        ("明天见。", "zh", "See you tomorrow.", None),
    ],
)
def test_an_answer_is_written_as_our_texts_are(drafted, language, answer, text):
    (found,) = corrections_from([draft(drafted, language)], [answer], "m", ["Harper Valley"])
    assert found.text == text


def test_a_model_that_writes_chinese_may_undo_a_translation():
    drafts = [draft("明天见。", "zh"), draft("好的。", "zh")]
    found = corrections_from(drafts, ["See you tomorrow.", "好啊。"], "m", ())
    assert [each.text for each in found] == ["See you tomorrow.", "好啊。"]


def test_an_english_ctc_model_mends_english_and_leaves_mandarin():
    recognizer, audio = load(WAV2VEC2), Audio.open(SAMPLE)
    assert recognizer.check() == "knows en"
    wrong = draft("Good morning! Did you remember to ring the pickets?")
    mended, unworded, mandarin, mixed = recognizer.correct(
        [wrong, draft("", turn=TURNS[4]), draft("早上好。", "zh"), draft("I like 饺子.")], audio, ()
    )
    assert mended.text == TURNS[0]["text"]
    assert error_rate(TURNS[4]["text"], unworded.text) < 0.05 and not unworded.text.isupper()
    assert mandarin.text is None and mixed.text is None
    with pytest.raises(RecordingError, match="does not know its language, zh"):
        recognizer.correct([draft("早上好。", "zh")], audio, ())


def test_whisper_hears_all_of_a_long_clip_and_follows_the_vocabulary(tmp_path):
    samples = Audio.open(SAMPLE).read(0, 30_000)
    audio = write_audio(
        tmp_path / "long.wav", np.concatenate([samples, samples[: 9 * 16_000 + 8000]])
    )
    recognizer = load(TINY_WHISPER)
    whole = draft("", turn={"start_time": 0, "end_time": audio.duration_ms})
    (heard,) = recognizer.correct([whole], audio, ())
    assert error_rate(" ".join(turn["text"] for turn in TURNS + TURNS[:2]), heard.text) < 0.05
    (heard,) = recognizer.correct([draft("", turn=TURNS[4])], audio, ["Little Bakery"])
    assert heard.text.startswith("There") and "Bakery" in heard.text


def test_a_model_of_another_kind_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ModelError, match="is a bert model"):
        load(str(tmp_path))
