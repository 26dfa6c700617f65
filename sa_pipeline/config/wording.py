"""The words of the labels, from `assets_config/wording/`."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Annotated, Self, TypeVar, get_args

from pydantic import AfterValidator, ValidationError, model_validator

from sa_pipeline.config.files import read_config
from sa_pipeline.config.settings import Settings
from sa_pipeline.config.templates import check_template, fill
from sa_pipeline.errors import UsageError
from sa_pipeline.schema.fields import (
    FIELDS,
    OBSERVED_FIELDS,
    VOCAL_EVENTS,
    Intensity,
    LabelLanguage,
)
from sa_pipeline.schema.traits import TRAITS

UNKNOWN = "unknown"
"""The key of the words for a speaker whose gender or age is null."""


def slots(*names: str) -> AfterValidator:
    return AfterValidator(lambda template: check_template(template, names))


Plain = Annotated[str, slots()]
AboutEmotion = Annotated[str, slots("emotion")]


class Punctuation(Settings):
    clause: str
    item: str
    last_item: str
    last_clause: str
    stop: str
    space: str
    quoted: Annotated[str, slots("text")]


class ClassWords(Settings):
    label: str
    caption: str | None = None
    aliases: tuple[str, ...] = ()


class FieldReading(Settings):
    ignored: tuple[str, ...] = ()
    not_after: tuple[str, ...] = ()
    not_before: tuple[str, ...] = ()


class Reading(Settings):
    clause_breaks: tuple[str, ...]
    negations: tuple[str, ...]
    gender: FieldReading
    age: FieldReading
    pitch: FieldReading
    speed: FieldReading


class Details(Settings):
    ends_rising: Plain
    ends_falling: Plain
    ends_level: Plain
    no_pause: Plain
    one_pause: Plain
    one_long_pause: Plain
    few_pauses: Plain
    few_long_pauses: Plain
    many_pauses: Plain
    steady_volume: Plain
    varied_volume: Plain
    emotion: Annotated[str, slots("emotion", "intensity")]


class SpeakerWords(Settings):
    numbered: Annotated[str, slots("number")]
    name: Annotated[str, slots("number", "age")]
    people: dict[str, dict[str, str]]
    they: dict[str, str]
    their: dict[str, str]


class CaptionWords(Settings):
    opening: Annotated[str, slots("person", "accent", "speed", "texture", "pitch")]
    bare_opening: Annotated[str, slots("person")]
    delivery: Annotated[str, slots("they", "their", "rhythm", "tone")]
    delivery_and_diction: Annotated[str, slots("they", "their", "delivery", "pronunciation")]
    departures: Annotated[str, slots("they", "their", "traits")]
    affect: Annotated[str, slots("they", "their", "emotion", "events")]
    weak_emotion: AboutEmotion
    medium_emotion: AboutEmotion
    strong_emotion: AboutEmotion
    scene: Annotated[str, slots("environment", "background")]
    background: Annotated[str, slots("sounds")]
    quiet_background: Plain
    recording: Annotated[str, slots("traits")]


class Wording(Settings):
    none: str
    punctuation: Punctuation
    classes: dict[str, dict[str, ClassWords]]
    traits: dict[str, dict[str, ClassWords]]
    reading: Reading
    languages: dict[str, str]
    details: Details
    intensities: dict[str, str]
    tags: dict[str, str]
    speaker: SpeakerWords
    caption: CaptionWords

    @model_validator(mode="after")
    def _covers_every_class(self) -> Self:
        genders, ages = ((*FIELDS[name].classes, UNKNOWN) for name in ("gender", "age"))
        expect_keys("classes", self.classes, OBSERVED_FIELDS)
        for name, words in self.classes.items():
            expect_keys(f"classes.{name}", words, FIELDS[name].classes)
        expect_keys("traits", self.traits, TRAITS)
        expect_keys("intensities", self.intensities, get_args(Intensity))
        expect_keys("tags", self.tags, ("pause", *VOCAL_EVENTS))
        for name in ("people", "they", "their"):
            expect_keys(f"speaker.{name}", getattr(self.speaker, name), genders)
        for gender, people in self.speaker.people.items():
            expect_keys(f"speaker.people.{gender}", people, ages)
        return self

    def listed(self, items: Sequence[str]) -> str:
        """`a, b and c`."""
        head = self.punctuation.item.join(items[:-1])
        return self.punctuation.last_item.join(filter(None, [head, *items[-1:]]))

    def clauses(self, items: Sequence[str]) -> str:
        """The same for verbs, which Chinese joins with commas alone."""
        head = self.punctuation.clause.join(items[:-1])
        return self.punctuation.last_clause.join(filter(None, [head, *items[-1:]]))

    def sentences(self, texts: Iterable[str]) -> str:
        marks = self.punctuation
        return marks.space.join(text[0].upper() + text[1:] + marks.stop for text in texts if text)


def expect_keys(place: str, found: Collection[str], expected: Collection[str]) -> None:
    missing, extra = sorted(set(expected) - set(found)), sorted(set(found) - set(expected))
    if missing or extra:
        raise ValueError(f"{place}: missing {missing}, unknown {extra}")


Words = TypeVar("Words", bound=Settings)


def read_words(kind: type[Words], path: str) -> Words:
    try:
        return kind.model_validate(read_config(path))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))} {e['msg']}".strip() for e in error.errors())
        raise UsageError(f"assets_config/{path}: {'; '.join(faults)}") from error


@cache
def load_wording(language: LabelLanguage) -> Wording:
    return read_words(Wording, f"wording/{language}.yaml")


def class_words(field: str, classes: Sequence[str], language: LabelLanguage) -> str:
    """The value of a label that says no more than its classes."""
    wording = load_wording(language)
    labels = [wording.classes[field][name].label for name in classes]
    return wording.listed(labels) or wording.none


def emotion_words(emotion: str, intensity: Intensity | None, language: LabelLanguage) -> str:
    wording = load_wording(language)
    return fill(
        wording.details.emotion,
        emotion=class_words("emotion", [emotion], language),
        intensity=intensity and wording.intensities[intensity],
    )
