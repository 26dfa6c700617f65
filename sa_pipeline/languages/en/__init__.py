"""English."""

from sa_pipeline.languages import Language
from sa_pipeline.languages.en import nouns, numbers, syllables
from sa_pipeline.languages.text import BREAK, BROKEN_OFF

_LETTER = "[a-z']"
_START, _END = rf"(?<!{_LETTER})(?<!-)", rf"(?!{_LETTER})"
_NEVER_LAST = "i|i'm|i've|i'll|we|we're|they|they're|he|she|the|a|an|and|but|my|your|if|it's"
"""Words that end no clause, so that they cannot stand twice in fluent speech."""
_HESITANT = (
    "Uh, hello. Um, so I, I was, uh, thinking. Uh, what is it? "
    "Uh, the thing is, um, it's, it's fine."
)

LANGUAGE = Language(
    "en",
    mixes_with=("zh",),
    accent="english",
    read_number=numbers.read,
    syllables=syllables.count,
    speed_edges=(2.2, 3.1, 5.2, 6.4),
    hesitations=(  # Not "very very", nor "uh-huh".
        rf"{_START}(?:u+h+m*|u+m+|e+rm|(?-i:[Ee]r)){_END}(?!-[a-z]| (?:huh|hum|oh)\b)",
        rf"{_START}(?P<word>{_NEVER_LAST})(?:{BREAK}+(?P=word))+ (?=\w)",
        rf"{_START}(?P<phrase>(?:{_NEVER_LAST}|it|that|can|do|in|to|of)(?: {_LETTER}+){{1,2}})"
        rf"(?:{BREAK}+(?P=phrase))+ (?!(?:and|but|so)\b)(?=\w)",
        rf"(?<![a-z])(?P<stub>[a-z]{{1,4}}){BROKEN_OFF}(?P=stub)\w",
        rf"{_START}(?P<onset>[b-df-hj-np-tv-z]{{2,3}})-(?P=onset)[a-z]",
        r"(?<=[a-z])- (?!(?:and|or|to)\b)(?=\w)",
    ),
    prompts=(_HESITANT, ""),
    nouns=nouns.nouns,
    for_scoring=numbers.for_scoring,
)
