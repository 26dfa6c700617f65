"""The false starts planted in simulated talk, and whether a clip that holds one writes it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sa_pipeline.evaluation.clip_text import SLACK_MS
from sa_pipeline.evaluation.normalise import WORD, normalise
from sa_pipeline.schema.evaluation import ExportedClip

SUFFIX = ".false_starts"
"""JSON, under a suffix that is not taken for a reference."""
OPENING_WORDS = 2


class FalseStart(NamedTuple):
    """The opening of `sentence`, of unknown length in words, said before the sentence itself."""

    recording: str
    start_time: int
    end_time: int
    restart_time: int
    sentence: str

    def held_ms(self, clip: ExportedClip) -> int:
        return min(clip.end_time, self.end_time) - max(clip.start_time, self.start_time)

    def is_in(self, clip: ExportedClip) -> bool:
        return self.held_ms(clip) > SLACK_MS

    def is_written_in(self, clip: ExportedClip) -> bool:
        """The clip has the opening once more than its reference, or half its length in extra text.

        The second way counts words that were written but misheard.
        """
        heard, said = (text.replace(" ", "") for text in (clip.prediction, clip.reference))
        opening = "".join(WORD.findall(normalise(self.sentence, None))[:OPENING_WORDS])
        expected = len(heard) * self.held_ms(clip) / (clip.end_time - clip.start_time)
        has_extra_text = len(heard) - clip.length >= max(expected / 2, 1)
        return heard.count(opening) > said.count(opening) or has_extra_text


def write_false_starts(recording: Path, planted: Sequence[FalseStart]) -> None:
    text = json.dumps([each._asdict() for each in planted], ensure_ascii=False, indent=1)
    recording.with_suffix(SUFFIX).write_text(text + "\n", encoding="utf-8")


def read_false_starts(recording: Path) -> list[FalseStart]:
    path = recording.with_suffix(SUFFIX)
    return [FalseStart(**each) for each in json.loads(path.read_bytes())] if path.exists() else []
