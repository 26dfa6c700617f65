"""Count how often the sound labels are right, with the heads or with YAMNet."""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from sa_pipeline.audio.clips import MODEL_RATE, Audio, Clip
from sa_pipeline.config.profile import StageSettings
from sa_pipeline.models.protocols import EventDetector
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.stages import SECTIONS
from sa_pipeline.stages.declaration import import_factory
from sa_pipeline.stages.predictions.cpu_labeler import scene
from sa_pipeline.stages.predictions.evidence import Evidence, LabelRequest
from sa_pipeline.stages.priors.acoustics import measure_acoustics
from sa_pipeline.stages.priors.measure import _sound_events
from training import sound_trials
from training.sound_trials import Trial

_RULES = {
    "paralinguistic": scene.paralinguistic,
    "background_sound": scene.background_sound,
    "environment": scene.environment,
}
Classes = tuple[str, ...]
Outcome = tuple[str, str, Classes, Classes | None]
"""The field, the condition, the true classes and the stated ones."""


def outcomes(trials: Iterable[Trial], detector: EventDetector, scratch: Path) -> Iterator[Outcome]:
    """Labels each clip as the pipeline's first round does, without the rest of its recording."""
    for trial in trials:
        clip = trial.audio
        if not isinstance(clip, Clip):
            soundfile.write(scratch, 0.7 * clip / np.abs(clip).max(), MODEL_RATE, "FLOAT")
            audio = Audio.open(scratch)
            clip = Clip(audio, 0, audio.duration_ms)
        events = _sound_events(detector, clip)
        evidence = Evidence(
            vocal_events=tuple(event for event in events if event.kind == "vocal"),
            scene_events=tuple(event for event in events if event.kind != "vocal"),
            acoustics=measure_acoustics(clip, list(trial.gaps)),
        )
        request = LabelRequest(
            segment_id="",
            fields=tuple(_RULES),
            scope="segment",
            evidence=evidence,
            priority=(),
            weak_evidence=("vocal_events", "scene_events") if trial.is_overlapped else (),
            spoken_language=None,
            label_language="en",
        )
        for field, truth in trial.truth.items():
            yield field, trial.condition, truth, _RULES[field](request).classes


def is_right(said: str, truth: Classes) -> bool:
    """`other` is worded "an unidentified sound", which any background is."""
    return said in (truth or ("none",)) or (said == "other" and bool(truth))


def report(found: Iterable[Outcome]) -> Iterator[str]:
    answers: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    stated: Counter[tuple[str, str]] = Counter()
    right: Counter[tuple[str, str]] = Counter()
    for field, condition, truth, said in found:
        names = ("null",) if said is None else said or ("none",)
        answers[field, condition, "+".join(truth) or "none"]["+".join(names)] += 1
        for name in () if said is None else names:
            stated[field, name] += 1
            right[field, name] += is_right(name, truth)
    for (field, condition, true), given in sorted(answers.items()):
        counts = ", ".join(f"{answer} {count}" for answer, count in given.most_common())
        yield f"{field}; {condition}; {true} ({given.total()}): {counts}"
    for (field, name), count in sorted(stated.items()):
        yield f"{field} = {name}: right {right[field, name]} of {count} times"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.score_sounds", description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds attributes/, natural/ and timeline/")
    parser.add_argument("--backend", choices=("heads", "yamnet"), default="heads")
    parser.add_argument("--model", help="as events.model")
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--alone", action="store_true", help="the sounds without any speech")
    options = parser.parse_args()
    for needed in ("attributes/labels.csv", "natural", "timeline/recordings.csv"):
        if not (options.corpus / needed).exists():
            parser.error(f"{options.corpus} has no {needed}")

    load = import_factory(SECTIONS["events"].backends[options.backend].factory or "")
    detector = load(StageSettings(backend=options.backend, model=options.model), Runtime(threads=1))
    sets = [sound_trials.isolated] if options.alone else [sound_trials.mixed, sound_trials.recorded]
    trials = chain.from_iterable(each(options.corpus, options.split) for each in sets)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        print(*report(outcomes(trials, detector, Path(scratch) / "trial.wav")), sep="\n")


if __name__ == "__main__":
    main()
