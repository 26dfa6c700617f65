"""Reads classes from free prose, in either language."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import get_args

from sa_pipeline.config.wording import FieldReading, Wording, load_wording
from sa_pipeline.schema.fields import COARSE_CLASSES, FIELDS, LabelLanguage


def classes_named(field: str, text: str) -> tuple[str, ...]:
    """The classes of one of the `PROSE_FIELDS` that prose in either language names."""
    named = _prose_reader(field).read(text)
    holds = COARSE_CLASSES.get(field, {})
    # "An adult in her twenties" names one band.
    return tuple(name for name in named if set(holds.get(name, ())).isdisjoint(named))


def _normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return re.sub(r"[\s_\-‐–]+", " ", text)


def _any_phrase(phrases: Iterable[str]) -> str:
    """A pattern for the longest phrase that fits, as whole words where it is English."""
    return "|".join(
        rf"(?<![a-z0-9]){re.escape(phrase)}(?![a-z0-9])"
        if re.match("[a-z0-9]", phrase)
        else re.escape(phrase)
        for phrase in sorted(phrases, key=len, reverse=True)
    )


class _ProseReader:
    def __init__(self, field: str, wordings: Sequence[Wording]) -> None:
        def phrases(groups: Iterable[Iterable[str]]) -> set[str]:
            return {_normalise(phrase) for group in groups for phrase in group}

        rules: list[FieldReading] = [getattr(each.reading, field) for each in wordings]
        self._aliases: Mapping[str, set[str]] = {
            name: phrases(
                (name, words.label, *words.aliases)
                for words in (each.classes[field][name] for each in wordings)
            )
            for name in FIELDS[field].classes
        }
        self._breaks = phrases(each.reading.clause_breaks for each in wordings) | set(
            ",.;:!?、。()"
        )
        self._cancels = phrases(each.reading.negations for each in wordings)
        self._cancels |= phrases(rule.not_after for rule in rules)
        known = phrases([*self._aliases.values(), *(rule.ignored for rule in rules)])
        self._phrase = re.compile(_any_phrase(known | self._breaks | self._cancels))
        others = _any_phrase(phrases(rule.not_before for rule in rules))
        self._other_subject = re.compile(f" ?(?:{others or '(?!)'})")

    def read(self, text: str) -> tuple[str, ...]:
        text = _normalise(text)
        named: list[str] = []
        is_cancelled = False
        for match in self._phrase.finditer(text):
            if match[0] in self._breaks or match[0] in self._cancels:
                is_cancelled = match[0] in self._cancels
            elif not is_cancelled and not self._other_subject.match(text, match.end()):
                named += [name for name, aliases in self._aliases.items() if match[0] in aliases]
        return tuple(dict.fromkeys(named))


@cache
def _prose_reader(field: str) -> _ProseReader:
    return _ProseReader(field, [load_wording(language) for language in get_args(LabelLanguage)])
