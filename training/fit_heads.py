"""Fit every head on the train rows, or score the voice heads on the test rows."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from sa_pipeline.files import replacing
from sa_pipeline.models import heads
from sa_pipeline.models.hub import cache_dir
from sa_pipeline.models.runtime import Runtime
from training import augment, linear, report, tasks
from training.augment import Augmenter, as_mp3
from training.corpus import Row, read_rows
from training.features import Change, Examples, Extractor
from training.mixtures import Truth


def fit_voice_heads(rows: Sequence[Row], extractor: Extractor) -> heads.Weights:
    """Also prints how the clips, as they are, fare when held out."""
    augmenter = Augmenter(rows)
    rows = [row for row in rows if row.kind != "rir"]
    changed = extractor.hear(
        rows, 1, lambda row, seed: (augmenter(row.samples(), seed), Truth()), [augment]
    )
    examples = Examples.of(extractor.hear(rows)) + Examples.of(changed, is_plain=False)
    examples = examples.where(examples.seconds >= min(heads.MIN_SECONDS.values()))

    fitted = {}
    for name, make_task in tasks.TASKS.items():
        taught = tasks.labelled(examples, name)
        fit = linear.fit(make_task(taught))
        fitted[name] = fit.head
        if name not in heads.MIN_CONFIDENCE:
            continue
        for title, scores in (("speakers", fit.unseen_speakers), ("source", fit.unseen_source)):
            shown = taught.is_plain & ~np.isnan(scores[:, 0])
            print(f"Train rows, {title} held out:\n")
            classes, clips = fit.head.classes, taught.where(shown)
            print(report.accuracy_table(name, classes, clips, scores[shown]))
            print(report.threshold_line(classes, clips.column(name), scores[shown]))
    return heads.Weights(fitted, tasks.known_speech(examples))


def score_heads(corpus: Path, extractor: Extractor, weights: heads.Weights) -> None:
    rows = read_rows(corpus, "test")
    speech = [row for row in rows if row.kind == "speech"]
    sounds = [row for row in rows if row.kind in ("sound", "scene")][::4]
    print(*report.test_tables(weights, Examples.of(extractor.hear(speech + sounds))), sep="\n")

    some = speech[::9]
    before = Examples.of(extractor.hear(some))
    changes: dict[str, Change] = {
        "12 dB quieter": lambda row, _: (row.samples() * 10 ** (-12 / 20), Truth()),
        "as MP3": lambda row, _: (as_mp3(row.samples()), Truth()),
    }
    for name, change in changes.items():
        after = Examples.of(extractor.hear(some, name, change, [augment]))
        print(report.unchanged_line(weights, name, before, after))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.fit_heads", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds labels.csv")
    parser.add_argument("--test", action="store_true", help="print the test figures; fit nothing")
    parser.add_argument("--weights", type=Path, default=heads.WEIGHTS, help="to write or to score")
    parser.add_argument("--cache", type=Path, default=cache_dir() / "training", help="of features")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if not (options.corpus / "labels.csv").is_file():
        parser.error(f"{options.corpus} has no labels.csv")

    extractor = Extractor(options.cache, Runtime(threads=options.threads).torch_device())
    with threadpool_limits(options.threads):
        if options.test:
            score_heads(options.corpus, extractor, heads.Weights.read(options.weights))
            return
        rows = read_rows(options.corpus, "train")
        weights = fit_voice_heads(rows, extractor)
    with replacing(options.weights) as scratch, scratch.open("wb") as file:
        np.savez(file, **weights.arrays())


if __name__ == "__main__":
    main()
