"""Whether speakers stay themselves over hours: python -m benchmarks.long_recording ../shared/corpus

Twelve voices of the timeline corpus meet in scenes of five minutes, two to four at a time. Each
scene has its own noise and level, and each utterance its own gain, pace and cut.
"""

import argparse
import random
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from scipy.optimize import linear_sum_assignment

from benchmarks.corpus import at_level, read, spliced, training_clips, utterances
from benchmarks.speaker_models import speaker_models
from sa_pipeline.audio.clips import MODEL_RATE, Audio, Samples, resample
from sa_pipeline.models.spectral_denoiser import SpectralDenoiser
from sa_pipeline.schema.speech import Hints
from sa_pipeline.speakers.diarization import diarize
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.protocols import TimelineInput
from sa_pipeline.stages.enhanced_audio.enhancement import enhance

SCENE_SAMPLES = 300 * MODEL_RATE
NOISES = ("rain", "sea_waves", "helicopter", "fire")
SNR_DB = (12, 40)
STEP_MS = 10

Turns = Sequence[tuple[Span, int]]


def build(corpus: Path, names: Sequence[str], hours: float, path: Path) -> Turns:
    pools = defaultdict(list)
    for entry in spliced(corpus / "timeline"):
        for record, samples in utterances(entry) if entry.name in names else ():
            pools[entry.name, record["speaker_id"]].append(samples)
    voices, noises = list(pools.values()), training_clips(corpus / "attributes", sound=NOISES)
    rng, turns = random.Random(0), []
    with soundfile.SoundFile(path, "w", MODEL_RATE, 1, "PCM_16") as output:
        for _ in range(round(hours * 3600 * MODEL_RATE / SCENE_SAMPLES)):
            noise = at_level(read(rng.choice(noises)), -rng.uniform(*SNR_DB))
            scene, at = np.resize(noise, SCENE_SAMPLES), 0
            cast = rng.sample(range(len(voices)), rng.randint(2, 4))
            while True:
                speaker = rng.choice(cast)
                samples = _varied(rng.choice(voices[speaker]), rng)
                at += round(rng.uniform(0.1, 1.2) * MODEL_RATE)
                if at + len(samples) > SCENE_SAMPLES:
                    break
                scene[at : at + len(samples)] += samples
                edges = (output.frames + at, output.frames + at + len(samples))
                turns.append((Span(*(edge * 1000 // MODEL_RATE for edge in edges)), speaker))
                at += len(samples)
            output.write(np.clip(scene * 10 ** (rng.uniform(-15, 3) / 20), -1, 1))
    return turns


def _varied(samples: Samples, rng: random.Random) -> Samples:
    kept = samples[rng.randrange(len(samples) // 3) :]
    paced = resample(kept, MODEL_RATE, MODEL_RATE + 40 * rng.randint(-8, 8))
    return at_level(paced, rng.uniform(-4, 4))


def confusion(reference: Turns, found: Turns) -> float:
    """Of the time in which both hear speech, the share given to the wrong speaker."""
    steps = np.full((2, max(reference[-1][0].end, found[-1][0].end) // STEP_MS), -1)
    for row, turns in zip(steps, (reference, found), strict=True):
        for span, speaker in turns:
            row[span.start // STEP_MS : span.end // STEP_MS] = speaker
    shared = np.zeros(steps.max(axis=1) + 1)
    np.add.at(shared, tuple(steps[:, steps.min(axis=0) >= 0]), 1)
    return 1 - shared[linear_sum_assignment(-shared)].sum() / shared.sum()


def main(corpus: Path, voices: Sequence[str], hours: float, folder: Path) -> None:
    reference = build(corpus, voices, hours, folder / "original.wav")
    original, started = Audio.open(folder / "original.wav"), time.process_time()
    enhance(original, SpectralDenoiser(), folder / "enhanced.flac")
    enhanced = Audio.open(folder / "enhanced.flac")
    found = diarize(TimelineInput(original, enhanced, Hints(), *speaker_models(None))).stretches
    counts = [len({speaker for _, speaker in turns}) for turns in (found, reference)]
    print(f"speakers: {counts[0]} found, {counts[1]} true")
    print(f"confusion: {confusion(reference, found):.1%}")
    print(f"CPU seconds: {time.process_time() - started:.0f}")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--voices", nargs="+", default=["en_05", "zh_15_long"], metavar="NAME")
    parser.add_argument("--hours", type=float, default=2)
    with tempfile.TemporaryDirectory() as scratch:
        main(**vars(parser.parse_args()), folder=Path(scratch))
