"""The things that a text speaks of, and those that a recording keeps coming back to."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from sa_pipeline.config.inference_wording import noun_cues
from sa_pipeline.languages.text import has_han

MIN_SEGMENTS = 3
MIN_SHARE_OF_SEGMENTS = 0.04
MAX_PHRASE_WORDS = 2

_CLAUSE_BREAK = re.compile(r"[,.;:?!]")
_NOUN_SHAPE = re.compile(r"[a-z-]{3,}(?<![^e]ed)(?<!ly)(?<!est)")


def recurring_keywords(texts: Sequence[str], limit: int) -> tuple[str, ...]:
    found = [
        (set(noun_phrases(text)), re.findall("[a-z]+", text)) for text in map(str.lower, texts)
    ]
    # A word that one text shows to be a noun counts in the others too.
    known = {noun for nouns, _ in found for noun in nouns}
    segments_with = Counter(n for nouns, words in found for n in nouns | known.intersection(words))
    needed = max(MIN_SEGMENTS, MIN_SHARE_OF_SEGMENTS * len(texts))
    ranked = sorted(segments_with.items(), key=lambda item: (-item[1], item[0]))
    return tuple(word for word, count in ranked[:limit] if count >= needed)


def noun_phrases(text: str) -> list[str]:
    """Those that can be told with some certainty, as the text writes them."""
    if has_han(text):
        return _chinese_nouns(text)
    return [each for part in _CLAUSE_BREAK.split(text) for each in _english_phrases(part.split())]


def _english_phrases(words: Sequence[str]) -> Iterator[str]:
    cues = noun_cues()
    closers = cues.closers | cues.auxiliaries | cues.openers
    for at, word in enumerate(words):
        if word.lower() not in cues.openers:
            continue
        phrase = list(takewhile(lambda each: each.lower() not in closers, words[at + 1 :]))
        if not 1 <= len(phrase) <= MAX_PHRASE_WORDS:
            continue
        head, following = phrase[-1].lower(), words[at + 1 + len(phrase) :]
        may_end_in_verb = len(phrase) > 1 and at == 0 and following
        if may_end_in_verb and following[0].lower() not in cues.auxiliaries:
            continue
        if _NOUN_SHAPE.fullmatch(head) and head not in cues.empty:
            yield " ".join(phrase)


def _chinese_nouns(text: str) -> list[str]:
    import rjieba

    cues = noun_cues()
    # Without the HMM, which makes nouns of a recogniser's mistakes.
    nouns = (word for word, tag in rjieba.tag(text, False) if tag in cues.chinese_tags)
    return [word for word in nouns if len(word) > 1 and word not in cues.empty]
