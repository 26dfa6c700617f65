"""The recipe in docs/architecture.md adds a language, with no other change."""

import json
import re
import sys
from pathlib import Path

import pytest

from sa_pipeline import languages
from sa_pipeline_tests import fakes

ARCHITECTURE = Path(__file__).parents[2] / "docs" / "architecture.md"
TEXT = "Eh, hay 2 días."


@pytest.fixture
def add_language(tmp_path, monkeypatch):
    def add(code):
        section = ARCHITECTURE.read_text(encoding="utf-8").partition("## A language\n")[2]
        recipe = re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]
        module = recipe.replace('    "es",', f'    "{code}",')
        (tmp_path / f"{code}.py").write_text(module, encoding="utf-8")
        monkeypatch.setattr(languages, "__path__", [*languages.__path__, str(tmp_path)])
        added.append(code)
        languages.declared_languages.cache_clear()

    added = []
    yield add
    for code in added:
        sys.modules.pop(f"{languages.__name__}.{code}", None)
    languages.declared_languages.cache_clear()


def first_segment(cli, tmp_path, code):
    settings = ["--set", "labeling.backend=measured", "--set", f"timeline.options.text={TEXT}"]
    source, out = fakes.write_tone(tmp_path / "audio" / "a.wav"), tmp_path / "out"
    cli("annotate", source, *fakes.FLAGS, *settings, "--language", code, "--out", out)
    return json.loads((out / "a.json").read_bytes())[0]


# The wording has a name for Spanish, and none for Galician.
@pytest.mark.parametrize(("code", "name"), [("es", "Spanish"), ("gl", "Galician")])
def test_one_module_adds_a_language(cli, tmp_path, add_language, code, name):
    add_language(code)
    segment = first_segment(cli, tmp_path, code)
    assert segment["spoken_text"] == "Eh, hay dos días."
    assert segment["measures"]["syllables_per_second"] == pytest.approx(5 / 0.9, rel=0.02)
    assert segment["classes"]["speed"] == "medium"  # as English, it would be fast
    assert (segment["classes"]["accent"], segment["accent"]) == ("other", name)
    assert segment["traits"]["hesitation"] is not None


def test_an_undeclared_language_gets_no_guesses(cli, tmp_path):
    segment = first_segment(cli, tmp_path, "gl")
    assert segment["text"] == TEXT
    assert [segment[name] for name in ("spoken_text", "speed", "accent")] == [None] * 3
    assert segment["measures"]["syllables_per_second"] is segment["traits"]["hesitation"] is None


def test_each_language_is_declared_under_its_own_code():
    declared = languages.declared_languages()
    assert {"zh", "en", "yue"} <= set(declared)
    for code, language in declared.items():
        assert language.code == code and set(language.mixes_with) <= set(declared)
