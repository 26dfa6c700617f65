"""The words of `contextual_inference`, and where the cues lie by which it reads a text."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field

from sa_pipeline.config.files import shipped_path
from sa_pipeline.config.settings import Settings, read_settings
from sa_pipeline.config.wording import Plain, slots
from sa_pipeline.schema.fields import LabelLanguage

INFERENCE_FILES = tuple(f"wording/inference_{each}.yaml" for each in get_args(LabelLanguage))

ToldAct = Literal[
    "asks", "asks_again", "checks", "requests", "wants", "thanks", "apologises", "greets",
    "welcomes", "introduces", "agrees", "disagrees", "declines", "acknowledges", "parts",
]  # fmt: skip
Act = ToldAct | Literal["asks_openly", "says_yes_or_no", "stalls", "nothing"]
"""The others show whether a question is answered, or only hide words from later cues."""

AboutSubject = Annotated[str, slots("subject")]
AboutTurn = Annotated[str, slots("turn")]


class InferenceWords(Settings):
    sentence: Annotated[str, slots("recording", "speaker", "doing", "subject")]
    recording: Annotated[str, slots("kind", "topic")]
    and_lastly: str
    acts: Annotated[dict[ToldAct, AboutSubject], Field(min_length=len(get_args(ToldAct)))]
    question: Annotated[str, slots("other", "quotation")]
    request: Annotated[str, slots("other")]
    answers: AboutTurn
    responds: AboutTurn
    continues: Plain
    follows: AboutTurn
    speaks: AboutSubject


@cache
def inference_words(language: LabelLanguage) -> InferenceWords:
    return read_settings(InferenceWords, f"wording/inference_{language}.yaml")


@cache
def speech_act_files() -> dict[str, Path]:
    """By spoken language: the one in its package."""
    return {path.parent.name: path for path in shipped_path("languages").glob("*/speech_acts.yaml")}
