"""For recordings with one speaker on each channel: tells a channel's own voice from bleed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

import numpy as np
import soundfile
from scipy.ndimage import median_filter

from sa_pipeline import observe
from sa_pipeline.audio.clips import Audio, Samples
from sa_pipeline.audio.masks import Mask, runs
from sa_pipeline.errors import RecordingError
from sa_pipeline.models.vad import FRAME_MS
from sa_pipeline.schema.speech import Turn
from sa_pipeline.speech.activity import (
    PAD_MS,
    SPEECH_ENDS,
    Span,
    detect_activity,
    frames_of,
    joined,
)
from sa_pipeline.speech.clips import on_channel

MAX_CHANNELS = 8
"""As many as FLAC holds."""
BLEED_MARGIN_DB = 8
"""A channel's own voice lies this far above what the other voices leave on it."""
ECHO_FRAMES = 12
ECHO_DECAY_DB = 2.5
"""A frame's fall. Bleed has crossed the room, so it dies away later than the voice itself."""
ABOVE_NOISE_DB = 6
MIN_SEPARATION_DB = 3
MIN_OWN_MS = 160
OWN_PAUSE_MS = 400
AUDIBLE_DB = -40
"""Bleed counts from a hundredth of the own voice's amplitude, if the noise does not cover it."""
BLEED_FRAMES = 151
"""Bleed is measured on the nearest five seconds of a voice: people and microphones move."""
MIN_MEASURED_FRAMES = 5


@dataclass(frozen=True, slots=True)
class GatedAudio(Audio):
    """Silent wherever the gate, which has a value a VAD frame, is shut."""

    gate: Mask = field(kw_only=True, compare=False)

    def read_frames(self, start: int, stop: int) -> Samples:
        samples = Audio.read_frames(self, start, stop)
        step = 1000 / FRAME_MS / self.sample_rate
        near = np.arange(int(start * step) - 1, int(stop * step) + 2)
        places = (start + np.arange(len(samples))) * step
        gains = np.interp(places, near + 0.5, self.gate.take(near, mode="clip"))
        return samples * gains.astype(np.float32)


@dataclass(frozen=True)
class Channel:
    index: int
    talks: Mask
    """For each VAD frame, whether its own speaker is talking."""
    gate: Mask
    levels_db: Samples
    audible_on: dict[int, Mask] = field(default_factory=dict)
    """For each other channel, the frames in which this one's speaker can be heard on it."""

    def without_bleed(self, audio: Audio) -> Audio:
        return GatedAudio(audio.path, audio.sample_rate, audio.frames, self.index, gate=self.gate)

    def claim(self, spans: Sequence[Span]) -> tuple[int, float]:
        """The channel with the highest claim holds the voice of these spans."""
        frames = np.r_[tuple(map(frames_of, spans))]
        frames = np.minimum(frames, len(self.talks) - 1)
        return int(self.talks[frames].sum()), float(self.levels_db[frames].sum())


def check_channel_count(count: int) -> None:
    if not 2 <= count <= MAX_CHANNELS:
        raise RecordingError(
            f"one speaker per channel needs 2 to {MAX_CHANNELS} channels, and this file has "
            f"{count}: annotate it with --no-speaker-per-channel"
        )


def split_channels(audio: Audio) -> list[Channel]:
    """Each speaker must be louder on their own channel than on any other."""
    count = soundfile.info(audio.path).channels
    with observe.observing(observe.Observation()):  # too brief for a part of the progress bar
        activities = [detect_activity(on_channel(audio, index)) for index in range(count)]
    levels = np.stack([activity.levels_db for activity in activities])
    is_speech = np.stack([activity.probabilities >= SPEECH_ENDS for activity in activities])
    is_own = is_speech & (levels > np.quantile(levels, 0.02, axis=1)[:, None] + ABOVE_NOISE_DB)
    leads = is_speech & (levels == levels.max(axis=0))
    for source, other in permutations(range(len(levels)), 2):
        if not leads[source].any():
            continue
        loud = leads[source] & (levels[source] >= np.median(levels[source, leads[source]]))
        bleed_db = float(np.median(levels[other, loud] - levels[source, loud]))
        if bleed_db > -MIN_SEPARATION_DB and source == leads.sum(axis=1).argmax():
            raise RecordingError(
                f"channels {min(source, other)} and {max(source, other)} hold nearly the same "
                "sound, not a speaker each: annotate it with --no-speaker-per-channel"
            )
        limit = _with_echo(levels[source]) + min(bleed_db + BLEED_MARGIN_DB, 0)
        is_own[other] &= (levels[other] > limit) | ~is_speech[source]
    channels = [_channel(index, own, levels[index]) for index, own in enumerate(is_own)]
    is_pause = ~np.any([channel.gate for channel in channels], axis=0)
    return [
        replace(
            source,
            audible_on={
                own.index: _audible(source, own, is_pause) for own in channels if own is not source
            },
        )
        for source in channels
    ]


