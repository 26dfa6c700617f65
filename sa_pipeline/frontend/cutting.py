"""Parts what is fit to train on from what is not: a second voice, or speech without its words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from sa_pipeline.frontend.activity import Activity, Span, reaching
from sa_pipeline.frontend.sentences import Phrase
from sa_pipeline.frontend.text import CHINESE_LANGUAGES, ends_with_mark, text_of
from sa_pipeline.frontend.text_check import check

OTHER_VOICE_MS = 100
"""Less than this of another voice is taken for the blur at the edge of where it was heard."""
MIN_PIECE_MS = 800
DIP_DB = 14
"""Between two words, the level must fall this far for a cut to leave both whole."""
DIP_REACH = Span(-40, 160)
"""Where that lies, from the end that Whisper gives the first word."""


def sorted_out(
    phrases: Sequence[Phrase], intrusions: Sequence[Span], activity: Activity
) -> list[Phrase]:
    """The phrases, cut around other voices where that is safe, each marked with its faults."""
    return [
        _marked(piece, intrusions)
        for phrase in phrases
        for piece in _cut(phrase, reaching(intrusions, phrase.span), activity)
    ]


def other_voice_ms(span: Span, intrusions: Sequence[Span]) -> int:
    return sum(map(span.shared_with, reaching(intrusions, span)))


def _marked(phrase: Phrase, intrusions: Sequence[Span]) -> Phrase:
    return replace(
        phrase,
        has_other_voice=other_voice_ms(phrase.span, intrusions) >= OTHER_VOICE_MS,
        is_mismatched=not phrase.words or any(check(phrase.words, [phrase.span])),
    )


def _cut(phrase: Phrase, intrusions: Sequence[Span], activity: Activity) -> Iterator[Phrase]:
    start, end = phrase.span
    # With words missing, those that are there may be timed on the wrong speech.
    if (
        other_voice_ms(phrase.span, intrusions) < OTHER_VOICE_MS
        or _marked(phrase, ()).is_mismatched
    ):
        yield phrase
        return
    places = [(start, 0), *_safe_cuts(phrase, activity), (end, len(phrase.words))]
    cuts = {places[0], places[-1]}
    edges = [start, *(edge for span in intrusions for edge in span), end]
    for clear_from, clear_until in zip(edges[::2], edges[1::2], strict=True):
        inside = [place for place in places if clear_from <= place[0] <= clear_until]
        if inside and inside[-1][0] - inside[0][0] >= MIN_PIECE_MS:
            cuts |= {inside[0], inside[-1]}
    for (since, first), (until, last) in pairwise(sorted(cuts)):
        yield replace(phrase, span=Span(since, until), words=phrase.words[first:last])


def _safe_cuts(phrase: Phrase, activity: Activity) -> Iterator[tuple[int, int]]:
    """Each a time, and how many of the words come before it."""
    import rjieba  # slow to load

    words, (latest, end) = phrase.words, phrase.span
    lengths = list(accumulate(len(word.text) for word in words))
    # Whisper's Chinese tokens are not words, and English has dips inside words too.
    is_chinese = phrase.language in CHINESE_LANGUAGES
    word_ends = set(accumulate(map(len, rjieba.cut(text_of(words))))) if is_chinese else set()
    for count, word in enumerate(words[:-1], start=1):
        if lengths[count - 1] in word_ends or ends_with_mark(word):
            cut = activity.quietest(Span(*(max(0, word.end_time + reach) for reach in DIP_REACH)))
            if latest < cut < end and activity.dip_db(cut) >= DIP_DB:
                yield (latest := cut), count
