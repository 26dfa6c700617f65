"""What `doctor` says of the Whispers that a run loads only when it needs them."""

from types import SimpleNamespace

import pytest

from sa_pipeline.config.loading import Choice
from sa_pipeline.engine.runner import Engine
from sa_pipeline.models import hub, whisper
from sa_pipeline.operations import diagnosis
from sa_pipeline.speech.whisper import choice as whisper_choice
from sa_pipeline.stages.whispers import MANDARIN_WHISPER


@pytest.fixture
def examine(monkeypatch, home, tmp_path):
    def load(model, runtime):
        assert model != MANDARIN_WHISPER
        return SimpleNamespace(languages={"en"} if model.endswith(".en") else {"en", "zh"})

    monkeypatch.setenv("SA_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "revision_of", lambda model: "abc")
    monkeypatch.setattr(diagnosis, "SECTIONS", ("timeline",))
    for module in whisper, whisper_choice:
        monkeypatch.setattr(module, "shared_whisper", load)

    def run(profile, *assignments):
        engine = Engine.for_choice(home, Choice().changed(profile, assignments))
        return {f.status: f.detail for f in diagnosis.diagnose(engine) if f.subject == "timeline"}

    return run


def test_it_tells_of_the_download_until_that_is_done(examine, tmp_path):
    assert "1.6 GB" in examine("cpu")["note"]
    assert examine("fast").keys() == {"ok"}
    (tmp_path / "whisper" / "abc-int8").mkdir(parents=True)
    assert examine("cpu").keys() == {"ok"}


@pytest.mark.parametrize("key", ["mandarin_model", "language_model"])
def test_it_loads_a_named_one(examine, key):
    assert examine("fast", f"timeline.{key}=my/whisper").keys() == {"ok"}
    assert "only English" in examine("fast", f"timeline.{key}=my/whisper.en")["problem"]
