"""Times any text by the words that were heard in its audio, so that it can be checked like them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, LCSseq

from sa_pipeline.languages.spoken import spoken_text
from sa_pipeline.languages.text import OPENERS, UNSPACED, has_han, sound_of
from sa_pipeline.schema.speech import Word
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.text_check import UNSUPPORTED

_SPACED = rf"(?:(?![{UNSPACED}])[^\W_]|[\u0300-\u036f\u0900-\u0dff])"
_UNIT = rf"{_SPACED}+(?:(?:['’-]|(?<=\d)[.,:](?=\d)){_SPACED}+)*|[{UNSPACED}]"
_LEAD = rf"\s*[{re.escape(OPENERS)}]*|\s+\""
CHANCE_LETTERS = 4
"""A lone match of this length says nothing: unrelated texts share their little words."""
MISHEARD_LETTERS = 16
"""A recogniser gets this many letters in a row wrong, about five syllables, of a right text."""
SOUNDS_ALIKE = 0.55
SURE_WORDS = 0.85
LONGEST_LETTER_MS = 130
SYLLABLE_LETTERS = 3


class _Sound(NamedTuple):
    """A syllable of Chinese, or a word of a spaced script, in Latin letters."""

    letters: str
    word: int
    span: Span = Span(0, 0)
    probability: float | None = None
    is_syllable: bool = False

    @property
    def length(self) -> int:
        """In letters. A Chinese syllable takes as long however it is spelt."""
        return SYLLABLE_LETTERS if self.is_syllable else max(SYLLABLE_LETTERS, len(self.letters))


def split_words(text: str) -> list[str]:
    """Pieces that join into the text, each with the space before it and the marks after it."""
    units = list(re.finditer(_UNIT, text))
    cuts = [
        min(at for at in range(left.end(), right.start() + 1) if _leads(text[at : right.start()]))
        for left, right in pairwise(units)
    ]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])] if units else []


def fitted(
    text: str,
    heard: Sequence[Word],
    speech: Sequence[Span],
    language: str | None,
    is_trusted: bool = False,
) -> tuple[Word, ...]:
    """The text's words with times. Those that the audio contradicts have the probability 0.

    A trusted text, such as a person's correction, is contradicted only by words heard for sure.
    """
    spellings = split_words(text)
    wanted = [
        _Sound(letters, index, is_syllable=has_han(spelling))
        for index, spelling in enumerate(spellings)
        for letters in _sounds(spelling, language)
    ]
    found = list(_heard_sounds(heard, language))
    edges = [*speech, *(sound.span for sound in found)] or [Span(0, 0)]
    first, last = min(span.start for span in edges), max(span.end for span in edges)

    def room(start: int, stop: int) -> Span:
        """Between the heard sounds on either side of these."""
        opens = found[start - 1].span.end if start else first
        return Span(opens, max(opens, found[stop].span.start if stop < len(found) else last))

    def unheard_ms(index: int) -> int:
        return sum(map(room(index, index).shared_with, speech))

    timed: list[_Sound] = []
    for is_match, own, theirs in _blocks(wanted, found, unheard_ms):
        block, against = wanted[own], found[theirs]
        if is_match:
            timed += [a._replace(span=b.span) for a, b in zip(block, against, strict=True)]
        elif block:
            is_wrong = _contradicts(against, block, len(block) == len(wanted), is_trusted)
            spread = _spread(block, room(theirs.start, theirs.stop), speech)
            timed += [
                each._replace(probability=UNSUPPORTED if is_wrong else None) for each in spread
            ]
    return _words(spellings, timed, first)


def best_line(text: str, heard: Sequence[Word]) -> str:
    """Of a subtitle in two languages, the line that was said. Lines that were all said stay."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) < 2:
        return text
    said = sound_of("".join(word.text for word in heard))
    return max([text, *lines], key=lambda line: Indel.normalized_similarity(sound_of(line), said))


def _leads(between: str) -> bool:
    return re.fullmatch(_LEAD, between) is not None


def _sounds(spelling: str, language: str | None) -> list[str]:
    if any(map(str.isdecimal, spelling)):
        digits = re.sub(
            r"\d", lambda digit: f" {spoken_text(digit[0], language) or digit[0]} ", spelling
        )
        spelling = spoken_text(spelling, language) or digits
    units = re.findall(_UNIT, spelling.replace("-", " "))
    return [letters for unit in units if (letters := sound_of(unit))]


def _heard_sounds(heard: Sequence[Word], language: str | None) -> Iterator[_Sound]:
    for index, word in enumerate(heard):
        sounds = _sounds(word.text, language)
        step = (word.end_time - word.start_time) / max(len(sounds), 1)
        for place, letters in enumerate(sounds):
            start, end = (word.start_time + round(step * at) for at in (place, place + 1))
            if word.probability != UNSUPPORTED:
                yield _Sound(letters, index, Span(start, end), word.probability)


