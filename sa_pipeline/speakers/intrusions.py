"""Where a voice other than the main one may sound. A miss costs more here than a false alarm."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from sa_pipeline.audio.clips import Audio, Samples
from sa_pipeline.audio.masks import runs
from sa_pipeline.models.protocols import SpeakerEmbedder
from sa_pipeline.models.vad import FRAME_MS
from sa_pipeline.speakers.clusters import Stretch, membership
from sa_pipeline.speakers.groups import MIN_SPEAKER_SECONDS
from sa_pipeline.speakers.labels import Labelling, is_heard_apart
from sa_pipeline.speakers.local_voices import ALONE, MEMBERS, LocalVoices, spans_of_frames
from sa_pipeline.speakers.windows import embed_spans, sliding
from sa_pipeline.speech.activity import Span, frames_of, joined
from sa_pipeline.speech.phases import Phase

# Each pair is for where nobody talks over anybody, and for where they often do. There, a faint
# sign is likely to be a voice; in read speech it is not.
MAY_SOUND = (0.35, 0.07)
"""The segmentation model's chance of another voice that makes an intrusion."""
NEARER_BY = (0.24, 0.06)
"""How much more like another speaker a moment must sound, in spreads."""
EDGE_SHARE = 0.8
"""An intrusion lasts as long as the chance stays above this share of its limit."""
MIN_INTRUSION_MS = 192
PAUSE_REACH_MS = 1000
PROBE_MS = 640
SURELY_SOUNDS = 0.5
MIN_SECOND_VOICE_MS = 160
NEAR_STRETCHES = 40


def voices_beside(voices: LocalVoices, speech: Span, around: Span) -> list[Span]:
    """Where in `around` the segmentation model hears a voice but the main one of `speech`."""
    chances = _other_voice_chances(voices, speech, around)
    calm, lively = MAY_SOUND
    limit = calm * (lively / calm) ** voices.liveliness(speech)
    found = [
        (first, last)
        for first, last in runs(chances >= EDGE_SHARE * limit)
        if (chances[first:last] >= limit).sum() * FRAME_MS >= MIN_INTRUSION_MS
    ]
    return spans_of_frames(found, around)


def heard_intrusions(
    voices: LocalVoices, stretches: Sequence[Stretch], duration_ms: int
) -> Iterator[Span]:
    """Other voices inside each stretch and in the pauses beside it, and between stretches."""
    spans = [span for span, _ in stretches]
    middles = [(left.end + right.start) // 2 for left, right in pairwise(spans)]
    for span, (start, end) in zip(spans, pairwise([0, *middles, duration_ms]), strict=True):
        around = Span(max(start, span.start - PAUSE_REACH_MS), min(end, span.end + PAUSE_REACH_MS))
        yield from voices_beside(voices, span, around)

    # What has one speaker's name, but is heard as two voices.
    speakers, links = np.array([speaker for _, speaker in stretches]), voices.links(spans)
    own = membership(speakers)
    is_odd = is_heard_apart(*((each @ own).multiply(own).sum(axis=1) for each in links))
    for row in np.flatnonzero(is_odd).tolist():
        if spans[row].duration < MIN_SPEAKER_SECONDS * 1000:
            yield spans[row]
    is_change = is_heard_apart(*(each.diagonal(1) for each in links)) & (np.diff(speakers) == 0)
    for row in np.flatnonzero(is_change).tolist():
        yield Span(spans[row].end, max(spans[row + 1].start, spans[row].end + FRAME_MS))


def unlike_their_speaker(
    audio: Audio, labelling: Labelling, voices: LocalVoices, embedder: SpeakerEmbedder
) -> Iterator[Span]:
    """Moments that sound more like another speaker: replies too short to have changed a label."""
    if len(labelling.centroids) < 2:
        return
    probes = [sliding(span, PROBE_MS, 2) for span, _ in labelling.stretches]
    vectors = embed_spans(audio, list(chain(*probes)), embedder, Phase.REPLIES)
    for (span, speaker), own in zip(labelling.stretches, probes, strict=True):
        likeness = np.array([next(vectors) for _ in own]) @ labelling.centroids.T
        margins = np.delete(likeness, speaker, axis=1).max(axis=1) - likeness[:, speaker]
        frames = frames_of(span)
        sums = np.zeros(frames.stop - frames.start)
        limit = np.interp(voices.liveliness(span), (0, 1), NEARER_BY) * labelling.spread
        for part, margin in zip(map(frames_of, own), margins, strict=True):
            sums[part.start - frames.start : part.stop - frames.start] += margin - limit
        found = spans_of_frames(runs(sums > 0), span)
        yield from (each for each in found if each.duration >= MIN_INTRUSION_MS)


def find_second_voices(
    voices: LocalVoices, stretches: Sequence[Stretch], may_add_a_speaker: bool
) -> Iterator[Stretch]:
    """Where someone surely talks over the main speaker: the other one who is nearest in time."""
    talk: Counter[int] = Counter()
    for span, speaker in stretches:
        talk[speaker] += span.duration
    # For where nobody else has a turn nearby: those who talk most, or one who never has a turn.
    usual = [speaker for speaker, _ in talk.most_common(2)] + [max(talk) + 1] * may_add_a_speaker
    for index, (span, speaker) in enumerate(stretches):
        heard = spans_of_frames(runs(voices.overlap(frames_of(span)) >= SURELY_SOUNDS), span)
        near = stretches[max(0, index - NEAR_STRETCHES) : index + NEAR_STRETCHES]
        for both in joined(heard, MIN_SECOND_VOICE_MS):
            if both.duration >= MIN_SECOND_VOICE_MS:
                gaps = [(max(at.start - both.end, both.start - at.end), who) for at, who in near]
                likely = [who for _, who in sorted(gaps)] + usual
                yield from [(both, other) for other in likely if other != speaker][:1]


def _other_voice_chances(voices: LocalVoices, speech: Span, around: Span) -> Samples:
    frames, own = frames_of(around), frames_of(speech)
    is_own = np.zeros(frames.stop - frames.start, np.float32)
    is_own[own.start - frames.start : own.stop - frames.start] = 1
    sums, weights = np.zeros((2, len(is_own)), np.float32)
    for rows, heard in voices.windows(frames):
        main = (is_own[rows] @ heard @ MEMBERS).argmax()
        # A window that hears little of the speech cannot tell whose it is.
        weight = is_own[rows].sum()
        sums[rows] += weight * (1 - heard[:, 0] - heard[:, ALONE][:, main])
        weights[rows] += weight
    return np.divide(sums, np.maximum(weights, 1e-6), dtype=np.float32)
