"""Stand-ins for the models. The server imports them too, so they import little themselves."""

import numpy as np

from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.speech import Turn
from sa_pipeline_tests import fakes

MARKUP = "<img src=x onerror=alert(1)>"
TEXTS = ("明天的会议改到下午了。", "Is that 100% SURE (really)?", MARKUP, "好的。", "那就这样。")
EMOTIONS = (("neutral", 0.9), ("happy", 0.3), ("sad", 0.6), (None, None), ("neutral", 0.8))


class Timeline(fakes.Timeline):
    """`options.turn_ms` moves the boundaries."""

    def __init__(self, settings, runtime):
        super().__init__(settings, runtime)
        self.turn_ms = int(settings.options.get("turn_ms", 1000))

    def find_turns(self, source):
        starts = range(0, source.original.duration_ms - self.turn_ms + 1, self.turn_ms)
        return [
            Turn(start, start + self.turn_ms - 100, "AB"[index % 2], TEXTS[index], "zh")
            for index, start in enumerate(starts)
        ]


class Labeler(fakes.Labeler):
    """Each second has its own emotion and confidence."""

    def label(self, requests):
        answers = super().label(requests)
        for request, labels in zip(requests, answers, strict=True):
            name, confidence = EMOTIONS[int(request.segment_id.split("-")[2]) // 1000]
            labels["emotion"] = Label(name, name and (name,), confidence, "from the script")
        return answers


class Embedder:
    """An export matches voices, and here they are all one."""

    def __init__(self, settings, runtime):
        pass

    def embed(self, clips):
        return np.full((len(clips), 4), 0.5, np.float32)
