"""docs/models.md is run as it stands."""

import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sa_pipeline import adapters
from sa_pipeline.audio.clips import Audio
from sa_pipeline.stages import SECTIONS
from sa_pipeline_tests import fakes
from sa_pipeline_tests.shared import SAMPLE

PAGE = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")


@pytest.fixture
def example(tmp_path, monkeypatch, module):
    """The arguments of the page's command, in a folder with its module and a recording."""
    pattern = rf"```python\n(# {module}.py.*?)```\s+```sh\n(.*?)```"
    code, command = re.search(pattern, PAGE, re.DOTALL).groups()
    (tmp_path / f"{module}.py").write_text(code)
    time = np.arange(32_000) / 16_000
    hum_and_voice = 0.2 * np.sin(2 * np.pi * 50 * time) + 0.2 * np.sin(2 * np.pi * 400 * time)
    soundfile.write(tmp_path / "talk.wav", hum_and_voice, 16_000)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    _, _, subcommand, *rest = shlex.split(command.replace("\\\n", ""))
    yield [subcommand, *fakes.FLAGS, *rest]
    sys.modules.pop(module, None)


@pytest.mark.parametrize("module", ["my_models"])
def test_the_example_runs_in_the_pipeline(example, cli, sql, home):
    cli(*example)
    (row,) = sql("select audio_path from enhanced_audio")
    amplitude = np.abs(np.fft.rfft(soundfile.read(home.root / row["audio_path"])[0])) / 16_000
    assert amplitude[[2 * 50, 2 * 400]] == pytest.approx([0, 0.2], abs=0.005)
    assert "cuts below 100 Hz" in cli("doctor").stdout

    loaded = sys.modules["my_models"]
    loaded.HighPass.enhance = lambda self, samples, sample_rate: samples / 2
    cli(*example)
    assert sql("select audio_path from enhanced_audio") == [row]
    loaded.load.revision = "2"
    cli(*example)
    assert sql("select audio_path from enhanced_audio") != [row]


@pytest.mark.parametrize("module", ["my_recognizer"])
def test_the_example_of_a_recogniser_mends_a_draft(example, cli, sql, tmp_path):
    soundfile.write(tmp_path / "talk.wav", Audio.open(SAMPLE).read(0, 3800), 16_000)
    (tmp_path / "turns.json").write_text('[{"start": 0.6, "end": 3.5, "speaker": "Ann"}]')
    draft = "Good morning did you remember to sing for the pigeons"
    cli(*example, "--timeline", "turns.json", "--set", f"timeline.options.text={draft}")
    assert sql("select text from annotations") == [
        {"text": "Good morning did you remember to bring the tickets"}
    ]


class Everything:
    """An adapter for four stages, written from the page's table with the public names alone."""

    def __init__(self, settings: adapters.StageSettings, runtime: adapters.Runtime):
        pass

    def embed(self, clips):
        return np.full((len(clips), 4), 0.5, np.float32)

    def score_emotion(self, samples):
        return {"sad": 0.7, "neutral": 0.3}

    def detect(self, clip: adapters.Clip):
        return [adapters.SoundEvent("vocal", "laugh", clip.start_time, clip.end_time, 0.9)]

    def label(self, requests: list[adapters.LabelRequest]):
        return [{name: self._label(name, each) for name in each.fields} for each in requests]

    def _label(self, name, request):
        if name == "emotion":
            return adapters.Label("sad", ("sad",), request.evidence.emotion_prior["sad"], "prior")
        if name == "paralinguistic":
            (event,) = request.evidence.vocal_events
            return adapters.Label("a laugh", (event.name,), event.score, "detector")
        return adapters.Label.unknown("not judged")


def test_the_public_names_are_enough_for_the_other_stages(tmp_path, cli, sql):
    turns = [{"start_time": at, "end_time": at + 1800, "text": "Hello."} for at in (0, 2000)]
    (tmp_path / "turns.json").write_text(json.dumps(turns))
    own = [
        f"--set={stage}.backend=sa_pipeline_tests.models.test_own_adapters:Everything"
        for stage in ("embedding", "emotion", "events", "labeling")
    ]
    talk = fakes.write_tone(tmp_path / "talk.wav", seconds=4)
    cli("annotate", talk, "--timeline", tmp_path / "turns.json", *fakes.FLAGS, *own)
    assert sql(
        "select distinct speaker_id, classes.emotion, confidence.emotion as sure,"
        " classes.paralinguistic[1] as sound from annotations"
    ) == [{"speaker_id": "spk_01", "emotion": "sad", "sure": 0.7, "sound": "laugh"}]


def test_the_table_has_every_backend():
    table = PAGE.partition("## Backends")[2].partition("\n## ")[0]
    listed, stage = set(), None
    for new_stage, backend in re.findall(r"^\| (?:`(\w+)` )?\| \**`(\w+)`", table, re.MULTILINE):
        stage = new_stage or stage
        listed.add((stage, backend))
    assert listed >= {(stage, name) for stage in SECTIONS for name in SECTIONS[stage].backends}
