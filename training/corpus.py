"""The rows of the attribute corpus."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sa_pipeline.audio.clips import Audio, Samples
from sa_pipeline.schema.fields import COARSE_CLASSES, age_band

NEVER_TRAINED_ON = ("accent-archive", "nemo", "ravdess")
GROWN_FROM_YEARS = 16
"""From here a voice counts as `adult`."""
PLAIN_SPEECH = ("common-voice", "speechocean762")
"""People reading aloud with no emotion asked of them, which counts as `neutral`."""


@dataclass(frozen=True)
class Row:
    """One clip. An empty label is unknown."""

    path: Path
    dataset: str
    kind: str
    speaker: str
    language: str
    gender: str
    years: float | None
    emotion: str
    sound: str = ""
    scene: str = ""

    @property
    def age(self) -> str:
        return "" if self.years is None else age_band(self.years)

    @property
    def arousal(self) -> str:
        coarse = COARSE_CLASSES["emotion"]
        return next((name for name in coarse if self.emotion in coarse[name]), "")

    @property
    def speech(self) -> str:
        return "speech" if self.kind == "speech" else "other"

    @property
    def source(self) -> str:
        """The data set. Its Chinese stands apart, so that a language is not taken for a label."""
        return f"{self.dataset}-zh" if self.language in ("zh", "yue") else self.dataset

    @property
    def name(self) -> str:
        return f"{self.dataset}/{self.path.stem}"

    def samples(self) -> Samples:
        audio = Audio.open(self.path)
        return audio.read(0, audio.duration_ms)


def read_rows(corpus: Path, split: Literal["train", "test"]) -> list[Row]:
    with (corpus / "labels.csv").open(encoding="utf-8", newline="") as file:
        return [
            Row(
                path=corpus / line["path"],
                dataset=line["dataset"],
                kind=line["kind"],
                speaker=line["speaker"],
                language=line["language"],
                gender=line["gender"],
                years=float(line["age_years"]) if line["age_years"] else None,
                emotion="neutral" if line["dataset"] in PLAIN_SPEECH else line["emotion"],
                sound=line["sound"],
                scene=line["scene"],
            )
            for line in csv.DictReader(file)
            if line["split"] == split and (split == "test" or line["train_ok"] == "true")
        ]
