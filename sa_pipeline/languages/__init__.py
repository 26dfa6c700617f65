"""A spoken language is a module or package here, named by its code, that declares `LANGUAGE`."""

import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from sa_pipeline.config.wording import load_wording
from sa_pipeline.languages.figures import Figure
from sa_pipeline.languages.text import LATIN
from sa_pipeline.schema.fields import LabelLanguage
from sa_pipeline.schema.speech import Word

ASSUMED = "en"
"""Reads a text of which the language is not known, along with those that it mixes with."""

Pauses = Callable[[Sequence[Word]], Iterable[tuple[int, int]]]
"""For each pause in the speech: how many of these words precede it, and its milliseconds."""


@dataclass(frozen=True)
class Language:
    """What needs a part that a language leaves out stays null, or as the recogniser wrote it."""

    code: str
    script: str = LATIN
    """Its letters, as in a regular expression's brackets. Accents need not be listed."""
    mixes_with: tuple[str, ...] = ()
    """Languages in other scripts, whose words turn up in its sentences."""
    accent: str = "other"
    """Its class in the field `accent`."""
    is_tonal: bool = False

    read_number: Callable[[Figure], str | None] | None = None
    """In words, or None for a number with more than one usual reading."""
    borrows_numbers: bool = False
    """That reader is another language's: good for counting syllables, but not for a text."""
    syllables: Callable[[str], int] | None = None
    """How many the words in its script have."""
    speed_edges: tuple[float, ...] = ()
    """Syllables a second, between the five classes of `speed`."""
    hesitations: tuple[str, ...] = ()
    """Regular expressions for the fillers, repeats and false starts that have no fluent reading."""

    prompts: tuple[str, ...] = ("",)
    """For Whisper, tried in order. It tidies speech up, unless the text before was untidy too."""
    prompts_if_given: tuple[str, ...] = ()
    """In their place, where the user names the language."""
    list_marks: tuple[str, str] = (", ", ". ")
    """Between and after the terms of a vocabulary."""
    respelled: Callable[[str], str] = str
    """Another recogniser's text, in the spelling that is kept."""
    punctuated: Callable[[Sequence[Word], Pauses, bool], Sequence[Word]] | None = None
    """Whisper's words with the marks that it leaves out; told whether the sentence goes on."""
    cut_words: Callable[[str], Iterable[str]] | None = None
    """Words that a clip may be cut between without a mark. They join into the text."""

    nouns: Callable[[str], Iterable[str]] | None = None
    for_scoring: Callable[[str], str] | None = None
    """A lower-case text with every number in words. By default, num2words spells them."""

    @property
    def mixed(self) -> list["Language"]:
        return [self, *map(language_for, self.mixes_with)]

    def name_in(self, label_language: LabelLanguage) -> str | None:
        """The wording's name for it, or else Babel's if it is declared."""
        from babel import Locale

        name = load_wording(label_language).languages.get(self.code)
        if name is None and self.code in declared_languages():
            return Locale(label_language).languages.get(self.code)
        return name

    def of_text(self, text: str) -> "Language":
        """Which of these a text is in. Latin words turn up anywhere, so other scripts lead."""
        found = (each for each in self.mixed if re.search(f"[{each.script}]", text))
        return min(found, key=lambda each: each.script == LATIN, default=self)


@cache
def declared_languages() -> Mapping[str, Language]:
    codes = (module.name for module in pkgutil.iter_modules(__path__) if len(module.name) <= 3)
    return {code: import_module(f"{__name__}.{code}").LANGUAGE for code in codes}


def language_for(code: str | None) -> Language:
    """The plain default for one that is not declared, or not known."""
    return declared_languages().get(code or "") or Language(code or "")
