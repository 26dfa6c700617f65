"""False merges and splits when real speakers are matched across recordings.

python -m benchmarks.voices ../shared/corpus/attributes --split test

Each speaker's clips are dealt into recordings that share none. One is left clean, and each of the
others gets a microphone and a noise of its own. All are denoised, as in the pipeline.
"""

import argparse
import resource
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import fft

from benchmarks.conversations import by_speaker, rows_of, spoken, steady_noises, with_noise
from benchmarks.speaker_models import add_embedding_option, load_embedder
from sa_pipeline.audio.clips import MODEL_RATE, Samples
from sa_pipeline.models.calibration import GE2E, Calibration, calibration_of
from sa_pipeline.models.protocols import SpeakerEmbedder
from sa_pipeline.models.spectral_denoiser import SpectralDenoiser
from sa_pipeline.speakers.clusters import unit
from sa_pipeline.speakers.embeddings import SpeakerEmbedding, embed_speaker
from sa_pipeline.speakers.matching import match_speakers

RECORDINGS = {"crema-d": 3, "emodb": 3, "ravdess": 2, "nemo": 2, "speechocean762": 2}
BRIEF_CORPUS = "speechocean762"
MICROPHONE_DB = 3
GAP_SAMPLES = MODEL_RATE // 3
DRAWS = 100
SIZES = (10, 20)


class Appearance(NamedTuple):
    person: str
    corpus: str
    embedding: SpeakerEmbedding


def through_microphone(samples: Samples, random: np.random.Generator) -> Samples:
    size = fft.next_fast_len(len(samples), real=True)
    octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / MODEL_RATE), 125) / 125)
    decibels = np.interp(octaves, range(7), random.uniform(-MICROPHONE_DB, MICROPHONE_DB, 7))
    coloured = fft.irfft(fft.rfft(samples, size) * 10 ** (decibels / 20), size)
    return coloured[: len(samples)].astype(np.float32)


def appearances(attributes: Path, split: str, embedder: SpeakerEmbedder) -> Iterator[Appearance]:
    rows, random = rows_of(attributes, split), np.random.default_rng(0)
    noises, denoiser = steady_noises(rows), SpectralDenoiser()
    for person, own in by_speaker([row for row in rows if row["dataset"] in RECORDINGS]).items():
        corpus = own[0]["dataset"]
        shares = np.array_split(random.permutation(len(own)), RECORDINGS[corpus])
        for index, share in enumerate(shares):
            clips = [np.pad(spoken(own[each]), (0, GAP_SAMPLES)) for each in share]
            samples = np.concatenate(clips)
            if index:
                noise, snr_db = noises[random.integers(len(noises))], random.uniform(15, 30)
                samples = with_noise(through_microphone(samples, random), noise, snr_db)
            starts = np.cumsum([len(clip) for clip in clips[:-1]], dtype=int)
            parts = np.split(denoiser.enhance(samples, MODEL_RATE), starts)
            if found := embed_speaker([part[:-GAP_SAMPLES] for part in parts], embedder):
                yield Appearance(person, corpus, found)


def shares(found: Sequence[Appearance], calibration: Calibration) -> np.ndarray:
    """As counts over totals: speakers merged falsely, pairs split, pairs leaked, largest group."""
    voices, groups = match_speakers(
        [each.embedding for each in found], range(len(found)), calibration
    )
    people = np.array([each.person for each in found])
    is_same = people[:, np.newaxis] == people
    pairs = np.triu(is_same, 1)
    is_merged, is_grouped = (labels[:, np.newaxis] == labels for labels in (voices, groups))
    return np.array(
        [
            [(is_merged & ~is_same).any(axis=1).sum(), len(found)],
            [(pairs & ~is_merged).sum(), pairs.sum()],
            [(pairs & ~is_grouped).sum(), pairs.sum()],
            [np.bincount(groups).max(), len(found)],
        ]
    )


def report(found: Sequence[Appearance], calibration: Calibration) -> None:
    """In each draw half the people appear once, since a stranger is the likeliest false match."""
    random = np.random.default_rng(0)
    print("speech  people  merged falsely  pairs split  pairs leaked  largest group")
    for speech, is_brief in (("long", False), ("brief", True)):
        by_person = defaultdict(list)
        for each in found:
            if (each.corpus == BRIEF_CORPUS) == is_brief:
                by_person[each.person].append(each)
        people = list(by_person.values())
        for size in (*(size for size in SIZES if size < len(people)), len(people)):
            totals = np.zeros((4, 2))
            for _ in range(DRAWS):
                cast = [people[index] for index in random.permutation(len(people))[:size]]
                once = [own[random.integers(len(own))] for own in cast[::2]]
                totals += shares(once + [each for own in cast[1::2] for each in own], calibration)
            cells = "".join(f"{count / total:14.1%}" for count, total in totals)
            print(f"{speech:8}{size:6}{cells}")


def at_scale(count: int) -> None:
    """Generated embeddings: a tenth are one host, and the rest people who appear three times."""
    random = np.random.default_rng(0)
    people = np.maximum(0, np.arange(count) - count // 10 + 3) // 3
    centres = unit(np.abs(random.standard_normal((people.max() + 1, 256), np.float32)))
    vectors = unit(centres[people] + 0.012 * random.standard_normal((count, 256), np.float32))
    started = time.process_time()
    voices, _ = match_speakers(
        [SpeakerEmbedding(v, 30_000, 0.3) for v in vectors], range(count), GE2E
    )
    print(
        f"{count} speakers of {len(centres)} people: {len(set(voices))} voices, "
        f"{time.process_time() - started:.0f} CPU s, "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB at peak"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("attributes", type=Path, nargs="?")
    source.add_argument(
        "--scale", type=int, metavar="N", help="time N generated embeddings instead"
    )
    parser.add_argument("--split", choices=("train", "test"), default="train")
    add_embedding_option(parser)
    options = parser.parse_args()
    if options.scale:
        at_scale(options.scale)
    else:
        model = load_embedder(options.embedding)
        report(list(appearances(options.attributes, options.split, model)), calibration_of(model))
