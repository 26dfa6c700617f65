"""The syllables of English words, from their spelling."""

import re

from sa_pipeline.languages.text import unaccented

_WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)?")
_VOWEL_GROUP = re.compile(r"(?:[aeiou]|y(?![aeiou])|(?<=[^aeiou])y)+")
_SILENT_E = re.compile(
    r"[aeiouy].*(?:(?:[^aeiouyl]|(?<=[aeiouylr])l|[gq]u)e(?:ly|ment|ments|ful|fully|less|ness)?"
    r"|(?:[^aeiouytdlr]|(?<=[aeiouylrw])[lr]|[gq]u)ed"
    r"|(?:[^aeiouysxzcghl]|(?<=[aeiouylr])l|th|[gq]u)es)$"
    r"|^(?:some|there|where|home|life|fire|fore|safe|care|else)[^aeiouyrdsn]|^every|^eye|^busine"
    r"|^ninet"
)
_SECOND_VOWEL = re.compile(
    r"[^ctsg]ia|[cts]iat|[^ctsgxhnl]io|iu|[^gq]ua|[^gq]ue[ln]|[aeiouy]ings?$|^i?dea(?=s?$)|^area"
    r"|[^pg]eo|oe[mt]|[^r]ie(?:t|nc|nt)|..[^aeiou]ie(?:r|st)$|creat(?!u)|(?:s|th)ms?$|[^aeiou]n't$"
)


def count(text: str) -> int:
    return sum(map(_syllables, _WORD.findall(unaccented(text))))


def _syllables(word: str) -> int:
    is_spelled = word.isupper() and len(word) <= 3 and "'" not in word
    if is_spelled:
        return len(word) + 2 * word.count("W")
    word = word.lower()
    stem = word.partition("'")[0]
    groups = len(_VOWEL_GROUP.findall(stem)) - bool(_SILENT_E.search(stem))
    return max(1, groups + len(_SECOND_VOWEL.findall(word)))
