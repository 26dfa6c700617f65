"""The timeline corpus: NAME.opus, its reference NAME.json, and recordings.csv."""

import csv
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from sa_pipeline.audio.clips import MODEL_RATE, Audio, Samples, to_frames
from sa_pipeline.speech.activity import Span

MARGIN_MS = 100
SPEECH_RMS = 0.05

Record = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    name: str
    language: str
    condition: str
    audio: Path

    @property
    def half(self) -> str:
        """Settings are tuned on the odd-numbered recordings."""
        return "odd" if int(re.findall("[0-9]+", self.name)[0]) % 2 else "even"

    def records(self, folder: Path | None = None) -> list[Record]:
        """The reference, or this recording's file in a folder of outputs."""
        return json.loads(((folder or self.audio.parent) / f"{self.name}.json").read_bytes())


def span_of(record: Record) -> Span:
    return Span(record["start_time"], record["end_time"])


def spliced(corpus: Path) -> list[Entry]:
    rows = csv.DictReader((corpus / "recordings.csv").read_text(encoding="utf-8").splitlines())
    return [
        Entry(row["id"], row["language"], row["condition"], corpus / f"{row['id']}.opus")
        for row in rows
        if row["kind"] == "spliced"
    ]


def utterances(entry: Entry) -> Iterator[tuple[Record, Samples]]:
    """Each reference record with its audio, at one level and with a little of the gap around it."""
    audio = Audio.open(entry.audio)
    whole = audio.read(0, audio.duration_ms)
    for record in entry.records():
        edges = max(0, record["start_time"] - MARGIN_MS), record["end_time"] + MARGIN_MS
        yield record, at_level(whole[slice(*(to_frames(edge, MODEL_RATE) for edge in edges))])


def at_level(samples: Samples, decibels: float = 0.0) -> Samples:
    """At this level above that of the utterances."""
    return samples * np.float32(SPEECH_RMS * 10 ** (decibels / 20) / max(samples.std(), 1e-6))


def training_clips(attributes: Path, **wanted: Collection[str]) -> list[Path]:
    """The `train` rows of the attribute corpus whose columns have the wanted values."""
    rows = csv.DictReader((attributes / "labels.csv").read_text(encoding="utf-8").splitlines())
    return [
        attributes / row["path"]
        for row in rows
        if row["split"] == "train" and all(row[name] in wanted[name] for name in wanted)
    ]


def read(path: Path) -> Samples:
    audio = Audio.open(path)
    return audio.read(0, audio.duration_ms)


def two_languages(corpus: Path, seconds: int) -> tuple[Samples, list[Record]]:
    """Mandarin and English by turns, with the reference. Half the English has a Mandarin accent."""
    entries = {entry.name: entry for entry in spliced(corpus)}
    sources = [utterances(entries[name]) for name in ("zh_05", "en_09", "zh_07", "en_03")]
    random = np.random.default_rng(0)
    samples, reference = np.zeros(0, np.float32), []
    for record, spoken in map(next, cycle(sources)):
        samples = np.pad(samples, (0, round(random.uniform(0.1, 0.8) * MODEL_RATE)))
        start, end = ((len(samples) + n) * 1000 // MODEL_RATE for n in (0, len(spoken)))
        samples = np.concatenate([samples, spoken])
        reference.append(record | {"start_time": start, "end_time": end})
        if end >= seconds * 1000:
            break
    return samples, reference
