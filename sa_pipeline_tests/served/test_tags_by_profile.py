"""Each profile's own way to word times, with the smallest Whisper and a scripted classifier."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from sa_pipeline.models.audio_classifier import SlidingDetector
from sa_pipeline_tests.served.scenes import Run, addresses, conversation, write_wav
from sa_pipeline_tests.served.server import RATE, Script, usual_answer
from sa_pipeline_tests.shared import TINY_WHISPER

PEAK = 0.95
"""Nothing but the sound that stands for a laugh is this loud."""


def loud_laughs(settings, runtime):
    """Like AST, it hears three seconds at once."""

    def classify(windows):
        return np.array([[float(np.abs(window).max() > 0.9 * PEAK)] for window in windows])

    classifier = SimpleNamespace(sample_rate=RATE, columns={"vocal.laugh": [0]}, classify=classify)
    return SlidingDetector(classifier, 3, 0.15)


def two_sentences_around_a_laugh():
    talk = conversation()
    first, second = talk.turns[0], talk.turns[2]
    before, after = (
        0.5 * talk.samples[turn["start_time"] * 16 : turn["end_time"] * 16]
        for turn in (first, second)
    )
    between = np.zeros(RATE // 5, np.float32)
    between[1600:1680] = PEAK * np.sin(np.arange(80))
    samples = np.concatenate([before, between, after])
    text = f"{first['text']} {second['text']}"
    turn = first | {"start_time": 0, "end_time": len(samples) // 16, "text": text}
    return Script(samples, [turn])


def names_a_laugh_and_a_sigh(request):
    answer = usual_answer(request)
    if request.stage == "labeling" and "paralinguistic" in answer:
        answer["paralinguistic"]["classes"] = ["laugh", "sigh"]
    return answer


@pytest.mark.parametrize("profile", ["cpu", "fast", "accurate", "paper", "single-gpu"])
def test_tags_stand_at_their_place(home, server, tmp_path, profile):
    server.script, server.answer = two_sentences_around_a_laugh(), names_a_laugh_and_a_sigh
    settings = {
        "enhancement.backend": "none",
        "emotion.backend": "none",
        "events.backend": f"{__name__}:loud_laughs",
    }
    if profile in ("paper", "single-gpu"):
        server.models.append("Qwen/Qwen2.5-Omni-3B")
        settings |= addresses(server.url) | {"alignment.model": TINY_WHISPER}
    else:
        settings |= {"timeline.model": TINY_WHISPER}
    source = write_wav(tmp_path / "talk.wav", server.script)
    (record,) = Run(home, source, settings, profile, language="en").to().rows("annotations")
    tags = re.findall(r"(\w+)\W?(<\w+>)", record.text_and_paralanguage)
    assert [tag for tag in tags if tag != ("morning", "<pause>")] == [
        ("tickets", "<laugh>"),
        ("hour", "<pause>"),
    ]
