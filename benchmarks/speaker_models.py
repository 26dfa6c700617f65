"""The models that the speaker benchmarks run, on one thread."""

from argparse import ArgumentParser
from collections.abc import Callable
from functools import cache

from sa_pipeline.config.profile import StageSettings
from sa_pipeline.models import onnx_embedder, segmentation, voice_encoder
from sa_pipeline.models.protocols import Segmenter, SpeakerEmbedder
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.stages import SECTIONS


def add_embedding_option(parser: ArgumentParser) -> None:
    parser.add_argument("--embedding", metavar="FILE", help="an ONNX model to use for GE2E")


def load_embedder(embedding: str | None) -> SpeakerEmbedder:
    if embedding is None:
        return voice_encoder.load(StageSettings(backend="ge2e"), Runtime("cpu"))
    return onnx_embedder.load(StageSettings(backend="onnx", model=embedding), Runtime("cpu"))


def speaker_models(
    embedding: str | None,
) -> tuple[Callable[[], SpeakerEmbedder], Callable[[], Segmenter]]:
    """As a `Source` takes them."""
    name = SECTIONS["segmentation"].backends["pyannote"].default_model
    settings = StageSettings(backend="pyannote", model=name)
    return (
        cache(lambda: load_embedder(embedding)),
        cache(lambda: segmentation.load(settings, Runtime("cpu"))),
    )
