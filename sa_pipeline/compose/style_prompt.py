"""Style prompts: how a segment sounds, in words for a trainer.

They are made of class names and `assets_config/style_prompts.yaml`. No text of the segment's own,
be it a transcript, a name or a label's prose, can reach one.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, ValidationError

from sa_pipeline.config.files import read_config
from sa_pipeline.config.settings import Settings
from sa_pipeline.config.templates import check_template, fill
from sa_pipeline.config.wording import UNKNOWN, Wording, emotion_words, load_wording
from sa_pipeline.errors import UsageError
from sa_pipeline.schema.annotations import Annotation
from sa_pipeline.schema.fields import EMOTIONS, OBSERVED_FIELDS, Intensity, LabelLanguage

WORDING_FILE = "style_prompts.yaml"
FEWEST_IN_A_SUBSET = 2

_SLOTS = (*OBSERVED_FIELDS, "quiet", "person", "someone", "they", "their", "parts")
_ARTICLE_BEFORE_A_VOWEL = re.compile(r"\ba (?=[aeiou])")

Template = Annotated[str, AfterValidator(lambda template: check_template(template, _SLOTS))]


class _Sentence(Settings):
    parts: tuple[Template, ...]
    say: Template = "{parts}"
    alone: Template = ""
    join: Literal["words", "clauses", "list"] = "clauses"


class _PromptWording(Settings):
    intensities: dict[Intensity, tuple[Template, ...]]
    quiet: tuple[str, ...]
    words: dict[str, dict[str, tuple[str, ...]]]
    forms: tuple[tuple[_Sentence, ...], ...]


@dataclass(frozen=True, slots=True)
class Style:
    """All that a prompt may know of a segment."""

    classes: Mapping[str, tuple[str, ...]]
    intensity: Intensity | None = None

    @classmethod
    def of(cls, annotation: Annotation) -> "Style":
        classes = {
            field: (found,) if isinstance(found, str) else found
            for field, found in annotation.classes.items()
            if found is not None and field not in annotation.disputed_fields
        }
        return cls(classes, _intensities().get(annotation.emotion or ""))


def style_prompts(style: Style, language: LabelLanguage, count: int, seed: str) -> list[str]:
    """The first says all that is known, and each other a part. None if nothing is known."""
    prompts, wording = _load(language), load_wording(language)
    fields = [field for field in OBSERVED_FIELDS if _has_words(style, field, prompts)]
    chance = Random(f"{seed} {language}")
    forms = chance.sample(prompts.forms, len(prompts.forms))
    found = []
    for index in range(count if fields else 0):
        fewest = min(FEWEST_IN_A_SUBSET, len(fields))
        size = chance.randint(fewest, max(fewest, len(fields) - 1)) if index else len(fields)
        slots = _slots(style, chance.sample(fields, size), prompts, wording, chance)
        text = wording.sentences(_say(each, slots, wording) for each in forms[index % len(forms)])
        found.append(text)
    return found


def _has_words(style: Style, field: str, prompts: _PromptWording) -> bool:
    if field == "background_sound" and style.classes.get(field) == ():
        return True
    return any(name in prompts.words.get(field, ()) for name in style.classes.get(field, ()))


def _slots(
    style: Style, fields: Collection[str], prompts: _PromptWording, wording: Wording, chance: Random
) -> dict[str, str]:
    slots = {}
    for field in fields:
        words = prompts.words[field]
        names = [name for name in dict.fromkeys(style.classes[field]) if name in words]
        slots[field] = wording.listed([chance.choice(words[name]) for name in names])
    if slots.get("background_sound") == "":
        slots["quiet"] = chance.choice(prompts.quiet)
    if "emotion" in slots and style.intensity in prompts.intensities:
        graded = chance.choice(prompts.intensities[style.intensity])
        slots["emotion"] = fill(graded, emotion=slots["emotion"])
    gender, age = (style.classes[f][0] if f in fields else UNKNOWN for f in ("gender", "age"))
    slots["someone"] = wording.speaker.people[gender][age]
    slots["person"] = "" if gender == age == UNKNOWN else slots["someone"]
    return slots | {"they": wording.speaker.they[gender], "their": wording.speaker.their[gender]}


def _say(sentence: _Sentence, slots: Mapping[str, str], wording: Wording) -> str:
    if parts := [text for part in sentence.parts if (text := _if_known(part, slots))]:
        text = fill(sentence.say, parts=_joined(parts, sentence, wording), **slots)
    else:
        text = _if_known(sentence.alone, slots)
    return _ARTICLE_BEFORE_A_VOWEL.sub("an ", text)


def _if_known(template: str, slots: Mapping[str, str]) -> str:
    return fill(template if "[" in template else f"[{template}]", **slots)


def _joined(parts: Sequence[str], sentence: _Sentence, wording: Wording) -> str:
    if sentence.join == "list":
        return wording.listed(parts)
    marks = wording.punctuation
    return (marks.space if sentence.join == "words" else marks.clause).join(parts)


@cache
def _intensities() -> dict[str, Intensity]:
    """The record holds an emotion's intensity only in its words."""
    return {
        emotion_words(emotion, intensity, language): intensity
        for emotion in EMOTIONS
        for intensity in get_args(Intensity)
        for language in get_args(LabelLanguage)
        if emotion != "neutral"
    }


@cache
def _load(language: LabelLanguage) -> _PromptWording:
    try:
        return _PromptWording.model_validate(read_config(WORDING_FILE)[language])
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))} {e['msg']}" for e in error.errors())
        raise UsageError(f"assets_config/{WORDING_FILE}: {'; '.join(faults)}") from error
