"""Speech with known sounds, in a known room. Each is drawn apart, so none betrays another."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d

from sa_pipeline.audio.clips import MODEL_RATE, Samples, resample
from training import augment, synthetic
from training.corpus import Row

FOLDS = 4
KINDS = {
    "music": ("music",),
    "voices": ("crowd", "babble"),
    "weather": ("rain", "thunder", "wind"),
    "water": ("sea_waves", "stream", "pouring_water"),
    "animal": ("dog", "rooster", "birds", "crickets", "cat"),
    "vehicle": ("helicopter", "traffic", "train", "airplane", "car_horn", "engine", "siren"),
    "machine": ("chainsaw", "clock_tick", "hum", "vacuum_cleaner", "washing_machine", "alarm"),
    "applause": ("applause",),
    "noise": ("noise",),
    "other": ("fire", "door_knock", "footsteps", "keyboard"),
}
"""The sounds that each class of `background_sound` stands for."""
KIND_OF = {sound: kind for kind, sounds in KINDS.items() for sound in sounds}

_BACKGROUND_SHARES = {"music": 5, "babble": 1.5, "noise": 1.2, "hum": 1.2, "crowd": 0.4}
_BACKGROUND_SHARES |= dict.fromkeys(("rain", "sea_waves", "fire", "dog", "rooster"), 1)
_BACKGROUND_SHARES |= dict.fromkeys(("helicopter", "chainsaw", "clock_tick"), 1)
_BACKGROUND_SHARES |= dict.fromkeys(("birds", "crickets", "thunder", "wind", "traffic"), 0.3)
# Speech and other sounds are spliced in too, or a seam alone would mean a cough.
_SPLICE_SHARES = {"cough": 8, "sneeze": 2, "baby_cry": 2, "bursts": 2, "speech": 3.5}
_SPLICE_SHARES |= {"dog": 1, "rooster": 0.4, "clock_tick": 0.4, "chainsaw": 0.3, "fire": 0.4}
_SYNTHETIC = {"music": synthetic.music, "noise": synthetic.noise, "hum": synthetic.hum}

samples_of = cache(Row.samples)


@dataclass(frozen=True)
class Truth:
    """What was done to a clip. Empty where nothing was."""

    background: str = ""
    snr_db: float = np.inf
    room: str = ""
    spliced: str = ""
    splice_start: int = 0
    splice_loud: tuple[bool, ...] = ()
    """For each 10 ms of the spliced sound, whether it sounds."""


def fold_of(row: Row) -> int:
    return zlib.crc32(row.speaker.encode()) % FOLDS


class Mixer:
    """A clip meets only sounds of its own fold, so that a held-out fold is new in every way."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rooms = [row for row in rows if row.kind == "rir"]
        self._sounds: defaultdict[tuple[str, int], list[Row]] = defaultdict(list)
        tracks = sorted({row.speaker for row in rows if row.sound == "music"})
        for row in rows:
            fold = tracks.index(row.speaker) % FOLDS if row.sound == "music" else fold_of(row)
            self._sounds[row.sound or row.kind, fold].append(row)

    def scene(self, row: Row, random: Generator, *, splices: bool = False) -> tuple[Samples, Truth]:
        samples, truth, fold = augment.tight_cut(row.samples(), random), Truth(), fold_of(row)
        # A slightly different voice: small enough to leave its gender and age as they were.
        samples = _at_speed(samples, 0.04, random)
        if splices:
            name = self.draw(_SPLICE_SHARES, fold, random)
            sound = self._to_splice(name, samples, fold, random)
            samples, truth = splice(samples, sound, name, random.uniform(-9, 6), random)
        if random.random() < (0.25 if splices else 0.42):
            name, response = self._room(fold, random)
            samples, truth = synthetic.reverberate(samples, response), replace(truth, room=name)
        if random.random() < (0.3 if splices else 0.62):
            name = self.draw(_BACKGROUND_SHARES, fold, random)
            snr_db = random.uniform(8 if splices else 2, 20)
            background = self.background(name, len(samples), fold, random)
            samples = augment.mix(samples, background, snr_db)
            truth = replace(truth, background=name, snr_db=snr_db)
        elif random.random() < 0.4:
            hiss = synthetic.noise(len(samples), random)
            samples = augment.mix(samples, hiss, random.uniform(32, 50))
        return augment.through_channel(samples, random), truth

    def draw(self, shares: dict[str, float], fold: int, random: Generator) -> str:
        made = (*_SYNTHETIC, "babble", "bursts")
        names = [name for name in shares if name in made or self._sounds[name, fold]]
        odds = np.array([shares[name] for name in names])
        return str(random.choice(names, p=odds / odds.sum()))

    def _recorded(self, name: str, fold: int, random: Generator) -> Samples:
        rows = self._sounds[name, fold]
        row = rows[random.integers(len(rows))]
        return row.samples() if name == "speech" else _at_speed(samples_of(row), 0.2, random)

    def _to_splice(self, name: str, speech: Samples, fold: int, random: Generator) -> Samples:
        if name == "bursts":
            return synthetic.bursts(speech, random)
        sound = loudest_part(self._recorded(name, fold, random), random.uniform(0.4, 1.3))
        # Most of the coughs came by telephone.
        if name != "cough" and random.random() < 0.4:
            sound = augment.through_telephone(sound / np.abs(sound).max())
        return augment.through_microphone(sound, random)

    def background(self, name: str, length: int, fold: int, random: Generator) -> Samples:
        if name == "babble":
            voices = [self._recorded("speech", fold, random) for _ in range(random.integers(3, 7))]
            sound = np.sum([looped(each / each.std(), length, random) for each in voices], axis=0)
        elif name in _SYNTHETIC and not (self._sounds[name, fold] and random.random() < 0.45):
            sound = _SYNTHETIC[name](length, random)
        else:
            sound = looped(self._recorded(name, fold, random), length, random)
        return augment.through_microphone(sound, random)

    def _room(self, fold: int, random: Generator) -> tuple[str, Samples]:
        if random.random() < 0.25:
            rooms = self._rooms[fold::FOLDS]
            row = rooms[random.integers(len(rooms))]
            return room_class(row), response_of(row)
        name = str(random.choice(["small_room", "large_room"]))
        seconds = random.uniform(0.25, 0.7) if name == "small_room" else random.uniform(1.1, 3)
        return name, synthetic.room(seconds, random.uniform(-8, 6), random)


