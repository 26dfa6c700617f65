"""Who speaks when: for the VAD's speech, or for turns that something else has cut."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from sa_pipeline.audio.clips import Audio
from sa_pipeline.models.calibration import calibration_of
from sa_pipeline.models.protocols import SpeakerEmbedder
from sa_pipeline.schema.speech import Turn
from sa_pipeline.speakers.changes import TURN_PAUSE_MS, one_voice_pieces
from sa_pipeline.speakers.clusters import Labels, Stretch, unit
from sa_pipeline.speakers.groups import Groups, Judge, find_speakers, membership
from sa_pipeline.speakers.intrusions import heard_intrusions, unlike_their_speaker, voices_beside
from sa_pipeline.speakers.labels import Labelling, label_windows
from sa_pipeline.speakers.local_voices import LocalVoices, hear_voices
from sa_pipeline.speakers.prints import VoicePrints, take_prints
from sa_pipeline.speakers.second_voices import find_second_voices
from sa_pipeline.speech.activity import Activity, Span, joined, reaching
from sa_pipeline.speech.protocols import TimelineInput

PAUSE_REACH_MS = 600
GIVEN_ID_SHARE = 0.9


@dataclass(frozen=True)
class Diarization:
    stretches: list[Stretch]
    """The speech between pauses and changes of the main speaker, in order, with that speaker."""
    second_voices: list[Stretch]
    """Where another speaker surely talks over the main one, in order."""
    intrusions: list[Span]
    """Where a voice other than the main one may sound, pauses included. Ordered and disjoint."""

    def purity(self, turn: Turn) -> float | None:
        """The share of the turn's speech in which only its speaker sounds."""
        whole = Span(turn.start_time, turn.end_time)
        speech_ms = own_ms = 0
        for span in reaching(self._speech, whole):
            part = Span(max(span.start, whole.start), min(span.end, whole.end))
            speech_ms += part.duration
            if str(self._speakers[span]) == turn.speaker_id:
                others = reaching(self.intrusions, part)
                own_ms += part.duration - sum(map(part.shared_with, others))
        return round(own_ms / speech_ms, 4) if speech_ms else None

    @cached_property
    def _speakers(self) -> dict[Span, int]:
        return dict(self.stretches)

    @cached_property
    def _speech(self) -> list[Span]:
        return list(self._speakers)


def diarize(source: TimelineInput) -> Diarization:
    activity, count = source.activity, source.hints.speakers
    if not activity.speech():
        return Diarization([], [], [])
    voices = hear_voices(source.original, activity, source.segmenter())
    if count == 1:
        stretches = [(span, 0) for span in activity.speech()]
        replies = []
    else:
        stretches, labelling = _main_speakers(source, voices)
        embedder = source.embedder()
        replies = list(
            unlike_their_speaker(source.enhanced, stretches, voices, embedder, labelling)
        )
    intrusions = [*replies, *heard_intrusions(voices, stretches, activity.duration_ms)]
    second_voices = list(find_second_voices(voices, stretches, may_add_a_speaker=not count))
    intrusions += [span for span, _ in second_voices]
    return Diarization(stretches, second_voices, joined(sorted(intrusions), 1))


def other_voices(source: TimelineInput, turns: Sequence[Turn]) -> list[list[Span]]:
    """For each turn, where a voice other than its main one may sound."""
    if not turns:
        return []
    voices = hear_voices(source.original, source.activity, source.segmenter())
    spans = [Span(turn.start_time, turn.end_time) for turn in turns]
    return [voices_beside(voices, span, span) for span in spans]


def _main_speakers(source: TimelineInput, voices: LocalVoices) -> tuple[list[Stretch], Labelling]:
    pieces, embedder = one_voice_pieces(source.activity, voices), source.embedder()
    prints = take_prints(source.enhanced, pieces, embedder)
    found = label_windows(prints, voices, calibration_of(embedder), source.hints.speakers)
    stretches = [
        stretch
        for piece, rows in zip(pieces, prints.rows_by_span(), strict=True)
        for stretch in _stretches(piece, rows, prints, found.labels, source.activity)
    ]
    return stretches, found


def with_speakers(
    turns: Sequence[Turn],
    audio: Audio,
    activity: Activity,
    embedder: SpeakerEmbedder,
    count: int | None,
) -> list[Turn]:
    """Fill in missing speakers by voice. A voice that other turns have named keeps that name."""
    spans, turn_of_span = [], []
    for index, turn in enumerate(turns):
        whole = Span(turn.start_time, turn.end_time)
        speech = joined(activity.speech(whole), TURN_PAUSE_MS) or [whole]
        spans += speech
        turn_of_span += [index] * len(speech)
    prints = take_prints(audio, spans, embedder)
    calibration, owners = calibration_of(embedder), np.array(turn_of_span)[prints.owners]
    rows_by_turn = replace(prints, owners=owners).rows_by_span()
    heard = np.bincount(turn_of_span, [span.duration / 1000 for span in spans]).astype(np.float32)
    means = unit(membership(owners).T @ (prints.vectors * prints.seconds[:, np.newaxis]))
    groups = Groups.unlinked(means * heard[:, np.newaxis], heard)
    speakers = find_speakers(groups, Judge(calibration.odds, prints.spread(calibration)), count)
    centroids = unit(membership(speakers).T @ groups.sums)
    likeness, seconds = prints.vectors @ centroids.T, prints.seconds
    voices = [int((seconds[rows] @ likeness[rows]).argmax()) for rows in rows_by_turn]
    names = _voice_names(turns, voices)
    completed = []
    for turn, voice, rows in zip(turns, voices, rows_by_turn, strict=True):
        purity = float(np.average(likeness[rows].argmax(axis=1) == voice, weights=seconds[rows]))
        found = replace(turn, speaker_id=names[voice], speaker_purity=round(purity, 4))
        completed.append(turn if turn.speaker_id else found)
    return completed


def _stretches(
    run: Span, rows: range, prints: VoicePrints, labels: Labels, activity: Activity
) -> list[tuple[Span, int]]:
    """Cut a run where the label changes, in a short pause if one is near."""
    speech = activity.speech(run)
    pauses = [left.end for left in speech[:-1]]
    cuts, speakers = [run.start], [int(labels[rows[0]])]
    for before, after in pairwise(rows):
        if labels[before] != labels[after]:
            middle = int(prints.starts[after] + prints.ends[before]) // 2
            near = [(abs(pause - middle), pause) for pause in pauses if pause > cuts[-1]]
            cut = min(near)[1] if near and min(near)[0] <= PAUSE_REACH_MS else middle
            cuts.append(max(cut, cuts[-1]))
            speakers.append(int(labels[after]))
    return [
        (Span(max(span.start, start), min(span.end, end)), speaker)
        for (start, end), speaker in zip(pairwise([*cuts, run.end]), speakers, strict=True)
        for span in speech
        if span.shared_with(Span(start, end))
    ]


def _voice_names(turns: Sequence[Turn], voices: Sequence[int]) -> dict[int, str]:
    named: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for turn, voice in zip(turns, voices, strict=True):
        if turn.speaker_id:
            named[voice][turn.speaker_id] += turn.end_time - turn.start_time
    # Longer than every given id, and so equal to none.
    prefix = "?" * max(len(turn.speaker_id or "") for turn in turns)
    names = {voice: f"{prefix}{voice}" for voice in voices}
    for voice, durations in named.items():
        [(name, duration)] = durations.most_common(1)
        if duration >= GIVEN_ID_SHARE * durations.total():
            names[voice] = name
    return names
