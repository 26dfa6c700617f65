"""Links the speakers of separate requests by voice: `S01` means nothing outside its own reply."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from sa_pipeline.audio.clips import Samples
from sa_pipeline.models.calibration import calibration_of
from sa_pipeline.speakers.changes import TURN_PAUSE_MS
from sa_pipeline.speakers.clusters import unit
from sa_pipeline.speakers.groups import Groups, Judge, find_speakers, membership
from sa_pipeline.speakers.prints import take_prints
from sa_pipeline.speech.activity import Span, joined
from sa_pipeline.speech.protocols import TimelineInput

Voice = tuple[int, str]
"""A request's number, and a speaker's tag in its reply."""

HEARD_MS_PER_VOICE = 40_000


def link_voices(turns: dict[Voice, list[Span]], source: TimelineInput) -> dict[Voice, int]:
    """A speaker for each voice. Two of one reply stay apart, unless the user counted fewer."""
    voices, count = list(turns), source.hints.speakers
    if len({request for request, _ in voices}) <= 1 and len(voices) <= (count or len(voices)):
        return {voice: index for index, voice in enumerate(voices)}
    sums, seconds, judge = _voice_sums([turns[voice] for voice in voices], source)
    rows_by_request = defaultdict(list)
    for row, (request, _) in enumerate(voices):
        rows_by_request[request].append(row)

    speaker_of = np.zeros(len(voices), np.intp)
    known, known_seconds = sums[:0], seconds[:0]
    # The requests with the most speech go first, and so define the speakers.
    for rows in sorted(rows_by_request.values(), key=lambda rows: -seconds[rows].sum()):
        matches = _matches(sums[rows], seconds[rows], known, known_seconds, judge)
        for index, row in enumerate(rows):
            if index not in matches:
                matches[index] = len(known)
                known = np.vstack([known, np.zeros_like(sums[row])])
                known_seconds = np.append(known_seconds, np.float32(0))
            speaker_of[row] = speaker = matches[index]
            known[speaker] += sums[row]
            known_seconds[speaker] += seconds[row]
    if count and len(known) > count:
        speakers = find_speakers(Groups.unlinked(known, known_seconds), judge, count)
        centroids = unit(membership(speakers).T @ known)
        speaker_of = (unit(known) @ centroids.T).argmax(axis=1)[speaker_of]
    return dict(zip(voices, speaker_of.tolist(), strict=True))


def _matches(
    sums: Samples, seconds: Samples, known: Samples, known_seconds: Samples, judge: Judge
) -> dict[int, int]:
    """Pair voices with known speakers, one to one, where they are near enough to be the same."""
    likeness = unit(sums) @ unit(known).T
    no_links = np.zeros_like(likeness)
    odds = judge.odds(likeness, (seconds[:, np.newaxis], known_seconds), no_links, no_links)
    pairs = zip(*linear_sum_assignment(np.maximum(odds, 0), maximize=True), strict=True)
    return {int(row): int(col) for row, col in pairs if odds[row, col] > 0}


def _voice_sums(
    turns: Sequence[list[Span]], source: TimelineInput
) -> tuple[Samples, Samples, Judge]:
    """For each voice: its mean embedding times its seconds, and those seconds."""
    heard = [_longest_speech(own, source) for own in turns]
    prints = take_prints(
        source.enhanced, [span for own in heard for span in own], source.embedder()
    )
    owners = np.repeat(np.arange(len(heard)), [len(own) for own in heard])[prints.owners]
    sums = np.zeros((len(heard), prints.vectors.shape[1]), np.float32)
    np.add.at(sums, owners, prints.vectors * prints.seconds[:, np.newaxis])
    seconds = np.array([sum(span.duration for span in own) / 1000 for own in heard], np.float32)
    calibration = calibration_of(source.embedder())
    judge = Judge(calibration.odds, prints.spread(calibration))
    return unit(sums) * seconds[:, np.newaxis], seconds, judge


def _longest_speech(turns: list[Span], source: TimelineInput) -> list[Span]:
    speech = [
        span
        for turn in turns
        for span in joined(source.activity.speech(turn), TURN_PAUSE_MS) or [turn]
    ]
    chosen, total = [], 0
    for span in sorted(speech, key=lambda span: -span.duration):
        if total < HEARD_MS_PER_VOICE:
            chosen.append(Span(span.start, min(span.end, span.start + HEARD_MS_PER_VOICE)))
            total += span.duration
    return chosen
