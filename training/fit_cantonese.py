"""Fit the probe that tells Cantonese from Mandarin, and print how held-out speakers fare."""

import argparse
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sa_pipeline.audio.clips import MODEL_RATE, Audio, Samples
from sa_pipeline.files import replacing, write_text
from sa_pipeline.models.cantonese_probe import WEIGHTS, Probe, log_odds
from sa_pipeline.models.hub import cache_dir
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.models.whisper import WINDOW_MS, States, Whisper, rows_of, shared_whisper
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.whisper.windows import packed, slots_of
from training.augment import Augmenter, tight_cut
from training.corpus import Row, read_rows

ENCODER = "openai/whisper-small@973afd24965f72e36ca33b3055d56a652f456b4d"
TALKS = ("m", "d1", "r1")
"""HKCanCor's samples. `d2` and `r2` are kept for testing."""
TALK_PIECE_MS = 4000
TALK_STEP_MS = 2000
CANTONESE_COPIES = 5
AUGMENTED_SHARE = 0.6
SHRINKAGE = 1.0
FOLDS = 3

Floats = NDArray[np.floating]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Piece:
    samples: Samples
    speaker: str
    is_cantonese: bool


def pieces_of(rows: Sequence[Row], talks: Path, random: np.random.Generator) -> list[Piece]:
    """Both languages are changed alike, so that a channel says nothing about either."""
    copies = {"zh": 1, "yue": CANTONESE_COPIES}
    pieces = [
        Piece(row.samples(), row.speaker, row.language == "yue")
        for row in rows
        for _ in range(copies.get(row.language, 0))
    ]
    for name in TALKS:
        audio = Audio.open(talks / f"{name}.mp3")
        starts = range(0, audio.duration_ms - TALK_PIECE_MS, TALK_STEP_MS)
        pieces += [Piece(audio.read(at, at + TALK_PIECE_MS), name, True) for at in starts]
    augmenter = Augmenter(rows)

    def changed(samples: Samples) -> Samples:
        is_augmented = random.random() < AUGMENTED_SHARE
        return augmenter(samples, random) if is_augmented else tight_cut(samples, random, 6)

    pieces = [replace(piece, samples=changed(piece.samples)) for piece in pieces]
    shuffled = [pieces[index] for index in random.permutation(len(pieces))]
    # Rows see their neighbours, so half are heard in mixed company and half among their own.
    half = len(shuffled) // 2
    return shuffled[:half] + sorted(shuffled[half:], key=lambda piece: piece.is_cantonese)


def heard(whisper: Whisper, pieces: Sequence[Piece]) -> Iterator[States]:
    """Each piece's rows, from windows that are filled as the front end fills them."""
    lengths = [len(piece.samples) * 1000 // MODEL_RATE + 1 for piece in pieces]
    starts = accumulate((length + 1 for length in lengths), initial=0)
    spans = [Span(start, start + length) for start, length in zip(starts, lengths, strict=False)]
    for indexes in packed(spans):
        slots = slots_of([spans[index] for index in indexes])
        window = np.zeros(slots[-1].end * MODEL_RATE // 1000, np.float32)
        for index, slot in zip(indexes, slots, strict=True):
            samples, first = pieces[index].samples, slot.start * MODEL_RATE // 1000
            window[first : first + len(samples)] = samples
        states = _encoded(whisper, window)
        yield from (rows_of(states, slot) for slot in slots)


def _encoded(whisper: Whisper, window: Samples) -> States:
    name = hashlib.sha256(ENCODER.encode() + window.tobytes()).hexdigest()
    path = cache_dir() / "cantonese-states" / f"{name}.npy"
    if not path.exists():
        with replacing(path) as partial, partial.open("wb") as file:
            np.save(file, whisper.encode(window))
    return np.load(path)


def fitted(features: Floats, kinds: NDArray[np.str_]) -> tuple[Floats, float]:
    """A linear discriminant that puts Mandarin at -1, and read and talked Cantonese about +1."""
    means = {kind: features[kinds == kind].mean(axis=0) for kind in np.unique(kinds)}
    deviations = features - np.array([means[kind] for kind in kinds])
    mandarin, cantonese = means["Mandarin"], (means["Cantonese, read"] + means["Cantonese"]) / 2
    spread = deviations.T @ deviations / len(deviations) + SHRINKAGE * np.eye(len(mandarin))
    weights = np.linalg.solve(spread, cantonese - mandarin)
    weights *= 2 / (weights @ (cantonese - mandarin))
    return weights, float(-weights @ (cantonese + mandarin) / 2)


def _kind(piece: Piece) -> str:
    if not piece.is_cantonese:
        return "Mandarin"
    return "Cantonese" if piece.speaker in TALKS else "Cantonese, read"


def _folds(pieces: Sequence[Piece]) -> NDArray[np.integer]:
    speakers = sorted({(_kind(piece), piece.speaker) for piece in pieces})
    return np.array([speakers.index((_kind(piece), piece.speaker)) % FOLDS for piece in pieces])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder with labels.csv")
    parser.add_argument("talks", type=Path, help="the folder `sample` of HKCanCor")
    arguments = parser.parse_args()
    rows, random = read_rows(arguments.corpus, "train"), np.random.default_rng(0)
    whisper = shared_whisper(ENCODER, Runtime())
    pieces = pieces_of(rows, arguments.talks, random)
    states = list(heard(whisper, pieces))
    odds = [whisper.language_odds(own, [(0, WINDOW_MS)])[0] for own in states]
    languages = sorted(odds[0].keys() - {"zh", "en"})
    features = np.array([log_odds(each, languages) for each in odds])
    is_chinese = np.array([each["zh"] > 0.5 for each in odds])
    kinds, folds = np.array(list(map(_kind, pieces))), _folds(pieces)

    def fitted_on(keep: Mask) -> tuple[Floats, float]:
        return fitted(features[keep], kinds[keep])

    scores = np.zeros(len(pieces))
    for fold in range(FOLDS):
        weights, bias = fitted_on(is_chinese & (folds != fold))
        scores[folds == fold] = features[folds == fold] @ weights + bias
    for kind in np.unique(kinds):
        own = scores[is_chinese & (kinds == kind)]
        print(f"{kind}: {own.mean():+.2f} ± {own.std():.2f}; {sum(own > 0)} of {len(own)} over 0")
    weights, bias = fitted_on(is_chinese)
    named = dict(zip(languages, weights.round(5).tolist(), strict=True))
    probe = Probe(states[0].shape[-1], named, round(bias, 5))
    write_text(WEIGHTS, json.dumps(asdict(probe), indent=2) + "\n")


if __name__ == "__main__":
    main()
