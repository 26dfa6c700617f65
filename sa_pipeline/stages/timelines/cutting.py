"""Parts what is fit to train on from what is not: a second voice, or speech without its words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from sa_pipeline.languages import language_for
from sa_pipeline.languages.text import ends_sentence, ends_with_mark, text_of
from sa_pipeline.schema.speech import Segment, Word
from sa_pipeline.speech.activity import PAD_MS, Activity, Span, joined, reaching
from sa_pipeline.speech.text_check import check
from sa_pipeline.speech.utterances import MAX_UTTERANCE_MS
from sa_pipeline.speech.words import placed
from sa_pipeline.stages.timelines.sentences import CLAUSE_PAUSE_MS, Phrase

OTHER_VOICE_MS = 100
"""Less than this of another voice is taken for the blur at the edge of where it was heard."""
CHANGE_MS = 150
"""Where one voice follows another inside a word, both are taken to sound this long each side."""
CLEAR_PAUSE_MS = 2 * PAD_MS
MIN_PIECE_MS = 1200
DIP_DB = 10
"""Between two words, the level must fall this far for a cut to leave both whole."""
DIP_REACH = Span(-40, 160)
"""Where that lies, from the end that Whisper gives the first word."""
STRAY_MS = 120
"""A word that lies this far in the next phrase may belong there."""


def sorted_out(
    phrases: Sequence[Phrase], intrusions: Sequence[Span], activity: Activity
) -> tuple[list[Phrase], list[Span]]:
    """Phrases whose edges are all safe to cut at, marked with their faults; and other voices."""
    whole: list[Phrase] = []
    changes = []
    for phrase in phrases:
        last = whole[-1] if whole else None
        if last is None or (
            _are_apart(last, phrase) and not _share_a_fault(last, phrase, activity)
        ):
            whole.append(phrase)
        elif last.speaker != phrase.speaker:
            changes.append(Span(last.span.end - CHANGE_MS, phrase.span.start + CHANGE_MS))
            whole.append(phrase)
        elif (span := Span(last.span.start, phrase.span.end)).duration <= MAX_UTTERANCE_MS:
            longer = max(last, phrase, key=lambda each: each.span.duration)
            whole[-1] = replace(longer, span=span, words=last.words + phrase.words)
        else:
            whole.append(phrase)
    others = joined(sorted([*intrusions, *changes]), 1)
    pieces = [
        piece
        for phrase in whole
        for sentence in _trimmed(phrase, activity)
        for piece in _cut(sentence, others, activity)
    ]
    return [
        replace(
            piece,
            has_other_voice=other_voice_ms(piece.span, others) >= OTHER_VOICE_MS,
            is_mismatched=_is_mismatched(piece, activity),
        )
        for piece in pieces
    ], others


def other_voice_ms(span: Span, intrusions: Sequence[Span]) -> int:
    return sum(map(span.shared_with, reaching(intrusions, span)))


def other_voice_share(span: Span, intrusions: Sequence[Span]) -> float:
    return round(other_voice_ms(span, intrusions) / max(span.duration, 1), 4)


def has_other_voice(segment: Segment) -> bool:
    return segment.overlap_ratio * segment.duration_ms >= OTHER_VOICE_MS


def _are_apart(left: Phrase, right: Phrase) -> bool:
    """Whether the pause between them lies between words, and each word is surely on its side."""
    pause = right.span.start - left.span.end
    if pause >= CLEAR_PAUSE_MS:
        return True
    if not pause:
        return False
    if left.words and left.words[-1].end_time > right.span.start + STRAY_MS:
        return False
    if right.words and right.words[0].start_time < left.span.end - PAD_MS - STRAY_MS:
        return False
    if not (left.words and right.words) or left.language != right.language:
        return True
    word_ends = _word_ends(left.words + right.words, left.language)
    return not word_ends or len(left.words) in word_ends


def _share_a_fault(left: Phrase, right: Phrase, activity: Activity) -> bool:
    """Whisper writes a repeated opening once, and may deal its words to either saying of it."""
    return (
        left.speaker == right.speaker
        and right.span.start - left.span.end < CLAUSE_PAUSE_MS
        and bool(left.words)
        and not ends_with_mark(left.words[-1])
        and (_is_mismatched(left, activity) or _is_mismatched(right, activity))
    )


def _word_ends(words: Sequence[Word], language: str | None) -> set[int]:
    """After how many of Whisper's tokens a word ends, in a language that has them cut."""
    cut_words = language_for(language).cut_words
    ends = set(accumulate(map(len, cut_words(text_of(words))))) if cut_words else set()
    lengths = accumulate(len(word.text) for word in words)
    return {count for count, length in enumerate(lengths, start=1) if length in ends}


def _is_mismatched(phrase: Phrase, activity: Activity, excused: Sequence[Span] = ()) -> bool:
    speech = [
        span
        for span in activity.sounding(phrase.span)
        if 2 * other_voice_ms(span, excused) <= span.duration
    ]
    return not phrase.words or any(check(placed(phrase.words, phrase.span), speech))


def _trimmed(phrase: Phrase, activity: Activity) -> Iterator[Phrase]:
    """A phrase that fails the check, by sentences: the fault does not reach past their ends."""
    cuts = []
    if _is_mismatched(phrase, activity):
        cuts = [
            cut for cut in _safe_cuts(phrase, activity) if ends_sentence(phrase.words[cut[1] - 1])
        ]
    return _pieces(phrase, cuts)


def _pieces(phrase: Phrase, cuts: Iterable[tuple[int, int]]) -> Iterator[Phrase]:
    places = sorted({(phrase.span.start, 0), *cuts, (phrase.span.end, len(phrase.words))})
    for (since, first), (until, last) in pairwise(places):
        yield replace(phrase, span=Span(since, until), words=phrase.words[first:last])


def _cut(phrase: Phrase, intrusions: Sequence[Span], activity: Activity) -> Iterator[Phrase]:
    start, end = phrase.span
    is_alone = other_voice_ms(phrase.span, intrusions) < OTHER_VOICE_MS
    # With its own words missing, those that are there may be timed on the wrong speech.
    if is_alone or _is_mismatched(phrase, activity, excused=intrusions):
        yield phrase
        return
    places = [(start, 0), *_safe_cuts(phrase, activity), (end, len(phrase.words))]
    cuts = set()
    edges = [start, *(edge for span in reaching(intrusions, phrase.span) for edge in span), end]
    for clear_from, clear_until in zip(edges[::2], edges[1::2], strict=True):
        inside = [place for place in places if clear_from <= place[0] <= clear_until]
        if inside and inside[-1][0] - inside[0][0] >= MIN_PIECE_MS:
            cuts |= {inside[0], inside[-1]}
    yield from _pieces(phrase, cuts)


def _safe_cuts(phrase: Phrase, activity: Activity) -> Iterator[tuple[int, int]]:
    """Each a time, and how many of the words come before it."""
    words, (latest, end) = phrase.words, phrase.span
    # Other languages have dips inside their words too, so there only a mark will do.
    word_ends = _word_ends(words, phrase.language)
    for count, word in enumerate(words, start=1):
        if count in word_ends or ends_with_mark(word):
            cut = activity.quietest(Span(*(max(0, word.end_time + reach) for reach in DIP_REACH)))
            if latest < cut < end - PAD_MS and activity.dip_db(cut) >= DIP_DB:
                yield (latest := cut), count
