"""Stand-ins for the models, plugged in as a user's own adapters, to measure and test the rest."""

import numpy as np
import soundfile

from sa_pipeline.schema.fields import FIELDS
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.speech import Turn

SETTINGS = {
    "enhancement.backend": "none",
    "timeline.backend": "benchmarks.stand_ins:Timeline",
    "segmentation.backend": "none",
    "alignment.backend": "none",
    "transcript.backend": "none",
    "emotion.backend": "none",
    "events.backend": "none",
    "labeling.backend": "benchmarks.stand_ins:Labeler",
}
FLAGS = [part for key, value in SETTINGS.items() for part in ("--set", f"{key}={value}")]


def write_tone(path, seconds=2.0, hertz=180, rate=16_000):
    """A buzz that has a pitch. Another `hertz` makes another recording."""
    path.parent.mkdir(parents=True, exist_ok=True)
    time = np.arange(int(seconds * rate)) / rate
    samples = sum(np.sin(2 * np.pi * hertz * k * time) / k for k in range(1, 6)) * 0.1
    soundfile.write(path, samples, rate, format="WAV")
    return path


class Timeline:
    """One turn a second, between two speakers. `options.text` is what they say."""

    def __init__(self, settings, runtime):
        self.text = settings.options.get("text", "Hello there.")

    def find_turns(self, source):
        return [
            Turn(start, start + 900, "AB"[index % 2], self.text, source.hints.language or "en")
            for index, start in enumerate(range(0, source.original.duration_ms - 900, 1000))
        ]

    def complete_turns(self, source, turns):
        return [
            Turn(t.start_time, t.end_time, t.speaker_id, t.text or self.text, t.language or "en")
            for t in turns
        ]


class Labeler:
    """Gives the classes in `options`, and unknown for the rest. `options.fail` makes it raise."""

    def __init__(self, settings, runtime):
        self.options = {"gender": "female", "emotion": "neutral", **settings.options}

    def label(self, requests):
        if self.options.get("fail"):
            raise RuntimeError("the fake labeler was told to fail")
        return [{name: self._label(name) for name in request.fields} for request in requests]

    def _label(self, name):
        if name in FIELDS and name in self.options:
            return Label(self.options[name], (self.options[name],), 0.9, "fake")
        return Label.unknown("fake")