def turns_by_channel(turns: Sequence[Turn], channels: Sequence[Channel]) -> list[list[Turn]]:
    """A supplied timeline's turns for each channel. Those of one speaker stay together."""
    groups: defaultdict[str | int, list[Turn]] = defaultdict(list)
    for index, turn in enumerate(turns):
        groups[turn.speaker_id or index].append(turn)
    shares: list[list[Turn]] = [[] for _ in channels]
    for group in groups.values():
        spans = [Span(turn.start_time, turn.end_time) for turn in group]
        shares[max(channels, key=lambda channel: channel.claim(spans)).index] += group
    return shares


def audible_others(own: Channel, channels: Sequence[Channel]) -> list[Span]:
    """The ordered spans in which another channel's speaker can be heard on this one."""
    others = np.any([each.audible_on[own.index] for each in channels if each is not own], axis=0)
    return [Span(first * FRAME_MS, last * FRAME_MS) for first, last in runs(others)]


def _audible(source: Channel, own: Channel, is_pause: Mask) -> Mask:
    """Under the own voice bleed cannot be measured, so it is inferred from where it can."""
    if not source.talks.any():
        return source.talks
    is_loud = source.talks & (source.levels_db >= np.median(source.levels_db[source.talks]))
    alone = np.flatnonzero(is_loud & ~own.gate)
    if len(alone) < MIN_MEASURED_FRAMES:
        return source.talks
    noise_db = own.levels_db.min()
    if is_pause.sum() >= MIN_MEASURED_FRAMES:
        noise_db = np.median(own.levels_db[is_pause])
    excess = 10 ** (own.levels_db[alone] / 10) - 10 ** (noise_db / 10)
    gains_db = 10 * np.log10(np.maximum(excess, 1e-20)) - source.levels_db[alone]
    gains_db = median_filter(gains_db, min(BLEED_FRAMES, len(alone)), mode="reflect")
    bleed_db = _with_echo(source.levels_db) + np.interp(np.arange(len(is_loud)), alone, gains_db)
    faintest_db = noise_db
    if own.talks.any():
        faintest_db = max(noise_db, _mean_db(own.levels_db[own.talks]) + AUDIBLE_DB)
    is_audible = source.talks & (bleed_db > faintest_db)
    for first, last in runs(source.talks):
        # An audible utterance counts whole, so that no clip keeps its faint first or last sound.
        is_audible[first:last] |= _mean_db(bleed_db[first:last]) > faintest_db
    return _stretches(is_audible)


def _mean_db(levels_db: Samples) -> float:
    return float(10 * np.log10(np.mean(10 ** (levels_db / 10))))


def _with_echo(levels: Samples) -> Samples:
    held = levels.copy()
    for lag in range(1, ECHO_FRAMES):
        held[lag:] = np.maximum(held[lag:], levels[:-lag] - lag * ECHO_DECAY_DB)
    return held


def _channel(index: int, is_own: Mask, levels: Samples) -> Channel:
    talks, gate = _stretches(is_own), np.zeros_like(is_own)
    for first, last in runs(talks):
        gate[frames_of(Span(max(0, first * FRAME_MS - PAD_MS), last * FRAME_MS + PAD_MS))] = True
    return Channel(index, talks, gate, levels)


def _stretches(is_voice: Mask) -> Mask:
    """With short pauses filled, and without what is too brief for a syllable."""
    spans = (Span(first * FRAME_MS, last * FRAME_MS) for first, last in runs(is_voice))
    kept = np.zeros_like(is_voice)
    for frames in map(frames_of, joined(spans, OWN_PAUSE_MS)):
        kept[frames] = is_voice[frames].sum() * FRAME_MS >= MIN_OWN_MS
    return kept