def _blocks(
    wanted: Sequence[_Sound], found: Sequence[_Sound], unheard_ms: Callable[[int], int]
) -> Iterator[tuple[bool, slice, slice]]:
    """Matches and what lies between them, as slices of both."""
    ours, theirs = ([sound.letters for sound in sounds] for sounds in (wanted, found))
    blocks = LCSseq.editops(ours, theirs).as_matching_blocks()
    pairs = [(each.a + step, each.b + step) for each in blocks for step in range(each.size)]
    runs = groupby(enumerate(_with_repeats_placed(pairs, ours, unheard_ms)), key=_diagonal)
    done = heard = 0
    for _, group in runs:
        (start, other), *rest = (pair for _, pair in group)
        is_lone = not rest and len(ours[start]) <= CHANCE_LETTERS
        if is_lone and 0 < start < len(ours) - 1:
            continue
        yield False, slice(done, start), slice(heard, other)
        done, heard = start + len(rest) + 1, other + len(rest) + 1
        yield True, slice(start, done), slice(other, heard)
    yield False, slice(done, len(ours)), slice(heard, len(theirs))


def _diagonal(numbered: tuple[int, tuple[int, int]]) -> tuple[int, int]:
    """Equal for pairs that follow one another in both texts."""
    number, (own, other) = numbered
    return own - number, other - number


def _with_repeats_placed(
    pairs: list[tuple[int, int]], ours: Sequence[str], unheard_ms: Callable[[int], int]
) -> list[tuple[int, int]]:
    """Of words said twice and heard once, the unheard ones lie where there is speech to spare."""
    for index in range(len(pairs), 0, -1):
        own, other = pairs[index - 1]
        after = pairs[index] if index < len(pairs) else (len(ours), other + 1)
        extra = after[0] - own - 1
        if not extra or after[1] != other + 1:
            continue
        reach = 0
        while (
            reach < index
            and pairs[index - 1 - reach] == (own - reach, other - reach)
            and ours[own - reach] == ours[own - reach + extra]
        ):
            reach += 1
        for back in range(max(range(reach + 1), key=lambda n: unheard_ms(other + 1 - n))):
            pairs[index - 1 - back] = own - back + extra, other - back
    return pairs


def _letters(sounds: Sequence[_Sound]) -> str:
    return "".join(sound.letters for sound in sounds)


def _contradicts(
    heard: Sequence[_Sound], block: Sequence[_Sound], is_all: bool, is_trusted: bool
) -> bool:
    if is_trusted:
        chances = [sound.probability or 0 for sound in heard]
        if not chances or sum(chances) / len(chances) < SURE_WORDS:
            return False
        is_all = False
    elif not heard:
        return is_all  # Whisper drops repeats; these words stand if there was time to say them.
    ours, theirs = _letters(block), _letters(heard)
    is_long = is_all or min(len(ours), len(theirs)) > MISHEARD_LETTERS
    return is_long and Indel.normalized_similarity(ours, theirs) < SOUNDS_ALIKE


def _spread(block: Sequence[_Sound], room: Span, speech: Sequence[Span]) -> list[_Sound]:
    """Over the speech in the room, by length. What the words are too few for stays uncovered."""
    pieces = [
        Span(max(span.start, room.start), min(span.end, room.end))
        for span in speech
        if span.shared_with(room)
    ] or [Span(room.start, room.start)]
    voiced_ms = sum(piece.duration for piece in pieces)
    letters = sum(sound.length for sound in block)
    letter_ms = min(voiced_ms / letters, LONGEST_LETTER_MS)
    offsets = list(accumulate((piece.duration for piece in pieces), initial=0))

    def moment(done: int, opens: bool) -> int:
        time = round(done * letter_ms)
        index = sum(offset <= time if opens else offset < time for offset in offsets[1:-1])
        return pieces[index].start + time - offsets[index]

    ends = accumulate(sound.length for sound in block)
    return [
        sound._replace(span=Span(moment(end - sound.length, True), moment(end, False)))
        for sound, end in zip(block, ends, strict=True)
    ]


def _words(spellings: Sequence[str], timed: Sequence[_Sound], first: int) -> tuple[Word, ...]:
    by_word = {index: list(own) for index, own in groupby(timed, key=lambda sound: sound.word)}
    words: list[Word] = []
    for index, spelling in enumerate(spellings):
        earliest = words[-1].end_time if words else first
        word = Word(spelling, earliest, earliest)
        if own := by_word.get(index):
            start = max(earliest, own[0].span.start)
            end = max(start, own[-1].span.end)
            word = replace(word, start_time=start, end_time=end, probability=own[0].probability)
        words.append(word)
    return tuple(words)
