"""How often `singing` is set: python benchmarks/singing.py ../shared/corpus [SUNG_FOLDER...]

Speech is the corpus's held-out audio. Each folder holds WAV files of one voice singing, which are
scored alone, then five in a row as the lines of a song, without and with music 10 dB under them.
"""

import argparse
import csv
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile

from sa_pipeline.audio.clips import MODEL_RATE, Audio, Clip, Samples
from sa_pipeline.models.spectral_denoiser import SpectralDenoiser
from sa_pipeline.schema.speech import Segment
from sa_pipeline.stages.annotations.record import SINGING_FLAG_SCORE
from sa_pipeline.stages.priors.prosody import measure_statistics
from sa_pipeline.stages.priors.singing import in_context

CLIPS_PER_DATASET = 150
MIN_TURN_MS = 1000
LINES_A_SONG = 5
HELD_OUT_TALK = {
    "read Mandarin": ["timeline/zh_0[2468].opus", "timeline/zh_1[024].opus"],
    "Mandarin talk": ["natural/zh_*_2.flac"],
    "calls": [f"natural/en_call_{name}.flac" for name in ("a7ccc3", "eb82ec", "ff0296")],
    "meetings": ["turns_only/en_ami_dev*.opus", "turns_only/en_ami_tst*.opus"],
}

Case = tuple[str, Samples, list[tuple[int, int]]]
"""A group's name, audio, and the spans to score in it."""


def whole(path: Path) -> tuple[Samples, list[tuple[int, int]]]:
    audio = Audio.open(path)
    return audio.read(0, audio.duration_ms), [(0, audio.duration_ms)]


def cases(corpus: Path, sung: list[Path]) -> Iterator[Case]:
    with (corpus / "attributes/labels.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
    by_dataset = defaultdict(list)
    for row in rows:
        if row["kind"] == "speech" or row["dataset"] == "music":
            by_dataset[row["dataset"]].append(corpus / "attributes" / row["path"])
    music = [whole(path)[0] for path in by_dataset.pop("music")]
    for dataset, paths in by_dataset.items():
        for path in paths[:: -(-len(paths) // CLIPS_PER_DATASET)]:
            yield dataset, *whole(path)
    for group, patterns in HELD_OUT_TALK.items():
        for path in sorted(path for pattern in patterns for path in corpus.glob(pattern)):
            turns = json.loads(path.with_suffix(".json").read_bytes())
            spans = sorted((turn["start_time"], turn["end_time"]) for turn in turns)
            yield group, whole(path)[0], [(a, b) for a, b in spans if b - a >= MIN_TURN_MS]
    for folder in sung:
        lines = [whole(path) for path in sorted(folder.glob("*.wav"))]
        yield from ((f"{folder.name}, alone", *line) for line in lines)
        for at in range(0, len(lines), LINES_A_SONG):
            parts = [samples for samples, _ in lines[at : at + LINES_A_SONG]]
            edges = np.cumsum([0, *map(len, parts)]) * 1000 // MODEL_RATE
            song, spans = np.concatenate(parts), list(pairwise(edges.tolist()))
            band = np.resize(music[at % len(music)], len(song))
            band *= song.std() / band.std() * 10 ** (-10 / 20)
            yield f"{folder.name}, in a row", song, spans
            yield f"{folder.name}, in a row with music", song + band, spans


def flagged(samples: Samples, spans: list[tuple[int, int]], scratch: Path) -> list[bool]:
    soundfile.write(scratch, SpectralDenoiser().enhance(samples, MODEL_RATE), MODEL_RATE, "FLOAT")
    audio = Audio.open(scratch)
    scores = [measure_statistics(Clip(audio, *span), None, None).singing_score for span in spans]
    segments = [Segment("r", "s", "a", *span, None, "") for span in spans]
    return [(score or 0) >= SINGING_FLAG_SCORE for score in in_context(segments, scores)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("sung", type=Path, nargs="*")
    arguments = parser.parse_args()
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for group, samples, spans in cases(arguments.corpus, arguments.sung):
            results[group] += flagged(samples, spans, Path(folder) / "a.wav")
    for group, flags in results.items():
        print(f"{group}: {sum(flags)} of {len(flags)} flagged")


if __name__ == "__main__":
    main()
