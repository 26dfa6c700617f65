"""Vocal events, background sounds and the room, from heads on the encoder's windows."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from sa_pipeline.audio.clips import MODEL_RATE
from sa_pipeline.models.protocols import UNIDENTIFIED
from sa_pipeline.models.sliding import stretches
from sa_pipeline.models.windows import BLOCK_SAMPLES, Features, Head, Scores, Window, heads_in
from sa_pipeline.schema.priors import SoundEvent

WEIGHTS = Path(__file__).parent / "weights" / "sound_heads.npz"

MIN_WINDOW_SECONDS = 0.8
"""A shorter window says too little of the background and the room, and may be all laugh."""
NOTICED_FROM = 0.7
KIND_FROM = {"music": 0.9}
"""The kinds that could be measured on new sources, and the probability that each needs."""
ROOM_FROM = {"dry_room": 0.8, "small_room": 0.7, "large_room": 0.7}
NOT_SPEECH_FROM = 0.3
"""From here a stretch may be a laugh or the like, so that nobody may say there is none."""
BRIDGED_BLOCKS = 3
"""Stretches this close are one: a single "ha" on its own sounds like a cough."""
CAPTIONED_FROM = 0.7
CAPTIONS_A_WINDOW = 2
"""A caption costs as much as ten seconds of the heads, so only the surest stretches get one."""
COUGH_FROM = 0.7
COUGH_CAPTION_FROM = 0.2
COUGH_FROM_ODDS = 5
"""The captions' odds on a cough against any other sound but a laugh, such as a cleared throat."""
LAUGH_FROM_ODDS = 400
"""Their odds on a laugh against a cough. Whisper leans far towards laughs."""
LAUGH_FROM = 0.3

Caption = Callable[[int, int], Scores]
"""From a span of the clip's samples, the probability of each vocal event's caption."""


def settings() -> tuple[object, ...]:
    """The weights and every threshold, for the heads' revision."""
    return (
        hashlib.sha256(WEIGHTS.read_bytes()).hexdigest(),
        (BLOCK_SAMPLES, MIN_WINDOW_SECONDS, NOTICED_FROM, sorted((KIND_FROM | ROOM_FROM).items())),
        (NOT_SPEECH_FROM, BRIDGED_BLOCKS, CAPTIONED_FROM, CAPTIONS_A_WINDOW),
        (COUGH_FROM, COUGH_CAPTION_FROM, COUGH_FROM_ODDS, LAUGH_FROM_ODDS, LAUGH_FROM),
    )


@cache
def shipped_heads() -> dict[str, Head]:
    with np.load(WEIGHTS) as file:
        return heads_in(file)


def scene_features(window: Window) -> Features:
    return np.concatenate([window.quiet, window.mean, window.bands])


def vocal_features(window: Window) -> Features:
    """The upper half of the layers, which tell speech from other sound."""
    return window.blocks[:, window.blocks.shape[1] // 2 :]


def sound_events(
    heads: Mapping[str, Head], windows: Sequence[Window], caption: Caption
) -> list[SoundEvent]:
    """Timed from the clip's start."""
    events: list[SoundEvent] = []
    for window in windows:
        vocal = heads["vocal"]
        blocks = vocal.probabilities(vocal_features(window))
        events += (found := list(vocal_events(vocal.classes, blocks, window, caption)))
        if window.stop - window.start >= MIN_WINDOW_SECONDS * MODEL_RATE:
            features = scene_features(window)
            background, kinds, rooms = (
                heads[name].scores(features) for name in ("background", "kind", "room")
            )
            events += scene_events(background, kinds, rooms, window)
        elif not found:
            events.append(SoundEvent("vocal", UNIDENTIFIED, *_span(window), 0.0))
    return _joined(events)


def scene_events(
    background: dict[str, float], kinds: dict[str, float], rooms: dict[str, float], window: Window
) -> Iterator[SoundEvent]:
    span = _span(window)
    kind = max(kinds, key=kinds.__getitem__)
    is_named = kinds[kind] >= KIND_FROM.get(kind, np.inf)
    if is_named:
        yield SoundEvent("background", kind, *span, kinds[kind])
    elif background["background"] >= NOTICED_FROM:
        yield SoundEvent("background", UNIDENTIFIED, *span, background["background"])
    room = max(rooms, key=rooms.__getitem__)
    # A street has no echo either, and noise hides a room's.
    is_quiet = not is_named and background["quiet"] > background["background"]
    if rooms[room] >= ROOM_FROM[room] and (is_quiet or room != "dry_room"):
        yield SoundEvent("scene", room, *span, rooms[room])


def vocal_events(
    classes: Sequence[str], blocks: Features, window: Window, caption: Caption
) -> Iterator[SoundEvent]:
    """`blocks` has each block's probabilities. A stretch that is not speech is one event."""
    smooth = smoothed(blocks)
    strange, cough = 1 - smooth[:, classes.index("speech")], smooth[:, classes.index("cough")]
    found = stretches(strange >= NOT_SPEECH_FROM, BRIDGED_BLOCKS)
    for rank, at in enumerate(sorted(found, key=lambda at: -strange[at].sum())):
        start = window.start + at.start * BLOCK_SAMPLES
        stop = min(window.start + at.stop * BLOCK_SAMPLES, window.stop)
        name, score = UNIDENTIFIED, 0.0
        if rank < CAPTIONS_A_WINDOW and strange[at].max() >= CAPTIONED_FROM:
            captions = caption(max(start - BLOCK_SAMPLES, 0), stop + BLOCK_SAMPLES)
            name, score = _vocal_name(float(cough[at].max()), captions)
        yield SoundEvent("vocal", name, _milliseconds(start), _milliseconds(stop), score)


def _vocal_name(cough: float, captions: Scores) -> tuple[str, float]:
    """The head takes laughs, sneezes and cleared throats for coughs, so alone it names none."""
    laugh = captions["laugh"]
    rival = max(chance for name, chance in captions.items() if name not in ("cough", "laugh"))
    needed = max(COUGH_CAPTION_FROM, laugh, COUGH_FROM_ODDS * rival)
    if cough >= COUGH_FROM and captions["cough"] >= needed:
        return "cough", cough
    if laugh >= max(LAUGH_FROM, LAUGH_FROM_ODDS * captions["cough"]):
        return "laugh", laugh
    return UNIDENTIFIED, 0.0


def smoothed(blocks: Features) -> Features:
    padded = np.pad(blocks, ((1, 1), (0, 0)), mode="edge")
    return 0.4 * blocks + 0.3 * (padded[:-2] + padded[2:])


def _joined(events: list[SoundEvent]) -> list[SoundEvent]:
    """What runs on into the next window is one event."""
    joined: list[SoundEvent] = []
    for event in sorted(events, key=lambda each: (each.kind, each.name, each.start_time)):
        start, score = event.start_time, event.score
        last = joined[-1] if joined else None
        if last and (last.kind, last.name, last.end_time) == (event.kind, event.name, start):
            start, score = last.start_time, max(joined.pop().score, score)
        joined.append(SoundEvent(event.kind, event.name, start, event.end_time, score))
    return joined


def _span(window: Window) -> tuple[int, int]:
    return _milliseconds(window.start), _milliseconds(window.stop)


def _milliseconds(samples: int) -> int:
    return samples * 1000 // MODEL_RATE
