"""The words of `contextual_inference`."""

from functools import cache
from typing import Annotated, Literal, get_args

from pydantic import Field

from sa_pipeline.config.settings import Settings
from sa_pipeline.config.wording import Plain, read_words, slots
from sa_pipeline.schema.fields import LabelLanguage

ACTS_FILE = "speech_acts.yaml"
NOUNS_FILE = "nouns.yaml"
INFERENCE_FILES = ("wording/inference_zh.yaml", "wording/inference_en.yaml", ACTS_FILE, NOUNS_FILE)
"""All that the inference reads, so that an edit makes the annotations stale."""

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
    return read_words(InferenceWords, f"wording/inference_{language}.yaml")
