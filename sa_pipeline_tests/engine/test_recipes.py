"""What a fingerprint covers, and what it does not."""

import ast
from pathlib import Path

from sa_pipeline import stages
from sa_pipeline.engine import recipes
from sa_pipeline.engine.runner import NO_RECORDING
from sa_pipeline.engine.status import status_of
from sa_pipeline.models import cantonese_probe, sound_heads
from sa_pipeline.store.pointer import Failure
from sa_pipeline_tests import fakes
from sa_pipeline_tests.engine.test_engine import engine, register

HINTS = {
    "zh": {"language": "zh"},
    "en": {"language": "en"},
    "zh in en": {"language": "zh", "label_language": "en"},
    "en in zh": {"language": "en", "label_language": "zh"},
}
SERVED = [
    f"{section}.{setting}"
    for section in ("transcript", "labeling", "review")
    for setting in ("backend=openai", "base_url=http://127.0.0.1:1")
]


def test_an_edit_of_one_languages_words_reaches_only_what_uses_them(home, tmp_path, monkeypatch):
    known, made = {}, {}
    for number, (name, hints) in enumerate(HINTS.items()):
        source = fakes.write_tone(tmp_path / f"{number}.wav", seconds=1, hertz=150 + number)
        known[name] = register(home, source, **hints)
        made[name] = engine(home).run(known[name].recording_id).results

    def stale_after(file):
        real = recipes.file_digest
        with monkeypatch.context() as edited:
            edited.setattr(recipes, "file_digest", lambda name: real(name) + "!" * (name == file))
            return {name for name in known if status_of(engine(home), known[name]).needs_work}

    assert stale_after(None) == set()
    assert stale_after("wording/zh.yaml") == {"zh", "en in zh"}
    assert stale_after("wording/inference_zh.yaml") == {"zh", "en in zh"}
    assert stale_after("wording/en.yaml") == {"en", "zh in en"}
    assert stale_after("review.yaml") == set(HINTS)

    def covering(stage, file):
        served = engine(home, *SERVED)  # a recipe asks no server
        return {
            n for n in known if file in served.recipe(stage, known[n], made[n]).settings["files"]
        }

    assert covering(stages.PREDICTIONS, "prompts/zh/labeling.yaml") == {"zh", "en in zh"}
    assert covering(stages.REVIEWS, "prompts/zh/review.yaml") == {"zh", "en in zh"}
    assert covering(stages.TRANSCRIPTS, "prompts/zh/transcript.yaml") == {"zh", "zh in en"}


def test_the_cantonese_probe_is_part_of_the_timeline(home, tmp_path, monkeypatch):
    (whisper := tmp_path / "whisper").mkdir()
    (whisper / "config.json").write_text("{}")

    def fingerprint():
        chosen = engine(home, "timeline.backend=whisper", f"timeline.model={whisper}")
        return chosen.recipe(stages.TIMELINES, NO_RECORDING, None).fingerprint

    shipped, other = fingerprint(), tmp_path / "probe.json"
    other.write_bytes(cantonese_probe.WEIGHTS.read_bytes())
    monkeypatch.setattr(cantonese_probe, "WEIGHTS", other)
    assert fingerprint() == shipped
    other.write_text("{}")
    assert fingerprint() != shipped


def test_each_threshold_of_the_sound_heads_counts_but_not_their_order(monkeypatch):
    module = ast.parse(Path(sound_heads.__file__).read_bytes())
    places = {
        index: node.targets[0].id
        for index, node in enumerate(module.body)
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant | ast.Dict)
    }
    for index, node in zip(places, [module.body[i] for i in reversed(places)], strict=True):
        module.body[index] = node
    reordered = {"__file__": sound_heads.__file__}
    exec(compile(module, "reordered", "exec"), reordered)
    shipped = sound_heads.settings()
    assert len(places) > 10 and reordered["settings"]() == shipped

    for name in places.values():
        value = getattr(sound_heads, name)
        with monkeypatch.context() as changed:
            changed.setattr(sound_heads, name, {} if isinstance(value, dict) else value + 1)
            assert sound_heads.settings() != shipped, name


def test_a_failure_that_the_release_stored_is_still_permanent():
    stored = '{"asset": "recordings", "reason": "", "run_id": null, "hopeless_fingerprint": "f"}'
    failure = Failure.model_validate_json(stored)
    assert Failure.model_validate_json(failure.model_dump_json()).permanent_for == "f"
