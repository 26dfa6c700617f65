import json
import shutil

import numpy as np
import pytest
import soundfile
import torch
from safetensors.torch import load_file, save_file

from sa_pipeline.audio.clips import Audio
from sa_pipeline.errors import ModelError, UsageError
from sa_pipeline.models import demucs
from sa_pipeline.stages.enhanced_audio.enhancement import enhance
from sa_pipeline_tests.models.in_process import (  # noqa: F401
    COMMIT,
    CPU,
    as_hub_model,
    noise,
    own_cache,
    settings,
)

htdemucs = pytest.importorskip("demucs.htdemucs", reason='needs pip install ".[demucs]"')
pytestmark = pytest.mark.usefixtures("own_cache")

RATE = 44_100
SHAPE = {"sources": ["drums", "vocals", "other"], "channels": 8, "t_layers": 1, "segment": 1}
METADATA = {"klass": "demucs.htdemucs.HTDemucs", "args": "[]", "kwargs": json.dumps(SHAPE)}


def load(model, **options):
    return demucs.load(settings("demucs", model, **options), CPU)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demucs")
    torch.manual_seed(0)
    weights = {key: value.half() for key, value in htdemucs.HTDemucs(**SHAPE).state_dict().items()}
    save_file(weights, folder / "abc123.safetensors", METADATA)
    (folder / "htdemucs.yaml").write_text("models: ['abc123']")
    return folder


def test_the_voice_is_the_one_that_demucs_own_api_separates(folder, as_hub_model):  # noqa: F811
    from demucs.api import Separator

    as_hub_model(folder, demucs.DEFAULT_MODEL)
    samples = noise(1.5, RATE)
    samples -= samples.mean()
    separator = Separator("hf://htdemucs", device="cpu", shifts=0)
    _, stems = separator.separate_tensor(torch.tensor(samples).repeat(2, 1))
    voice = load(None).enhance(samples, RATE)
    assert np.abs(voice - stems["vocals"].mean(dim=0).numpy()).max() < 1e-5
    assert np.abs(voice - stems["other"].mean(dim=0).numpy()).max() > 1e-3
    assert demucs.revisions(settings("demucs")) == {demucs.DEFAULT_MODEL: COMMIT}


def test_the_result_repeats_and_follows_the_level(folder):
    separator, samples = load(folder), noise(0.5, RATE)
    voice = separator.enhance(samples, RATE)
    assert np.array_equal(voice, separator.enhance(samples, RATE))
    assert np.abs(separator.enhance(samples / 4, RATE) - voice / 4).max() < 1e-5
    assert not separator.enhance(samples * 0, RATE).any()


@pytest.mark.parametrize("frames", [1, 160, 16_000])
def test_a_recording_of_any_length_is_enhanced_at_the_models_rate(folder, tmp_path, frames):
    soundfile.write(tmp_path / "in.wav", noise(1)[:frames], 16_000)
    enhance(Audio.open(tmp_path / "in.wav"), load(folder), tmp_path / "out.flac")
    enhanced = Audio.open(tmp_path / "out.flac")
    assert enhanced.sample_rate == RATE
    assert enhanced.frames == pytest.approx(frames * RATE / 16_000, abs=1)


@pytest.mark.parametrize("name", ["htdemucs", "htdemucs_ft", "hdemucs_mmi", "mdx_extra"])
def test_each_of_the_makers_repositories_is_found(tmp_path, as_hub_model, name):  # noqa: F811
    from demucs.hf import hf_repo_name

    (tmp_path / "files").mkdir()
    (tmp_path / "files" / f"{name}.yaml").touch()
    model = as_hub_model(tmp_path / "files", f"adefossez/{hf_repo_name(name)}")
    assert demucs.revisions(settings("demucs", model)) == {model: COMMIT}


def test_a_missing_stem_lists_the_others(folder):
    with pytest.raises(UsageError, match="one of drums, vocals, other"):
        load(folder, stem="speech")


@pytest.mark.parametrize(
    ("metadata", "message"),
    [({"klass": "builtins.dict"}, "is refused"), ({"structure": "{}"}, "is quantised")],
)
def test_a_file_that_names_other_code_is_refused(folder, tmp_path, metadata, message):
    path = shutil.copytree(folder, tmp_path / "copy") / "abc123.safetensors"
    save_file(load_file(folder / path.name), path, METADATA | metadata)
    with pytest.raises(ModelError, match=message):
        load(path.parent)


def test_what_is_no_demucs_model_is_explained(tmp_path):
    with pytest.raises(ModelError, match=r"one \.yaml file"):
        load(tmp_path)
    with pytest.raises(ModelError, match="a hub id such as adefossez/HTDemucs"):
        load("htdemucs")
