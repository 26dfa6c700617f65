"""Diarization on hard conversations of `train` rows: similar voices, short turns, noise.

python -m benchmarks.conversations ../shared/corpus/attributes
"""

import argparse
import csv
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from scipy.optimize import linear_sum_assignment

from benchmarks.corpus import MARGIN_MS, Record, at_level, read, span_of
from sa_pipeline.audio.clips import MODEL_RATE, Audio, Samples, to_frames
from sa_pipeline.config.profile import StageSettings
from sa_pipeline.frontend.activity import Span, detect_activity
from sa_pipeline.frontend.enhancement import enhance
from sa_pipeline.frontend.speakers import diarize
from sa_pipeline.models import voice_encoder
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.models.spectral_denoiser import SpectralDenoiser

CONDITIONS = ("clean", "overlap", "noise")
CORPORA = ("speechocean762", "crema-d")
CALM_EMOTIONS = ("", "neutral", "sad", "disgusted")
STEADY_NOISES = ("rain", "wave", "helicopter", "fire", "wind", "city", "stream", "train")
ADULT_YEARS = 16
CLIPS_A_SPEAKER = 9
FLOOR_DB = -45

Row = dict[str, str]


def rows_of(attributes: Path, split: str) -> list[Row]:
    rows = csv.DictReader((attributes / "labels.csv").read_text(encoding="utf-8").splitlines())
    return [row | {"path": str(attributes / row["path"])} for row in rows if row["split"] == split]


def by_speaker(rows: Sequence[Row]) -> dict[str, list[Row]]:
    speakers = defaultdict(list)
    for row in rows:
        if row["kind"] == "speech":
            speakers[row["speaker"]].append(row)
    return speakers


def steady_noises(rows: Sequence[Row]) -> list[Samples]:
    return [
        read(Path(row["path"]))
        for row in rows
        if row["dataset"] in ("esc-10", "ambience")
        and any(name in row["sound"] + Path(row["path"]).name for name in STEADY_NOISES)
    ]


def spoken(row: Row) -> Samples:
    """The clip without the silence at its ends, and at one level."""
    samples = read(Path(row["path"]))
    hop = MODEL_RATE // 50
    power = samples[: len(samples) // hop * hop].reshape(-1, hop).var(axis=1)
    loud = np.flatnonzero(power >= max(power.max() / 300, 4 * np.quantile(power, 0.05)))
    first, last = (loud[0], loud[-1] + 1) if len(loud) else (0, len(power))
    margin = to_frames(MARGIN_MS, MODEL_RATE)
    return at_level(samples[max(0, first * hop - margin) : last * hop + margin])


def with_noise(samples: Samples, noise: Samples, snr_db: float) -> Samples:
    return samples + at_level(np.resize(noise, len(samples)), -snr_db)


def conversations(
    rows: Sequence[Row], count: int, seed: int = 0
) -> Iterator[tuple[str, Samples, list[Record]]]:
    """Each has 2 to 6 adults of one corpus and one gender, and comes with a name and reference."""
    random, noises = np.random.default_rng(seed), steady_noises(rows)
    calm = [row for row in rows if row["dataset"] in CORPORA and row["emotion"] in CALM_EMOTIONS]
    casts = defaultdict(list)
    for own in by_speaker(calm).values():
        if float(own[0]["age_years"]) >= ADULT_YEARS:
            casts[own[0]["dataset"], own[0]["gender"]].append(own)
    for index in range(count):
        (corpus, _), cast = sorted(casts.items())[index % len(casts)]
        condition = CONDITIONS[index % len(CONDITIONS)]
        chosen = random.permutation(len(cast))[: 2 + index % 5]
        samples, reference = _spliced([cast[each] for each in chosen], condition, random)
        if condition == "noise":
            noise = noises[random.integers(len(noises))]
            samples = with_noise(samples, noise, random.uniform(5, 15))
        yield f"{corpus}_{index:02d}_{condition}", samples, reference


def _spliced(
    cast: Sequence[Sequence[Row]], condition: str, random: np.random.Generator
) -> tuple[Samples, list[Record]]:
    turns = []
    for own in cast:
        gain = np.float32(10 ** (random.uniform(-3, 3) / 20))
        chosen = random.permutation(len(own))[:CLIPS_A_SPEAKER]
        turns += [(own[0]["speaker"], spoken(own[each]) * gain) for each in chosen]
    samples, reference = np.zeros(0, np.float32), []
    for speaker, clip in (turns[each] for each in random.permutation(len(turns))):
        is_change = bool(reference) and reference[-1]["speaker_id"] != speaker
        cuts_in = condition == "overlap" and is_change and random.random() < 0.5
        gap = -random.uniform(0.3, 1) if cuts_in else random.uniform(0, 1)
        start = max(0, len(samples) + round(gap * MODEL_RATE))
        samples = np.pad(samples, (0, max(0, start + len(clip) - len(samples))))
        samples[start : start + len(clip)] += clip
        first, last = (frame * 1000 // MODEL_RATE for frame in (start, start + len(clip)))
        times = {"start_time": first + MARGIN_MS, "end_time": last - MARGIN_MS}
        reference.append({"speaker_id": speaker, **times})
    floor = random.standard_normal(len(samples), np.float32)
    return with_noise(samples, floor, -FLOOR_DB), reference


def confusion(
    stretches: Sequence[tuple[Span, int]], reference: Sequence[Record]
) -> tuple[float, float, bool]:
    """Milliseconds given to the wrong speaker, milliseconds in all, and if the count is right."""
    names = sorted({record["speaker_id"] for record in reference})
    found = sorted({speaker for _, speaker in stretches})
    shared = np.zeros((len(names), len(found)))
    for record, (span, speaker) in product(reference, stretches):
        cell = names.index(record["speaker_id"]), found.index(speaker)
        shared[cell] += span.shared_with(span_of(record))
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return shared.sum() - right, shared.sum(), len(names) == len(found)


def main(attributes: Path, count: int) -> None:
    embedder = voice_encoder.load(StageSettings(backend="ge2e"), Runtime("cpu", 1))
    # The other half of the speakers is left for whatever must be fitted.
    rows = [
        row
        for row in rows_of(attributes, "train")
        if row["kind"] != "speech" or zlib.crc32(row["speaker"].encode()) % 2 == 0
    ]
    scores = defaultdict(list)
    with TemporaryDirectory() as folder:
        original, enhanced = Path(folder, "original.wav"), Path(folder, "enhanced.flac")
        for name, samples, reference in conversations(rows, count):
            soundfile.write(original, samples, MODEL_RATE, subtype="FLOAT")
            enhance(Audio.open(original), SpectralDenoiser(), enhanced)
            activity = detect_activity(Audio.open(original))
            found = diarize(Audio.open(enhanced), activity, embedder, None)
            scores[name.split("_")[0]].append(confusion(found.stretches, reference))
    for corpus, own in scores.items():
        wrong, total, counted = np.sum(own, axis=0)
        print(f"{corpus}: {wrong / total:.1%} confused; {counted:.0f} of {len(own)} counts right")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("attributes", type=Path)
    parser.add_argument("--count", type=int, default=48)
    main(**vars(parser.parse_args()))
