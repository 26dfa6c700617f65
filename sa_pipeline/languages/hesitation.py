"""Counts the fillers, repeats and false starts in a verbatim text.

Only forms with no fluent reading count: not "very very", "uh-huh", 谢谢 or an opening 嗯.
"""

import re

from sa_pipeline.languages.text import CHINESE_LANGUAGES, HAN

_LETTER = "[a-z']"
_START, _END = rf"(?<!{_LETTER})(?<!-)", rf"(?!{_LETTER})"
_BREAK = r"[\s,，、]"
_NEVER_LAST = "i|i'm|i've|i'll|we|we're|they|they're|he|she|the|a|an|and|but|my|your|if|it's"
"""English words that end no clause, so that they cannot stand twice in fluent speech."""
_FILLER = rf"{_START}(?:u+h+m*|u+m+|e+rm|(?-i:[Ee]r)){_END}(?!-[a-z]| (?:huh|hum|oh)\b)"
_CUT = r"(?:-+\s|—+|…+|\.\.\.)\s*"

_MARKS = re.compile(
    "|".join(
        (
            _FILLER,
            "呃+(?!逆)",
            rf"(?<=[{HAN}a-z]){_BREAK}+额{_BREAK}+(?=\w)",
            rf"(?<=[{HAN}a-z])(?<![嗯啊哦]){_BREAK}*嗯{_BREAK}*(?![嗯哼啊哦好对是行])(?=\w)",
            rf"{_START}(?P<word>{_NEVER_LAST})(?:{_BREAK}+(?P=word))+ (?=\w)",
            rf"{_START}(?P<phrase>(?:{_NEVER_LAST}|it|that|can|do|in|to|of)(?: {_LETTER}+){{1,2}})"
            rf"(?:{_BREAK}+(?P=phrase))+ (?!(?:and|but|so)\b)(?=\w)",
            rf"(?P<link>就是|那个|一些|然后|因为|所以|但是|如果|可能)(?:{_BREAK}*(?P=link))+",
            # Later in a clause, the first may be an object: 给我，我来.
            rf"(?<!\w)(?P<head>[我你他她]们?|[这那]个?)(?:{_BREAK}*(?P=head))+(?=\w)",
            r"(?P<thrice>[我你他她这那])(?P=thrice){2,}",
            rf"(?<![a-z])(?P<stub>[a-z]{{1,4}}|[{HAN}]{{1,4}}){_CUT}(?P=stub)\w",
            rf"{_START}(?P<onset>[b-df-hj-np-tv-z]{{2,3}})-(?P=onset)[a-z]",
            r"(?<=[a-z])- (?!(?:and|or|to)\b)(?=\w)",
        )
    ),
    re.IGNORECASE,
)


def count_hesitations(text: str, language: str | None) -> int | None:
    """None for a language whose fillers are not known."""
    if language != "en" and language not in CHINESE_LANGUAGES:
        return None
    return sum(1 for _ in _MARKS.finditer(text.replace("’", "'")))
