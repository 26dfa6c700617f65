"""Fit the voice heads on the train rows, or score them on the test rows."""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from sa_pipeline.files import replacing
from sa_pipeline.models import heads
from sa_pipeline.models.heads import Weights
from sa_pipeline.models.hearing import MIN_SECONDS, Claims, Hearing
from sa_pipeline.models.hub import cache_dir
from sa_pipeline.models.runtime import Runtime
from training import claims, linear, report, tasks
from training.claims import Trial
from training.corpus import read_rows
from training.voice_features import MADE_UP, Examples, hear
from training.voice_variants import Variants


def training_examples(corpus: Path, cache: Path, device: str) -> Examples:
    rows = read_rows(corpus, "train")
    examples = hear([row for row in rows if row.kind != "rir"], cache, device)
    plan = Variants(rows).plan([row for row in rows if row.kind == "speech"])
    for name, (variant, varied) in plan.items():
        examples += hear(varied, cache, device, name, variant)
    seconds = np.array([voice.seconds for voice in examples.voices])
    return tasks.believable(examples.where(seconds >= min(MIN_SECONDS.values())))


def fit_voice_heads(examples: Examples) -> tuple[Weights, Claims]:
    """Also prints how the train rows fare with their corpus held out."""
    fitted = {"speech": linear.fit(tasks.speech_task(examples)).head}
    speech = examples.where(examples.column("speech") == "speech")
    fits = {name: linear.fit(make_task(speech)) for name, make_task in tasks.TASKS.items()}
    fitted |= {name: fit.head for name, fit in fits.items()}

    real = np.array(speech.variants) != MADE_UP
    variants, trials = speech.where(real).variants, {}
    for field in claims.PRECISION:
        alone = [_held_out(speech, fits, field, index) for index in np.flatnonzero(real).tolist()]
        trials[field] = alone + claims.in_recordings(alone, variants)
        if field == "emotion":
            trials[field] += claims.in_neutral_talk(alone, variants)
    fitted |= claims.fit_weighing(trials)
    earned = claims.fit_claims(fitted, trials)
    for field, own in trials.items():
        print(report.table(field, own, fitted, earned))
    return Weights(fitted, tasks.known_speech(examples)), earned


def _held_out(speech: Examples, fits: Mapping[str, linear.Fit], field: str, index: int) -> Trial:
    logits = {name: fit.held_out_logits[index] for name, fit in fits.items()}
    voice, is_stranger = speech.voices[index], not np.isnan(fits[field].unseen_source[index, 0])
    return Trial(
        speech.rows[index], Hearing(logits, voice.octaves, voice.seconds), None, is_stranger
    )


def score_heads(examples: Examples, weights: Weights, earned: Claims) -> None:
    # A clip on which the heads abstain is a trial with too little sound.
    silent = Hearing({name: head.bias for name, head in weights.heads.items()}, None, 0)
    alone = [
        Trial(row, weights.hear(voice) or silent, None)
        for row, voice in zip(examples.rows, examples.voices, strict=True)
    ]
    heard = [trial for trial in alone if trial.own.seconds]
    among = claims.in_recordings(heard, [""] * len(heard))
    for title, trials in (("Clips alone", alone), ("Among their speaker's clips", among)):
        print(f"{title}:\n")
        for field in claims.PRECISION:
            labelled = [trial for trial in trials if getattr(trial.row, field)]
            print(report.table(field, labelled, weights.heads, earned))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.fit_heads", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds labels.csv")
    parser.add_argument("--test", action="store_true", help="print the test figures; fit nothing")
    parser.add_argument("--cache", type=Path, default=cache_dir() / "training", help="of features")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if not (options.corpus / "labels.csv").is_file():
        parser.error(f"{options.corpus} has no labels.csv")

    device = Runtime(threads=options.threads).torch_device()
    with threadpool_limits(options.threads):
        if options.test:
            rows = [row for row in read_rows(options.corpus, "test") if row.kind == "speech"]
            examples = hear(rows, options.cache, device)
            score_heads(examples, Weights.read(), Claims.read(heads.CLAIMS))
            return
        weights, earned = fit_voice_heads(training_examples(options.corpus, options.cache, device))
    with replacing(heads.WEIGHTS) as scratch, scratch.open("wb") as file:
        np.savez(file, **weights.arrays())
    with replacing(heads.CLAIMS) as scratch:
        numbers = {name: vars(claim) for name, claim in earned.by_class.items()}
        scratch.write_text(json.dumps(numbers, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
