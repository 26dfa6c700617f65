"""The words of the style prompts, from `assets_config/style_prompts.yaml`."""

from functools import cache
from typing import Annotated, Literal, Self

from pydantic import NonNegativeInt, model_validator

from sa_pipeline.config.settings import Settings, read_settings
from sa_pipeline.config.wording import WORDED_FIELDS, expect_keys, slots
from sa_pipeline.schema.fields import OBSERVED_FIELDS, Intensity, LabelLanguage
from sa_pipeline.schema.traits import TRAITS

WORDING_FILE = "style_prompts.yaml"
PROMPT_FIELDS = (*OBSERVED_FIELDS, *TRAITS)
NONE = "none"
"""Stands for the empty list among a list field's classes."""

SUBJECT_FIELDS = ("gender", "age", "accent")
"""These have slots of their own, where a prompt says who speaks."""

_SPEAKER_SLOTS = (*SUBJECT_FIELDS, "person", "someone", "they", "their")

Kind = Literal["manner", "clause", "tag"]
Phrase = Annotated[str, slots("word", "title", "they", "their")]
ClassLists = dict[str, tuple[str, ...]]


class Sentence(Settings):
    say: Annotated[str, slots("lead", "parts", *_SPEAKER_SLOTS)]
    kind: Kind = "clause"
    parts: NonNegativeInt = 0
    join: Literal["clauses", "list"] = "clauses"
    repeats: bool = False

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if self.repeats and not self.parts:
            raise ValueError("a sentence that repeats needs parts")
        return self


class PromptWords(Settings):
    intensities: dict[Intensity, tuple[Annotated[str, slots("word")], ...]]
    words: dict[str, ClassLists]
    phrases: dict[str, dict[Kind, Phrase]]
    other_phrases: dict[Kind, Phrase]
    forms: tuple[tuple[Sentence, ...], ...]

    def phrase(self, name: str, its_class: str, kind: Kind) -> str:
        kinds = self.phrases.get(f"{name}.{its_class}") or self.phrases.get(
            name, self.other_phrases
        )
        return kinds.get(kind) or kinds["clause"]


class PromptWording(Settings):
    order: tuple[str, ...]
    striking: ClassLists
    slight: ClassLists
    ordinary: ClassLists
    always: ClassLists
    en: PromptWords
    zh: PromptWords

    @model_validator(mode="after")
    def _covers_every_field(self) -> Self:
        worded = (*WORDED_FIELDS, *TRAITS)
        expect_keys("order", (*self.order, *SUBJECT_FIELDS), worded)
        for language, each in (("en", self.en), ("zh", self.zh)):
            expect_keys(f"{language}.words", each.words, worded)
            expect_keys(
                f"{language}.phrases", [n for n in each.phrases if "." not in n], self.order
            )
        for name in worded:
            expect_keys(f"zh.words.{name}", self.zh.words[name], self.en.words[name])
        return self

    def of(self, language: LabelLanguage) -> PromptWords:
        return self.zh if language == "zh" else self.en


@cache
def prompt_wording() -> PromptWording:
    return read_settings(PromptWording, WORDING_FILE)
