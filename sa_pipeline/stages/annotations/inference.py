"""The contextual inference: what a speaker is doing, about what, and in reply to what.

It tells nothing of what follows the segment, which a model that learns from it cannot know.
"""

from collections.abc import Mapping, Sequence
from typing import cast

from sa_pipeline.config.inference_wording import ToldAct, inference_words
from sa_pipeline.config.templates import fill
from sa_pipeline.config.wording import load_wording
from sa_pipeline.languages import language_for
from sa_pipeline.languages.text import CLOSERS, bare, has_han
from sa_pipeline.schema.contracts import Neighbour
from sa_pipeline.schema.fields import LabelLanguage
from sa_pipeline.schema.state import SegmentState
from sa_pipeline.speech.text_check import is_doubtful
from sa_pipeline.stages.annotations.acts import Cued, read_acts
from sa_pipeline.stages.contracts.keywords import noun_phrases

REPLY_GAP_MS = range(-500, 4000)
"""A turn that begins sooner or later than this is not taken for a reply."""
SAME_SENTENCE_GAP_MS = 1000
MAX_QUOTED_BYTES = 90
MAX_ACTS = 3
ECHO_CHARACTERS = 2
MAX_LETTERS_AFTER_QUESTION = 3

_QUESTIONS = {"asks", "asks_openly", "checks"}
_REQUESTS = {"requests", "asks_again"}
_YES_OR_NO = {"says_yes_or_no", "agrees", "disagrees", "declines"}
_SENTENCE_MARKS = tuple(".?!。？！")


def compose_inference(
    state: SegmentState,
    numbers: Mapping[str, int],
    language: LabelLanguage,
) -> str | None:
    """None for a segment without words, of which nothing can be inferred."""
    if not bare(state.transcript.text):
        return None
    return _Inference(state, numbers, language).tell()


def recording_phrase(kind: str | None, topic: str | None, language: LabelLanguage) -> str:
    return fill(inference_words(language).recording, kind=kind, topic=topic)


def as_told(kind: str | None, topic: str | None) -> tuple[str, str]:
    """The manifest's kind of source and topic, as they stand in a sentence."""
    kind, topic = (" ".join((text or "").split()).rstrip(".。,，;；") for text in (kind, topic))
    return kind.replace("_", " "), topic


