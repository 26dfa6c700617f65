"""The words of `contextual_inference`."""

from functools import cache
from typing import Annotated

from sa_pipeline.config.settings import Settings
from sa_pipeline.config.wording import Plain, read_words, slots
from sa_pipeline.schema.fields import LabelLanguage

INFERENCE_FILES = ("wording/inference_zh.yaml", "wording/inference_en.yaml")
"""All that the inference reads, so that an edit makes the annotations stale."""

AboutOther = Annotated[str, slots("other")]


class InferenceWords(Settings):
    sentence: Annotated[
        str, slots("recording", "speaker", "move", "act", "theme", "emotion", "sequel")
    ]
    recording: Annotated[str, slots("kind", "topic")]
    monologue: Plain
    dialogue: Plain
    discussion: Plain
    given_kind: Annotated[str, slots("kind")]
    main_speaker: Annotated[str, slots("speaker")]
    speaks: Plain
    speaks_briefly: Plain
    asks: Plain
    is_whole: Plain
    opens: Plain
    continues: Plain
    finishes_sentence: Plain
    resumes: Plain
    follows_own_question: Plain
    replies: Annotated[str, slots("other", "question")]
    takes_over: AboutOther
    interjects: AboutOther
    overlaps: AboutOther
    breaks_silence: AboutOther
    and_asks: Plain
    theme: Annotated[str, slots("keywords")]
    closes: Plain
    keeps_turn: Plain
    yields: AboutOther
    is_answered: AboutOther
    is_overlapped: AboutOther


@cache
def inference_words(language: LabelLanguage) -> InferenceWords:
    return read_words(InferenceWords, f"wording/inference_{language}.yaml")