def room_class(row: Row) -> str:
    return "small_room" if row.scene == "small_room" else "large_room"


def response_of(row: Row) -> Samples:
    response = samples_of(row)
    return response[np.abs(response).argmax() :][: 3 * MODEL_RATE]


def looped(sound: Samples, length: int, random: Generator) -> Samples:
    """Short sounds are padded with silence, which is no background."""
    loud = np.flatnonzero(np.abs(sound) >= 0.02 * np.abs(sound).max())
    sound = np.pad(sound[loud[0] : loud[-1] + 1], (0, max(0, MODEL_RATE - loud[-1] + loud[0])))
    return np.resize(np.roll(sound, random.integers(len(sound))), length)


def loudest_part(sound: Samples, seconds: float) -> Samples:
    size = min(int(seconds * MODEL_RATE), len(sound))
    energy = np.concatenate([[0], np.cumsum(np.square(sound, dtype=float))])
    start = int((energy[size:] - energy[:-size]).argmax())
    part = sound[start : start + size]
    loud = np.flatnonzero(np.abs(part) >= 0.03 * np.abs(part).max())
    return part[max(loud[0] - 400, 0) : loud[-1] + 800]


def splice(
    speech: Samples, sound: Samples, name: str, gain_db: float, random: Generator
) -> tuple[Samples, Truth]:
    """Put the sound at an end of the speech or in a dip, at that level against it."""
    power = uniform_filter1d(np.square(speech), 800)
    at = int(random.choice([0, len(speech), *[int(random.integers(len(speech)))] * 3]))
    if 0 < at < len(speech):
        first = max(at - 4000, 0)
        at = first + int(power[first : at + 4000].argmin())
    own = uniform_filter1d(np.square(sound), 800)
    gain = (_active(power) / _active(own)) ** 0.5 * 10 ** (gain_db / 20)
    fade = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1]).clip(max=160) / 160
    before, after = (np.zeros(random.integers(2400)) for _ in range(2))
    mixed = np.concatenate([speech[:at], before, gain * fade * sound, after, speech[at:]])
    loud = tuple((own[::160] >= own.max() * 0.02).tolist())
    truth = Truth(spliced=name, splice_start=at + len(before), splice_loud=loud)
    return mixed.astype(np.float32), truth


def _active(power: Samples) -> float:
    return float(power[power >= 0.01 * power.max()].mean())


def _at_speed(samples: Samples, most: float, random: Generator) -> Samples:
    steps = int(most * MODEL_RATE / 100)
    return resample(samples, MODEL_RATE, MODEL_RATE + 100 * int(random.integers(-steps, steps + 1)))
