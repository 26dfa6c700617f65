"""The contextual inference: the part that a segment plays, told from its kept context."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sa_pipeline.compose.caption import emotion_phrase
from sa_pipeline.config.inference_wording import inference_words
from sa_pipeline.config.templates import fill
from sa_pipeline.config.wording import load_wording
from sa_pipeline.schema.contracts import Neighbour, RecordingSummary
from sa_pipeline.schema.fields import LabelLanguage
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.state import SegmentState

OVERLAP_MS = 200
"""Less overlap than this is only the imprecision of a timeline."""
SILENCE_MS = 3000
BRIEF_MS = 1200
MAX_QUOTED_LENGTH = 48
MAX_KEYWORDS = 2
_CLOSERS = " \t\r\n\"'”’」』）)"
_SENTENCE_END = re.compile(r"[。！？!?]+\s*|\.\s+")


@dataclass(frozen=True, slots=True)
class Place:
    """Whether a segment is its recording's first or last. A missing neighbour does not show it."""

    is_first: bool
    is_last: bool


def compose_inference(
    state: SegmentState,
    labels: Mapping[str, Label],
    place: Place,
    numbers: Mapping[str, int],
    language: LabelLanguage,
) -> str | None:
    """None for a segment without words, of which nothing can be inferred."""
    if not any(letter.isalnum() for letter in state.transcript.text):
        return None
    return _Inference(state, place, numbers, language).tell(labels.get("emotion"))


def is_question(text: str) -> bool:
    text = text.rstrip(_CLOSERS)
    return text.rstrip("!！").endswith(("?", "？")) or text.rstrip("。").endswith("吗")


class _Inference:
    def __init__(
        self, state: SegmentState, place: Place, numbers: Mapping[str, int], language: LabelLanguage
    ) -> None:
        contract = state.contracts.get("contextual_inference")
        neighbours = contract.neighbours if contract else None
        self.summary: RecordingSummary | None = contract.recording_summary if contract else None
        self.previous = _nearest(neighbours, "previous")
        self.following = _nearest(neighbours, "next")
        self.is_first = neighbours is not None and place.is_first and not self.previous
        self.is_last = neighbours is not None and place.is_last and not self.following
        self.segment, self.text = state.segment, state.transcript.text
        self.numbers, self.wording = numbers, load_wording(language)
        self.words = inference_words(language)

    def tell(self, emotion: Label | None) -> str:
        move, asks = self._move(), is_question(self.text)
        is_marked = emotion is not None and emotion.only_class != "neutral"
        sentence = fill(
            self.words.sentence,
            recording=self._recording(),
            speaker=self._subject(),
            move=move or (self.words.asks if asks else self._plain_move()),
            act=self.words.and_asks if move and asks else None,
            theme=self._theme(),
            emotion=emotion_phrase(emotion, self.wording) if is_marked else None,
            sequel=self._sequel(asks),
        )
        return self.wording.sentences([sentence])

    def _name(self, speaker_id: str) -> str:
        number = self.numbers.get(speaker_id)
        return fill(self.wording.speaker.numbered, number=str(number)) if number else speaker_id

    def _subject(self) -> str:
        name, summary = self._name(self.segment.speaker_id), self.summary
        leads = summary and summary.main_speaker_id == self.segment.speaker_id
        if summary and leads and summary.form != "monologue":
            return fill(self.words.main_speaker, speaker=name)
        return name

    def _recording(self) -> str | None:
        if self.summary is None:
            return None
        kind = getattr(self.words, self.summary.form)
        if source_kind := _tidy(self.summary.source_kind):
            kind = fill(self.words.given_kind, kind=source_kind.replace("_", " "))
        return fill(self.words.recording, kind=kind, topic=_tidy(self.summary.topic))

    def _plain_move(self) -> str:
        is_brief = self.segment.duration_ms < BRIEF_MS
        return self.words.speaks_briefly if is_brief else self.words.speaks

    def _move(self) -> str | None:
        previous, words = self.previous, self.words
        if previous is None:
            opening = words.is_whole if self.is_last else words.opens
            return opening if self.is_first else None
        is_late = previous.gap_ms >= SILENCE_MS
        if previous.is_same_speaker:
            if is_late:
                return words.resumes
            if is_question(previous.text):
                return words.follows_own_question
            is_open = previous.text.rstrip(_CLOSERS).endswith((",", "，", "、"))
            return words.finishes_sentence if is_open else words.continues
        other = self._name(previous.speaker_id)
        if previous.gap_ms <= -OVERLAP_MS:
            return fill(words.overlaps, other=other)
        if is_late:
            return fill(words.breaks_silence, other=other)
        if is_question(previous.text):
            return fill(words.replies, other=other, question=self._quoted_question(previous.text))
        return fill(words.interjects if self._is_aside() else words.takes_over, other=other)

    def _is_aside(self) -> bool:
        """A brief word between two turns of one other speaker."""
        previous, following = self.previous, self.following
        if previous is None or following is None or self.segment.duration_ms >= BRIEF_MS:
            return False
        return previous.speaker_id == following.speaker_id and following.gap_ms < SILENCE_MS

    def _sequel(self, asks: bool) -> str | None:
        following, words = self.following, self.words
        if following is None:
            return words.closes if self.is_last and not self.is_first else None
        if following.is_same_speaker:
            is_monologue = self.summary is not None and self.summary.form == "monologue"
            return None if is_monologue else words.keeps_turn
        template = words.yields
        if following.gap_ms <= -OVERLAP_MS:
            template = words.is_overlapped
        elif asks and following.gap_ms < SILENCE_MS:
            template = words.is_answered
        return fill(template, other=self._name(following.speaker_id))

    def _theme(self) -> str | None:
        keywords = self.summary.keywords if self.summary else ()
        found = [self._quoted(word) for word in keywords if _mentions(self.text, word)]
        if not found:
            return None
        return fill(self.words.theme, keywords=self.wording.listed(found[:MAX_KEYWORDS]))

    def _quoted_question(self, text: str) -> str | None:
        text = " ".join(text.split())
        ends = [end.end() for end in _SENTENCE_END.finditer(text.rstrip(_CLOSERS + "?？!！。"))]
        # A full stop may belong to an abbreviation, so a text that fits is quoted whole.
        question = text if len(text) <= MAX_QUOTED_LENGTH else text[max(ends, default=0) :]
        return self._quoted(question) if len(question) <= MAX_QUOTED_LENGTH else None

    def _quoted(self, text: str) -> str:
        return fill(self.wording.punctuation.quoted, text=text)


def _nearest(neighbours: tuple[Neighbour, ...] | None, position: str) -> Neighbour | None:
    on_side = [turn for turn in neighbours or () if turn.position == position]
    return min(on_side, key=lambda turn: turn.gap_ms, default=None)


def _tidy(text: str | None) -> str:
    return " ".join((text or "").split()).rstrip(".。,，;；")


def _mentions(text: str, keyword: str) -> bool:
    pattern = re.escape(keyword)
    if keyword.isascii():
        pattern = rf"(?<![a-z]){pattern}(?![a-z])"
    return bool(keyword) and re.search(pattern, text, re.IGNORECASE) is not None
