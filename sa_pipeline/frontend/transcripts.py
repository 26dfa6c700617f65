"""Takes or rejects a corrector's changes to the draft text."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from sa_pipeline import observe
from sa_pipeline.audio.clips import Audio
from sa_pipeline.frontend.protocols import Correction, TranscriptCorrector
from sa_pipeline.frontend.spoken import spoken_text
from sa_pipeline.frontend.text import bare
from sa_pipeline.schema.speech import Segment, Transcript

MAX_CHANGED_SHARE = 0.5
"""A correction that changes more of the draft is likelier a translation or an invention."""
FREE_EDITS = 2


def correct_transcripts(
    segments: Sequence[Segment],
    original: Audio,
    vocabulary: Sequence[str],
    corrector: Callable[[], TranscriptCorrector] | None,
) -> list[Transcript]:
    """One transcript a segment. Text that the user gave never reaches the corrector."""
    drafts = [segment for segment in segments if not segment.is_text_given]
    corrections = {}
    if drafts and corrector:
        answers = corrector().correct(drafts, original, vocabulary)
        corrections = dict(zip((draft.segment_id for draft in drafts), answers, strict=True))
    transcripts = []
    for segment in segments:
        judged = _judged(segment, corrections.get(segment.segment_id))
        observe.count(f"transcripts_{judged.outcome}")
        transcripts.append(replace(judged, spoken_text=spoken_text(judged.text, segment.language)))
    return transcripts


def _judged(segment: Segment, correction: Correction | None) -> Transcript:
    draft = Transcript(
        recording_id=segment.recording_id,
        segment_id=segment.segment_id,
        text=segment.text,
        draft_text=segment.text,
        outcome="given" if segment.is_text_given else "kept",
        words=segment.words,
        text_confidence=segment.text_confidence,
    )
    if correction is None or correction.text == segment.text:
        return draft
    if correction.text is None:
        return replace(draft, outcome="failed", reason=correction.reason)
    if objection := _objection(bare(segment.text), bare(correction.text)):
        return replace(draft, outcome="rejected", rejected_text=correction.text, reason=objection)
    return replace(
        draft,
        outcome="corrected",
        text=correction.text,
        words=correction.words,
        text_confidence=correction.text_confidence,
        reason=correction.reason,
    )


def _objection(draft: str, correction: str) -> str | None:
    if not correction:
        return "the correction has no words"
    edits = Levenshtein.distance(draft, correction)
    if edits > max(FREE_EDITS, MAX_CHANGED_SHARE * len(draft)):
        return f"the correction makes {edits} edits to a draft of {len(draft)} characters"
    return None
