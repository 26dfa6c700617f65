"""Finds where a channel is in opposite phase to the others, and mixes so that nothing cancels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import soundfile
from numpy.typing import NDArray

from sa_pipeline.audio.masks import Mask, runs
from sa_pipeline.schema.speech import Inversion, Recording

Float = TypeVar("Float", bound=np.floating)
Floats = NDArray[np.floating]

FRAME_S = 0.02
MIN_GAIN_DB = 8
"""A channel is turned over only where that makes the mix this much louder."""
MAX_GAIN_DB = 30
CHANGE_COST = 40
"""In decibels of gain, summed over frames. Full cancellation pays for two changes in 0.08 s."""
FADE_S = 0.003
_DELAY_MARGIN = 1.02
_WHITENING = 0.6
_SKEWS_A_FRAME = 80
"""Channels of one sound may lie a quarter of a millisecond apart, as on a tape."""
_PIECE_FRAMES = 1500
_LOOKAHEAD_FRAMES = 150
_NEAR_FRAMES = 50
_FAINT_SHARE = 0.01
"""A frame with less of the energy of the loudest one near it has less say."""


def with_inversions(recording: Recording, path: Path) -> Recording:
    """The recording once its stored audio, at `path`, has been searched."""
    inversions, warning = find_inversions(path), recording.warning
    if inversions:
        first_s = min(each.start for each in inversions) / recording.sample_rate
        note = f"its channels would cancel out, first at {first_s:.1f} s, and were mixed in phase"
        warning = f"{warning}; {note}" if warning else note
    return replace(recording, heard_channel=None, inversions=inversions, warning=warning)


def find_inversions(path: Path) -> tuple[Inversion, ...]:
    """The stretches of a stored file to turn over, ordered by channel and start."""
    found: list[Inversion] = []
    with soundfile.SoundFile(path) as file:
        if file.channels == 1:
            return ()
        size = _frame_size(file.samplerate)
        step, is_turned = _PIECE_FRAMES * size, None
        for at in range(0, file.frames, step):
            file.seek(at)
            piece = file.read(step + _LOOKAHEAD_FRAMES * size, dtype="float32")
            parts = [each for each in _inversions(piece, size, is_turned) if each.start < step]
            is_turned = {each.channel for each in parts if each.end >= step}
            found += [Inversion(p.channel, at + p.start, at + min(p.end, step)) for p in parts]
    merged: list[Inversion] = []
    for each in sorted(found):
        goes_on = merged and (merged[-1].channel, merged[-1].end) == (each.channel, each.start)
        merged.append(Inversion(each.channel, merged.pop().start, each.end) if goes_on else each)
    return tuple(merged)


def mix(
    block: NDArray[Float], inversions: Sequence[Inversion], at: int, frames: int, rate: int
) -> NDArray[Float]:
    """The mean of the channels of a block that starts `at` samples into `frames` of audio."""
    fade = max(1, round(FADE_S * rate))
    near = [
        each for each in inversions if at - fade < each.end and each.start - fade < at + len(block)
    ]
    block = block.copy() if near else block
    for each in near:
        block[max(0, each.start - at) : max(0, each.end - at), each.channel] *= -1
    mixed = block.mean(axis=1, dtype=block.dtype)
    # Which channel was at fault is unknown, so the mix itself may change sign: it passes through 0.
    for change in {edge for each in near for edge in (each.start, each.end)} - {0, frames}:
        places = np.arange(max(0, change - fade - at), min(len(mixed), change + fade - at))
        mixed[places] *= np.sin(np.pi / 2 * (at + places + 0.5 - change) / fade) ** 2
    return mixed


def mix_alone(block: NDArray[Float], rate: int) -> NDArray[Float]:
    """The mix of a block that is judged without its neighbours."""
    return mix(block, list(_inversions(block, _frame_size(rate), None)), 0, len(block), rate)


def _frame_size(rate: int) -> int:
    return max(1, round(FRAME_S * rate))


def _inversions(piece: Floats, size: int, turned: set[int] | None) -> Iterator[Inversion]:
    """Each channel against the sum of those before it. `turned` is the state at the start."""
    count = -(-len(piece) // size)
    total, loudest = np.zeros((count, size)), np.zeros(count)
    for channel in range(piece.shape[1]):
        frames = np.pad(piece[:, channel].astype(float), (0, count * size - len(piece)), "edge")
        frames = frames.reshape(count, size)
        frames -= frames.mean(axis=1, keepdims=True)
        if channel:
            was_turned = None if turned is None else channel in turned
            # At the level of one channel, so that many which agree do not hide one that does not.
            scale = np.sqrt(np.minimum(loudest / (_products(total, total) + 1e-20), 1))
            evidence = _evidence(total * scale[:, None], frames)
            for first, last in runs(_best_path(evidence, was_turned)):
                start = _change_near(first, total, frames, -1)
                end = min(_change_near(last, total, frames, 1), len(piece))
                stretch = frames.reshape(-1)[start:end]
                if start < end and not _is_delayed(total.reshape(-1)[start:end], stretch, size):
                    stretch *= -1
                    yield Inversion(channel, start, end)
        total += frames
        loudest = np.maximum(loudest, _products(frames, frames))


def _products(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->i", left, right)


def _evidence(others: Floats, frames: Floats) -> Floats:
    """For each frame, how much speaks for turning the channel over."""
    from scipy.ndimage import maximum_filter1d

    energy = _products(others, others) + _products(frames, frames)
    shared = 2 * _products(others, frames)
    floor = energy * 10 ** (-MAX_GAIN_DB / 10) + 1e-20
    gain_db = 10 * np.log10((energy - shared + floor) / (energy + shared + floor))
    faint = _FAINT_SHARE * maximum_filter1d(energy, 2 * _NEAR_FRAMES + 1) + 1e-20
    return np.minimum(energy / faint, 1) * (gain_db - MIN_GAIN_DB)


def _best_path(evidence: Floats, was_turned: bool | None) -> Mask:
    """Viterbi's path through two states, which needs only the lead of one over the other."""
    lead = 0.0 if was_turned is None else CHANGE_COST * (1.0 if was_turned else -1.0)
    leads = []
    for value in evidence.tolist():
        lead = min(max(lead, -CHANGE_COST), CHANGE_COST) + value
        leads.append(lead)
    # In doubt at the end, a channel stays as it was last known to be.
    is_turned = next((x > 0 for x in reversed(leads) if abs(x) > CHANGE_COST), bool(was_turned))
    path = []
    for lead in reversed(leads):
        is_turned = lead > 0 if abs(lead) > CHANGE_COST else is_turned
        path.append(is_turned)
    return np.array(path[::-1], dtype=bool)


def _is_delayed(others: Floats, stretch: Floats, most: int) -> bool:
    """Whether a delay fits better: one loud harmonic can cancel between spaced microphones."""
    size = 1 << (len(stretch) + most).bit_length()
    shared = np.fft.rfft(others, size) * np.fft.rfft(stretch, size).conj()
    # Partly whitened, so that the other harmonics have a say.
    by_lag = np.fft.irfft(shared / (np.abs(shared) ** _WHITENING + 1e-20))
    skew = most // _SKEWS_A_FRAME
    opposed = -by_lag[np.arange(-skew, skew + 1)].min()
    return bool(np.abs(by_lag[np.arange(-most, most)]).max() > _DELAY_MARGIN * opposed)


def _change_near(edge: int, others: Floats, frames: Floats, sign_after: int) -> int:
    """The sample, within a frame of this frame's start, at which the channels' product turns."""
    size = frames.shape[1]
    if edge in (0, len(frames)):
        return edge * size
    near = slice(edge - 1, edge + 1)
    agreement = np.cumsum(others[near] * frames[near] * sign_after)
    return (edge - 1) * size + 1 + int(agreement[:-1].argmin())
