"""The context that Planning may admit: histories, neighbours and summaries, all bounded."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from sa_pipeline.config.policy import PlanningPolicy
from sa_pipeline.schema.contracts import (
    Neighbour,
    RecordingScene,
    RecordingSummary,
    SpeakerHistory,
)
from sa_pipeline.schema.state import SegmentState
from sa_pipeline.stages.contracts.keywords import recurring_keywords

MAIN_SPEAKER_SHARE = 0.65
MIN_SPEAKER_SHARE = 0.03
"""A voice with less of the talk than this does not turn a monologue into a dialogue."""
PERVASIVE_SHARE = 0.5
LIKELY_EMOTION_SCORE = 0.6
FULL_ANCHOR_MS = 6_000
MAX_DESCRIPTION_CHARACTERS = 80
MAX_WORDLESS_BETWEEN = 8
"""Turns with more segments than this between them are no neighbours."""


def speaker_histories(
    states: Sequence[SegmentState], policy: PlanningPolicy
) -> dict[str, SpeakerHistory]:
    by_speaker: dict[str, list[SegmentState]] = defaultdict(list)
    for state in states:
        by_speaker[state.segment.speaker_id].append(state)
    return {speaker: _history(own, policy) for speaker, own in by_speaker.items()}


def _history(states: list[SegmentState], policy: PlanningPolicy) -> SpeakerHistory:
    spoken = list(filter(has_words, states)) or states
    ranked = sorted(spoken, key=_worth_as_anchor, reverse=True)[: policy.anchors_per_speaker]
    long_enough = [state for state in ranked if state.segment.duration_ms >= policy.short_clip_ms]
    measured = [state.prior.statistics for state in spoken]
    return SpeakerHistory(
        segment_count=len(states),
        speech_ms=sum(state.segment.duration_ms for state in states),
        anchor_ids=tuple(state.segment_id for state in long_enough or ranked),
        pitch_hz=_median(each.pitch_hz for each in measured),
        pitch_range_semitones=_median(each.pitch_range_semitones for each in measured),
        energy_db=_median(each.energy_db for each in measured),
        syllables_per_second=_median(each.syllables_per_second for each in measured),
    )


def has_words(state: SegmentState) -> bool:
    """One without is a grunt or lies under another voice, so it tells little of its speaker."""
    return any(map(str.isalnum, state.transcript.text))


def _worth_as_anchor(state: SegmentState) -> tuple[float, float]:
    segment = state.segment
    purity = 1.0 if segment.speaker_purity is None else segment.speaker_purity
    usable_ms = min(segment.duration_ms, FULL_ANCHOR_MS) * purity * (1 - segment.overlap_ratio) ** 2
    return usable_ms, state.prior.acoustics.snr_db or 0.0


def neighbours_of(
    states: Sequence[SegmentState], index: int, policy: PlanningPolicy
) -> tuple[Neighbour, ...]:
    segment = states[index].segment
    found = []
    sides: tuple[tuple[Literal["previous", "next"], Sequence[SegmentState]], ...] = (
        ("previous", states[max(0, index - MAX_WORDLESS_BETWEEN - 1) : index][::-1]),
        ("next", states[index + 1 : index + MAX_WORDLESS_BETWEEN + 2]),
    )
    for position, others in sides:
        if (other := next(filter(has_words, others), None)) is None:
            continue
        text, limit = other.transcript.text, policy.neighbour_characters
        if position == "previous":
            gap_ms, text = segment.start_time - other.segment.end_time, text[-limit:]
        else:
            gap_ms, text = other.segment.start_time - segment.end_time, text[:limit]
        found.append(
            Neighbour(
                position=position,
                segment_id=other.segment_id,
                speaker_id=other.segment.speaker_id,
                is_same_speaker=other.segment.speaker_id == segment.speaker_id,
                gap_ms=gap_ms,
                text=text,
                likely_emotion=_likely_emotion(other),
            )
        )
    return tuple(found)


def _likely_emotion(state: SegmentState) -> str | None:
    scores = state.prior.emotion_scores or {}
    return next((name for name, p in scores.items() if p and p >= LIKELY_EMOTION_SCORE), None)


def recording_scene(states: Sequence[SegmentState]) -> RecordingScene:
    heard: Counter[tuple[str, str]] = Counter()
    for state in states:
        heard.update({(event.kind, event.name) for event in state.prior.sound_events or ()})
    pervasive = sorted(event for event, n in heard.items() if n > PERVASIVE_SHARE * len(states))
    return RecordingScene(
        snr_db=_median(state.prior.acoustics.snr_db for state in states),
        environment=next((name for kind, name in pervasive if kind == "scene"), None),
        background_sounds=tuple(name for kind, name in pervasive if kind == "background"),
    )


def recording_summary(
    states: Sequence[SegmentState],
    source_kind: str | None,
    topic: str | None,
    policy: PlanningPolicy,
) -> RecordingSummary:
    talk_ms: Counter[str] = Counter()
    language_ms: Counter[str | None] = Counter()
    for state in states:
        talk_ms[state.segment.speaker_id] += state.segment.duration_ms
        language_ms[state.segment.language] += state.segment.duration_ms
    ((leader, leader_ms),) = talk_ms.most_common(1)
    voices = sum(ms >= MIN_SPEAKER_SHARE * talk_ms.total() for ms in talk_ms.values())
    is_led = leader_ms >= MAIN_SPEAKER_SHARE * talk_ms.total()
    return RecordingSummary(
        form="monologue" if voices == 1 and is_led else "dialogue" if voices == 2 else "discussion",
        source_kind=source_kind and source_kind[:MAX_DESCRIPTION_CHARACTERS],
        topic=topic and topic[:MAX_DESCRIPTION_CHARACTERS],
        keywords=recurring_keywords(
            [state.transcript.text for state in states],
            policy.keywords,
            [state.segment.language for state in states],
        ),
        language=language_ms.most_common(1)[0][0],
        speaker_count=len(talk_ms),
        segment_count=len(states),
        main_speaker_id=leader if is_led else None,
    )


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(statistics.median(known), 2) if known else None
