"""The speakers of a recording as a user knows them, and the ways of naming one."""

from collections import defaultdict
from dataclasses import dataclass

from sa_pipeline.errors import DamageError, RecordingError, UsageError
from sa_pipeline.operations.cleanup import known_ids
from sa_pipeline.schema.corrections import Place
from sa_pipeline.schema.ids import recording_of
from sa_pipeline.schema.speech import Segment
from sa_pipeline.schema.tables import TIMELINES
from sa_pipeline.stages.corrections.corrected import applied_by_segment
from sa_pipeline.stages.corrections.naming import unknown_segment
from sa_pipeline.stages.corrections.placement import Placement
from sa_pipeline.store.corrections import read_log
from sa_pipeline.store.erasures import checked_erasure, is_due, read_erasure
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import read_pointer
from sa_pipeline.store.results import read_rows
from sa_pipeline.store.soundness import Inspection


@dataclass(frozen=True)
class Speaker:
    recording_id: str
    speaker_id: str
    name: str | None
    """One that a user gave."""
    seconds: float
    segment_id: str
    """Their longest. Unlike a speaker's number, it cannot come to mean someone else."""
    text: str
    segment_ids: frozenset[str]


def placement_of(home: Home, recording_id: str) -> Placement:
    """The current timeline with every correction, less what an unfinished erasure will take."""
    pointer = read_pointer(home, recording_id)
    erasure, info = checked_erasure(home, pointer), pointer.results.get(TIMELINES.name)
    if info is None:
        raise RecordingError(f"{recording_id} has no speakers yet: run `sa-pipeline backfill`")
    with Inspection(home, recording_id) as inspection:
        if fault := inspection.fault(info):
            raise DamageError(f"{fault}: run `sa-pipeline backfill`")
    segments = read_rows(home, recording_id, TIMELINES, info)
    left = [each for each in segments if not (erasure and erasure.takes(each))]
    return Placement(read_log(home, recording_id), left)


def speakers_in(home: Home, recording_id: str) -> list[Speaker]:
    placement = placement_of(home, recording_id)
    corrections = applied_by_segment(placement.rows(recording_id))
    by_speaker: defaultdict[str, list[Segment]] = defaultdict(list)
    for segment in placement.timeline.segments:
        by_speaker[placement.speaker_of[segment.segment_id]].append(segment)
    speakers = []
    for speaker_id, own in by_speaker.items():
        longest = max(own, key=lambda each: (bool(each.text), each.duration_ms))
        corrected = {field: row.value for field, row in corrections[longest.segment_id].items()}
        speakers.append(
            Speaker(
                recording_id,
                speaker_id,
                corrected.get("speaker_name"),
                sum(each.duration_ms for each in own) / 1000,
                longest.segment_id,
                corrected.get("text") or longest.text,
                frozenset(each.segment_id for each in own),
            )
        )
    return speakers


def is_exact(who: str) -> bool:
    """Whether it has the form of a segment's id, or of RECORDING_ID:SPEAKER."""
    recording_id, colon, _ = who.partition(":")
    return bool(recording_of(f"{recording_id}-{0:08}-{0:08}" if colon else who))


def named_speaker(home: Home, who: str) -> Speaker | None:
    """The speaker that an exact name means. None if they are erased, or about to be."""
    recording_id, _, speaker_id = (recording_of(who) or who).partition(":")
    erasure = read_erasure(home, recording_id)
    was_erased = False
    if erasure and recording_of(who):
        start, end = map(int, who.split("-")[2:4])
        was_erased = erasure.was_spoken(Place(start, end))
    elif erasure:
        was_erased = is_due(erasure, read_pointer(home, recording_id))
    try:
        speakers = speakers_in(home, known_ids(home, [recording_id])[0])
    except (UsageError, RecordingError):
        if was_erased and recording_of(who):
            return None
        raise
    for speaker in speakers:
        if who in speaker.segment_ids or speaker.speaker_id == speaker_id:
            return speaker
    if was_erased:
        return None
    if recording_of(who):
        raise unknown_segment(who)
    known = ", ".join(each.speaker_id for each in speakers) or "none"
    raise UsageError(f"{recording_id} has no speaker {speaker_id!r}; it has {known}")
