"""The sample conversation, and the settings that send each stage to a test server."""

import json
from functools import cache

import numpy as np
import soundfile

from sa_pipeline.audio.clips import Audio
from sa_pipeline.config.files import shipped_path
from sa_pipeline.config.loading import Choice
from sa_pipeline.engine.runner import Engine
from sa_pipeline.schema.speech import Hints
from sa_pipeline.schema.tables import TABLES
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.results import read_rows
from sa_pipeline_tests.served.server import RATE, Script

SERVED_STAGES = ("timeline", "transcript", "labeling", "review")
NO_LOCAL_MODELS = {
    "enhancement.backend": "none",
    "alignment.backend": "none",
    "emotion.backend": "none",
    "events.backend": "none",
}


@cache
def conversation():
    audio = Audio.open(shipped_path("samples/two_voices.opus"))
    turns = json.loads(shipped_path("samples/two_voices.json").read_bytes())
    return Script(audio.read(0, audio.duration_ms), turns)


def write_wav(path, script):
    soundfile.write(path, script.samples, RATE)
    return path


def repeated(script, times):
    length_ms = len(script.samples) * 1000 // RATE
    turns = [
        turn | {edge: turn[edge] + lap * length_ms for edge in ("start_time", "end_time")}
        for lap in range(times)
        for turn in script.turns
    ]
    return Script(np.tile(script.samples[: length_ms * RATE // 1000], times), turns)


def addresses(url):
    return {f"{stage}.base_url": url for stage in SERVED_STAGES}


def flags(settings):
    return [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]


class Run:
    """One recording through the real stages, without Dagster around them."""

    def __init__(self, home, source, settings, profile="paper", **hints):
        self.home = home.create()
        output = home.output_dir / f"{source.stem}.json"
        registration = Registry(home).register(source, output, Hints(**hints), None)
        self.recording_id = registration.recording_id
        assignments = [f"{key}={value}" for key, value in ({"threads": 1} | settings).items()]
        self.engine = Engine(home, Choice().changed(profile, assignments).resolve())

    def to(self, last="annotations"):
        self.outcome = self.engine.run(self.recording_id, last)
        assert self.outcome.failure is None, self.outcome.failure
        return self

    def rows(self, asset):
        return read_rows(self.home, self.recording_id, TABLES[asset], self.outcome.results[asset])
