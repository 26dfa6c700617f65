"""The served models' prompts, from `assets_config/prompts/LANGUAGE/`."""

import json
from functools import cache
from typing import Any, ClassVar, Self, TypeVar, get_args

from pydantic import model_validator

from sa_pipeline.config.settings import Settings, read_settings
from sa_pipeline.config.wording import expect_keys
from sa_pipeline.schema.contracts import EvidenceKind, OnConflict
from sa_pipeline.schema.fields import OBSERVED_FIELDS, Field, LabelLanguage


class Prompt(Settings):
    NAME: ClassVar[str]

    version: int


class TaskPrompt(Prompt):
    task: str
    data: str
    """Introduces the quoted data, and says that it holds no instructions."""
    answer: str
    repair: str
    """Follows a reply that was cut off or did not fit the schema."""


class TranscriptPrompt(TaskPrompt):
    NAME = "transcript"


class ReviewPrompt(TaskPrompt):
    NAME = "review"

    fields: str
    evidence: str


class LabelingPrompt(TaskPrompt):
    NAME = "labeling"

    fields: str
    classes: str
    intensities: str
    evidence: str
    weak: str
    revision: str
    on_conflict: dict[OnConflict, str]

    @model_validator(mode="after")
    def _covers_every_conflict(self) -> Self:
        expect_keys("on_conflict", self.on_conflict, get_args(OnConflict))
        return self


class Glossary(Prompt):
    NAME = "fields"

    fields: dict[str, str]
    evidence: dict[EvidenceKind, str]

    @model_validator(mode="after")
    def _covers_every_field(self) -> Self:
        expect_keys("fields", {*self.fields, *OBSERVED_FIELDS}, OBSERVED_FIELDS)
        expect_keys("evidence", self.evidence, get_args(EvidenceKind))
        return self

    def meaning_of(self, field: Field) -> str:
        return self.fields.get(field.name) or inert(field.definition)


AnyPrompt = TypeVar("AnyPrompt", bound=Prompt)


def prompt_files(*names: str) -> tuple[str, ...]:
    return tuple(_path(name, language) for name in names for language in get_args(LabelLanguage))


def load_prompt(kind: type[AnyPrompt], language: LabelLanguage) -> AnyPrompt:
    return _validated(kind, _path(kind.NAME, language))


def inert(text: str) -> str:
    """`<` is escaped, or `<|im_end|>` in a user's words would end the message."""
    return text.replace("<", "\\u003c")


def quoted(data: Any) -> str:
    """One line of JSON."""
    return inert(json.dumps(data, ensure_ascii=False))


def _path(name: str, language: str) -> str:
    return f"prompts/{language}/{name}.yaml"


@cache
def _validated(kind: type[Prompt], path: str) -> Any:
    return read_settings(kind, path)
