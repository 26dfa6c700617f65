"""How well speakers are linked across MOSS's windows: `python -m benchmarks.speaker_linking DIR`.

DIR holds audio with reference JSON. Each window gets the reference turns under tags of its own,
as from a faultless MOSS, so all the confusion that is measured is the linking's.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.speaker_models import add_embedding_option, load_embedder
from sa_pipeline.audio.clips import Audio
from sa_pipeline.schema.speech import Hints
from sa_pipeline.speakers.turns import Voice, link_voices
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.protocols import TimelineInput


def score(
    source: TimelineInput, reference: list[dict], window_ms: int
) -> tuple[float, float, bool]:
    """Milliseconds given to the wrong speaker, milliseconds in all, and if the count is right."""
    turns: dict[Voice, list[Span]] = defaultdict(list)
    for turn in reference:
        span = Span(turn["start_time"], turn["end_time"])
        turns[span.start // window_ms, turn["speaker_id"]].append(span)
    linked = link_voices(turns, source)
    names = sorted({name for _, name in turns})
    shared = np.zeros((len(names), max(linked.values()) + 1))
    for voice, spans in turns.items():
        shared[names.index(voice[1]), linked[voice]] += sum(span.duration for span in spans)
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return shared.sum() - right, shared.sum(), shared.shape[0] == shared.shape[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--window-s", type=int, default=30)
    add_embedding_option(parser)
    options = parser.parse_args()
    embedder = load_embedder(options.embedding)
    scores = []
    for path in sorted(options.folder.glob("*.opus")):
        audio = Audio.open(path)
        if audio.duration_ms >= 2000 * options.window_s:
            source = TimelineInput(audio, audio, Hints(), lambda: embedder)
            reference = json.loads(path.with_suffix(".json").read_bytes())
            scores.append(score(source, reference, options.window_s * 1000))
            wrong, total, is_right = scores[-1]
            print(f"{path.stem}: {wrong / total:.1%} confused{'' if is_right else ', miscounted'}")
    wrong, total, counted = np.sum(scores, axis=0)
    print(
        f"{wrong / total:.1%} of the speech confused; {counted:.0f} of {len(scores)} counts right"
    )


if __name__ == "__main__":
    main()
