"""Who says what, on conversations spliced from speakers outside the timeline corpus.

python -m benchmarks.conversations ../shared/corpus/attributes --split test

Each letter of the reference goes to the speaker found at its time. CER is then 0, so the cpCER
is the gap between the two. Settings are tuned on `train`, whose speakers `test` does not share.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from meeteval.wer import cp_word_error_rate

from benchmarks.corpus import MARGIN_MS, Record, at_level, read, span_of
from benchmarks.speaker_models import add_embedding_option, speaker_models
from sa_pipeline.audio.clips import MODEL_RATE, Audio, Samples, to_frames
from sa_pipeline.models.spectral_denoiser import SpectralDenoiser
from sa_pipeline.schema.speech import Hints
from sa_pipeline.speakers.diarization import diarize
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.protocols import TimelineInput
from sa_pipeline.stages.enhanced_audio.enhancement import enhance

CONDITIONS = ("clean", "overlap", "noise")
MOODS = {"steady": ("", "neutral"), "changing": ("neutral", "sad", "disgusted")}
MIN_CAST = 6
MIN_CLIPS = 2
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
    rows: Sequence[Row], count: int, mood: str, seed: int = 0
) -> Iterator[tuple[str, Samples, list[Record]]]:
    """Each has 2 to 5 adults of one corpus, and comes with a name and a reference."""
    random, noises = np.random.default_rng(seed), steady_noises(rows)
    usable = [row for row in rows if row["text"] and row["emotion"] in MOODS[mood]]
    people = defaultdict(list)
    for own in by_speaker(usable).values():
        if len(own) >= MIN_CLIPS and float(own[0]["age_years"] or ADULT_YEARS) >= ADULT_YEARS:
            people[own[0]["dataset"]].append(own)
    casts = sorted(item for item in people.items() if len(item[1]) >= MIN_CAST)
    for index in range(count):
        corpus, cast = casts[index % len(casts)]
        condition = random.choice(CONDITIONS)
        chosen = random.permutation(len(cast))[: 2 + index // len(casts) % 4]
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
        turns += [(own[each], spoken(own[each]) * gain) for each in chosen]
    samples, reference = np.zeros(0, np.float32), []
    for row, clip in (turns[each] for each in random.permutation(len(turns))):
        speaker = row["speaker"]
        is_change = bool(reference) and reference[-1]["speaker_id"] != speaker
        cuts_in = condition == "overlap" and is_change and random.random() < 0.5
        gap = -random.uniform(0.3, 1) if cuts_in else random.uniform(0, 1)
        start = max(0, len(samples) + round(gap * MODEL_RATE))
        samples = np.pad(samples, (0, max(0, start + len(clip) - len(samples))))
        samples[start : start + len(clip)] += clip
        first, last = (frame * 1000 // MODEL_RATE for frame in (start, start + len(clip)))
        times = {"start_time": first + MARGIN_MS, "end_time": last - MARGIN_MS}
        reference.append({"speaker_id": speaker, "text": row["text"], **times})
    floor = random.standard_normal(len(samples), np.float32)
    return with_noise(samples, floor, -FLOOR_DB), reference


def speaker_errors(
    stretches: Sequence[tuple[Span, int]], reference: Sequence[Record]
) -> tuple[int, int, bool]:
    """The errors that cpCER counts, the letters in all, and whether the speaker count is right."""
    starts, ends = np.array([span for span, _ in stretches]).T
    said, given = defaultdict(list), defaultdict(list)
    for record in reference:
        letters = [letter for letter in record["text"] if letter.isalnum()]
        said[record["speaker_id"]] += letters
        times = np.linspace(*span_of(record), 2 * len(letters) + 1)[1::2]
        for letter, time in zip(letters, times, strict=True):
            given[stretches[np.maximum(starts - time, time - ends).argmin()][1]].append(letter)
    rate = cp_word_error_rate(
        *({str(who): " ".join(own) for who, own in side.items()} for side in (said, given)),
        reference_sort=False,
        hypothesis_sort=False,
    )
    return rate.errors, rate.length, len(said) == len({speaker for _, speaker in stretches})


def main(attributes: Path, split: str, count: int, mood: str, embedding: str | None) -> None:
    models = speaker_models(embedding)
    scores = defaultdict(list)
    with TemporaryDirectory() as folder:
        original, enhanced = Path(folder, "original.wav"), Path(folder, "enhanced.flac")
        for name, samples, reference in conversations(rows_of(attributes, split), count, mood):
            soundfile.write(original, samples, MODEL_RATE, subtype="FLOAT")
            enhance(Audio.open(original), SpectralDenoiser(), enhanced)
            found = diarize(
                TimelineInput(Audio.open(original), Audio.open(enhanced), Hints(), *models)
            )
            scores[name.split("_")[0]].append(speaker_errors(found.stretches, reference))
    scores["all"] = [score for own in scores.values() for score in own]
    for corpus, own in scores.items():
        wrong, total, counted = np.sum(own, axis=0)
        print(f"{corpus}: cpCER {wrong / total:.1%}; {counted} of {len(own)} counts right")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("attributes", type=Path)
    parser.add_argument("--split", choices=("train", "test"), default="train")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--mood", choices=MOODS, default="steady", help="of each speaker")
    add_embedding_option(parser)
    main(**vars(parser.parse_args()))
