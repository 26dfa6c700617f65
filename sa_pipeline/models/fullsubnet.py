"""The FullSubNet backend: which checkpoint it runs, and how that one normalises its input."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sa_pipeline.config.profile import StageSettings
from sa_pipeline.config.settings import Settings
from sa_pipeline.errors import ModelError, UsageError
from sa_pipeline.files import file_sha256
from sa_pipeline.models import hub
from sa_pipeline.models.adapter_setup import read_options
from sa_pipeline.models.downloads import download
from sa_pipeline.models.protocols import Enhancer
from sa_pipeline.models.runtime import Runtime

Normalisation = Literal["offline", "cumulative"]


@dataclass(frozen=True)
class Release:
    sha256: str
    normalisation: Normalisation


RELEASE_URL = "https://github.com/Audio-WestlakeU/FullSubNet/releases/download/v0.2/"
DEFAULT_MODEL = "fullsubnet_best_model_58epochs.tar"
RELEASES = {
    DEFAULT_MODEL: Release(
        "482615e9709d2d6c10ee0d24f9844ad2da2dae3c0cf897f014839c365917a2e0", "offline"
    ),
    "cum_fullsubnet_best_model_218epochs.tar": Release(
        "d08d09107eb276b8dc3d2d9fff995f4354a51fa3347125f52f8b9aea7c339f81", "cumulative"
    ),
}


class Options(Settings):
    normalisation: Normalisation | None = None
    """Nothing inside a checkpoint tells which it was trained with."""


def revisions(settings: StageSettings) -> dict[str, str]:
    read_options(Options, "enhancement", settings)
    model = _model(settings)
    return {model: RELEASES[model].sha256 if model in RELEASES else hub.revision_of(model)}


def load(settings: StageSettings, runtime: Runtime) -> Enhancer:
    from sa_pipeline.models.fullsubnet_network import read_checkpoint

    options, model = read_options(Options, "enhancement", settings), _model(settings)
    path = Path(model)
    if model in RELEASES:
        path = download(RELEASE_URL + model, RELEASES[model].sha256, "fullsubnet", "enhancement")
    network = read_checkpoint(path, _normalisation(path, options.normalisation))
    return network.to(runtime.torch_device())


def _model(settings: StageSettings) -> str:
    model = settings.model or DEFAULT_MODEL
    if model not in RELEASES and not Path(model).is_file():
        raise ModelError(
            f"enhancement.model is {model!r}, which is not a file: name a FullSubNet checkpoint "
            f"(a .tar that is not unpacked), or one of the releases {', '.join(RELEASES)}"
        )
    return model


def _normalisation(path: Path, chosen: Normalisation | None) -> Normalisation:
    sha256 = file_sha256(path)
    known = next((each.normalisation for each in RELEASES.values() if each.sha256 == sha256), None)
    if known and chosen and chosen != known:
        raise UsageError(
            f"enhancement.options.normalisation is {chosen!r}, but {path} was trained "
            f"with {known!r}: leave the option out"
        )
    if normalisation := known or chosen:
        return normalisation
    raise UsageError(
        f"{path} is not a released FullSubNet checkpoint, or is damaged. If it is your own, set "
        "enhancement.options.normalisation to what it was trained with: offline or cumulative"
    )