class _Inference:
    def __init__(
        self, state: SegmentState, numbers: Mapping[str, int], language: LabelLanguage
    ) -> None:
        contract = state.contracts.get("contextual_inference")
        neighbours = (contract.neighbours if contract else None) or ()
        self.summary = contract.recording_summary if contract else None
        self.previous = next((each for each in neighbours if each.position == "previous"), None)
        self.state, self.numbers, self.language = state, numbers, language
        self.wording, self.words = load_wording(language), inference_words(language)

        self.text = " ".join(state.transcript.text.split())
        begun = self._begun_earlier()
        reading = read_acts(begun + self.text, state.segment.language)
        self.rest = reading.rest[len(begun) :]
        self.acts = [
            Cued(each.act, max(each.start - len(begun), 0), each.end - len(begun))
            for each in reading.acts
            if each.end > len(begun)
        ]

    def tell(self) -> str:
        subject, own = self._subject(self.text), []
        spans: dict[str, Cued] = {}
        for cued in self.acts:
            spans.setdefault("asks" if cued.act == "asks_openly" else cued.act, cued)
        told = [(act, cued) for act, cued in spans.items() if act in self.words.acts]
        # Greetings come first, and matter least.
        for act, cued in told[-MAX_ACTS:]:
            about = self._subject(self.text[cued.start : cued.end])
            own.append(fill(self.words.acts[cast(ToldAct, act)], subject=about))
            subject = None if about and about in own[-1] else subject
        doing = self._listed([*filter(None, [self._reply()]), *own]) or self._plain_move(subject)
        sentence = fill(
            self.words.sentence,
            recording=self._recording(),
            speaker=self._name(self.state.segment.speaker_id),
            doing=doing,
            subject=None if subject and subject in doing else subject,
        )
        return self.wording.sentences([sentence])

    def _begun_earlier(self) -> str:
        """The speaker's previous segment, if a sentence runs on from it into this one."""
        previous = self.previous
        if not previous or not previous.is_same_speaker or previous.gap_ms > SAME_SENTENCE_GAP_MS:
            return ""
        text = " ".join(previous.text.split())
        # In a text without marks, a missing one shows nothing.
        if _is_closed(text) or not _is_closed(self.text):
            return ""
        return text if has_han(text[-1:]) else f"{text} "

    def _reply(self) -> str | None:
        previous, words = self.previous, self.words
        if not previous or previous.is_same_speaker or previous.gap_ms not in REPLY_GAP_MS:
            return None
        text = " ".join(previous.text.split())
        last = max(read_acts(text, self.state.segment.language).acts, key=_end, default=None)
        if last is None or len(bare(text[last.end :])) > MAX_LETTERS_AFTER_QUESTION:
            return None
        other = self._name(previous.speaker_id)
        # A turn that shows no act of its own may have nothing to do with the one before.
        reacts = words.responds if self.acts else words.follows
        if last.act in _REQUESTS:
            return fill(reacts, turn=fill(words.request, other=other))
        if last.act not in _QUESTIONS:
            return None
        question = text[last.start : last.end].strip(" ,，、-")
        turn = fill(words.question, other=other, quotation=self._quotation(question, previous))
        return fill(words.answers if self._answers(last, question) else reacts, turn=turn)

    def _answers(self, asked: Cued, question: str) -> bool:
        acts = {cued.act for cued in self.acts}
        if acts & {"stalls", "asks_again"}:
            return False
        if asked.act == "asks_openly":
            says_more = len(bare(self.rest)) > 1 or "wants" in acts
            return says_more and not acts & (_QUESTIONS | {"requests"})
        # Chinese says yes by repeating the verb.
        opening = bare(self.text)[:ECHO_CHARACTERS]
        is_echo = has_han(opening) and opening in bare(question) and not acts & _QUESTIONS
        return is_echo or bool(acts & _YES_OR_NO)

    def _quotation(self, question: str, previous: Neighbour) -> str | None:
        """It ends in a question mark, by which an export finds its end."""
        is_tail = question[0].islower() and _is_closed(question) and question == previous.text
        if not question.endswith(("?", "？")):
            question = question.rstrip(".!。！") + ("？" if has_han(question) else "?")
        is_long = len(question.encode()) > MAX_QUOTED_BYTES
        return None if is_tail or is_long else self._quoted(question)

    def _subject(self, text: str) -> str | None:
        spoken = self.state.segment.language
        if not language_for(spoken).nouns or is_doubtful(self.state.transcript):
            return None
        recurring = self.summary.keywords if self.summary else ()
        phrases = noun_phrases(text, spoken)
        best = max(phrases, key=lambda each: (each.lower() in recurring, len(each)), default=None)
        return best and self._quoted(best)

    def _plain_move(self, subject: str | None) -> str:
        if self.previous is None:
            return fill(self.words.speaks, subject=subject)
        if self.previous.is_same_speaker:
            return self.words.continues
        return fill(self.words.follows, turn=self._name(self.previous.speaker_id))

    def _recording(self) -> str | None:
        if self.summary is None:
            return None
        described = as_told(self.summary.source_kind, self.summary.topic)
        return recording_phrase(*described, self.language) if any(described) else None

    def _name(self, speaker_id: str) -> str:
        number = self.numbers.get(speaker_id)
        return fill(self.wording.speaker.numbered, number=str(number)) if number else speaker_id

    def _listed(self, phrases: Sequence[str]) -> str:
        head = self.wording.punctuation.clause.join(phrases[:-1])
        return self.words.and_lastly.join(filter(None, [head, *phrases[-1:]]))

    def _quoted(self, text: str) -> str:
        return fill(self.wording.punctuation.quoted, text=text)


def _end(cued: Cued) -> int:
    return cued.end


def _is_closed(text: str) -> bool:
    return text.rstrip(CLOSERS).endswith(_SENTENCE_MARKS)
