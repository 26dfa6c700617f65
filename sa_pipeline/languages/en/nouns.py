"""English has no tagger: a noun phrase is a word or two between an opener and a closer or mark."""
# ruff: noqa: SIM905

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

MAX_PHRASE_WORDS = 2

_OPENERS = "the a an my our your their his which".split()
_AUXILIARIES = (
    "is are was were has have had will would can could should may might must do does did".split()
)
"""A phrase that opens its clause must end at one of these, or its last word may be the verb."""
_CLOSERS = """
    of in on at to for from with by about into between as than and or but that which who when
    where because if so i you he she it we they this these those me him her us them there here not
    no be been very too just also now then today tomorrow yesterday again please up out off down
    away back ago over after before uh um like said says went came got made took ran goes comes
""".split()
_NO_SUBJECT = """
    time times day thing things people other others same first last most more least little kind
    sort part whole rest best next good great one ones lot bit few way couple moment second minute
    name end fact question hundred thousand million two three own while point course matter help
""".split()
_NOUN_SHAPE = re.compile(r"[a-z-]{3,}(?<![^e]ed)(?<!ly)(?<!est)")


def nouns(text: str) -> list[str]:
    return [each for clause in re.split("[,.;:?!]", text) for each in _phrases(clause.split())]


def _phrases(words: Sequence[str]) -> Iterator[str]:
    closers = {*_CLOSERS, *_AUXILIARIES, *_OPENERS}
    for at, word in enumerate(words):
        if word.lower() not in _OPENERS:
            continue
        phrase = list(takewhile(lambda each: each.lower() not in closers, words[at + 1 :]))
        if not 1 <= len(phrase) <= MAX_PHRASE_WORDS:
            continue
        head, following = phrase[-1].lower(), words[at + 1 + len(phrase) :]
        may_end_in_verb = len(phrase) > 1 and at == 0 and following
        if may_end_in_verb and following[0].lower() not in _AUXILIARIES:
            continue
        if _NOUN_SHAPE.fullmatch(head) and head not in _NO_SUBJECT:
            yield " ".join(phrase)
