"""Turns another recogniser's raw answers into corrections that are written as ours are."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from sa_pipeline import observe
from sa_pipeline.inputs.cue_languages import is_written_in
from sa_pipeline.inputs.cue_sounds import without_sounds
from sa_pipeline.languages import language_for
from sa_pipeline.languages.text import HAN, bare, closed_up, has_han
from sa_pipeline.schema.speech import Segment
from sa_pipeline.speech.protocols import Correction

# Qwen3-ASR's "language Chinese<asr_text>"; SenseVoice's <|zh|>, and the emoji that stand for it.
_MODEL_MARKUP = re.compile(
    r"^.*<asr_text>|<\|[^|<>]*\|>|</?\w+>|[\U0001f300-\U0001faff❓]", re.DOTALL
)
_TOKEN = re.compile(rf"([{HAN}]|(?:[^\W{HAN}]|['’](?=\w))+)([^\w]*)")
_PUNCTUATION = re.compile(r"[,.?!;:，。？！；：、]")
_STARTS_SENTENCE = re.compile(r"(^|[.?!] )[a-z]|\bi\b")


def corrections_from(
    drafts: Sequence[Segment],
    answers: Sequence[str | Correction],
    model: str,
    vocabulary: Sequence[str],
) -> list[Correction | None]:
    """An answer is the model's text, or the correction that says why there is none."""
    texts = {
        index: _plain(answer, draft.language)
        for index, (draft, answer) in enumerate(zip(drafts, answers, strict=True))
        if isinstance(answer, str)
    }
    unwritten = _unwritten_languages([(drafts[index], text) for index, text in texts.items()])

    def correction(draft: Segment, text: str) -> Correction | None:
        if not text:
            return Correction(None, f"{model} heard no words") if draft.text else None
        if draft.language in unwritten:
            return Correction(None, f"{model} wrote no segment in the script of {draft.language}")
        if not _PUNCTUATION.search(text):
            text = punctuated_like(text, draft.text, vocabulary)
        return Correction(text, f"{model} heard the clip otherwise")

    corrections = [
        answer if isinstance(answer, Correction) else correction(draft, texts[index])
        for index, (draft, answer) in enumerate(zip(drafts, answers, strict=True))
    ]
    if reasons := [each.reason for each in corrections if each and each.text is None]:
        observe.warn(
            f"{len(reasons)} of {len(drafts)} segments keep their drafts; the first: {reasons[0]}"
        )
    return corrections


def punctuated_like(text: str, draft: str, vocabulary: Sequence[str]) -> str:
    """A text without marks, as CTC models write, with the draft's marks and capitals."""
    is_uncased = text.isupper() or text.islower()
    own, drafted = _TOKEN.findall(text.lower() if is_uncased else text), _TOKEN.findall(draft)
    words, gaps = [word for word, _ in own], [gap for _, gap in own]
    marks = [""] * len(own)
    heard, known = ([bare(word) for word, _ in tokens] for tokens in (own, drafted))
    for kind, start, stop, first, last in SequenceMatcher(None, heard, known, False).get_opcodes():
        pairs = list(zip(range(start, stop), drafted[first:last], strict=False))
        if kind == "equal" and is_uncased:
            words[start:stop] = [word for word, _ in drafted[first:last]]
        if stop - start != last - first:  # only the end of the stretch is sure
            pairs = [(stop - 1, drafted[last - 1])] if stop and last > first else []
        for index, (_, gap) in pairs:
            if (mark := _PUNCTUATION.search(gap)) and gap not in ".,:":  # as inside 3.5
                marks[index] = mark[0] + " " * mark[0].isascii()
    if own and drafted and (closing := _PUNCTUATION.search(drafted[-1][1])):
        marks[-1] = closing[0]
    ends = (gap.rstrip() + mark if mark else gap for gap, mark in zip(gaps, marks, strict=True))
    opening = re.split(r"\w", text, maxsplit=1)[0]
    written = opening + "".join(map(str.__add__, words, ends)).strip()
    if not is_uncased:
        return written
    for term in vocabulary:
        pattern = rf"(?<![a-zA-Z]){re.escape(term.lower())}(?![a-zA-Z])"
        if " " in term or not re.search(pattern, draft):  # "US" must not turn "us" into letters
            written = term.join(re.split(pattern, written, flags=re.IGNORECASE))
    if draft.islower() or has_han(written):
        return written
    return _STARTS_SENTENCE.sub(lambda found: found[0].upper(), written)


def _plain(answer: str, language: str | None) -> str:
    text = without_sounds(" ".join(_MODEL_MARKUP.sub(" ", answer).split()))
    return language_for(language).respelled(closed_up(text))


def _unwritten_languages(answers: Sequence[tuple[Segment, str]]) -> set[str]:
    """Those whose script the drafts use and the model never does: it cannot know them."""
    is_written: defaultdict[str, bool] = defaultdict(bool)
    for draft, text in answers:
        if draft.language and text and is_written_in(draft.text, draft.language):
            is_written[draft.language] |= is_written_in(text, draft.language)
    return {language for language, seen in is_written.items() if not seen}
