import pytest

from sa_pipeline.config.loading import Choice
from sa_pipeline.engine.backends import settings_of
from sa_pipeline.errors import UsageError
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.speech.whisper import choice as whisper_choice

TINY, SMALL, TURBO = (f"openai/whisper-{size}" for size in ("tiny", "small", "large-v3-turbo"))


def settings(stage, profile, assignments):
    return settings_of(Choice().changed(profile, assignments).resolve(), stage)


@pytest.mark.parametrize(
    ("stage", "profile", "assignments", "language_english_mandarin"),
    [
        ("timeline", "cpu", [], (SMALL, SMALL, TURBO)),
        ("timeline", "fast", [], (SMALL, SMALL, SMALL)),
        ("timeline", "accurate", [], (SMALL, TURBO, TURBO)),
        ("timeline", "cpu", [f"timeline.model={TINY}"], (TINY, TINY, TINY)),
        ("timeline", "cpu", [f"timeline.mandarin_model={TINY}"], (SMALL, SMALL, TINY)),
        ("transcript", "cpu", ["transcript.backend=whisper"], (SMALL, SMALL, TURBO)),
        ("alignment", "cpu", [], (SMALL, SMALL, SMALL)),
        ("alignment", "cpu", [f"timeline.model={TINY}"], (TINY, TINY, TINY)),
        ("alignment", "paper", [], (SMALL, SMALL, SMALL)),
    ],
)
def test_which_whisper_hears_what(
    monkeypatch, stage, profile, assignments, language_english_mandarin
):
    monkeypatch.setattr(whisper_choice, "shared_whisper", lambda model, runtime: model)
    whispers = whisper_choice.Whispers(settings(stage, profile, assignments), Runtime())
    assert tuple(map(whispers.for_language, (None, "en", "zh"))) == language_english_mandarin


def test_a_server_has_no_model_for_mandarin_alone():
    with pytest.raises(UsageError, match=r"timeline\.mandarin_model is set"):
        settings("timeline", "paper", [f"timeline.mandarin_model={TINY}"])
