"""Fit the sound heads on the train rows."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from sa_pipeline.files import replacing
from sa_pipeline.models import sound_heads
from sa_pipeline.models.hub import cache_dir
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.models.windows import Head, as_arrays
from training import augment, linear, mixtures, passing, sound_tasks, synthetic
from training.corpus import Row, read_rows
from training.features import Extractor
from training.mixtures import Mixer


def fit_sound_heads(rows: Sequence[Row], extractor: Extractor) -> dict[str, Head]:
    """Also prints what the thresholds in `sound_heads` are chosen from."""
    mixer, made_by = Mixer(rows), [augment, mixtures, synthetic]
    # CREMA-D is most of the speech, and all of it from one room.
    crema = [row for row in rows if row.dataset == "crema-d"]
    rest = [row for row in rows if row.kind == "speech" and row.dataset != "crema-d"]
    clips = extractor.hear(rest + crema[::9] + crema[4::9], "scene", mixer.scene, made_by)
    with_splices = partial(mixer.scene, splices=True)
    clips += extractor.hear(rest[::2] + crema[1::14], "spliced", with_splices, made_by)
    clips = [clip for clip in clips if clip.windows]
    fits = {name: linear.fit(make_task(clips)) for name, make_task in sound_tasks.TASKS.items()}
    print(*sound_tasks.threshold_lines(clips, fits), sep="\n")

    with_passing = partial(passing.scene, mixer)
    more = extractor.hear(rest[1::2] + crema[2::16], "passing", with_passing, [*made_by, passing])
    clips += [clip for clip in more if clip.windows]
    fits["background"] = linear.fit(sound_tasks.background_task(clips))
    print(sound_tasks.background_line(clips, fits["background"]))
    return {name: fit.head for name, fit in fits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.fit_sounds", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds labels.csv")
    parser.add_argument("--weights", type=Path, default=sound_heads.WEIGHTS, help="to write")
    parser.add_argument("--cache", type=Path, default=cache_dir() / "training", help="of features")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if not (options.corpus / "labels.csv").is_file():
        parser.error(f"{options.corpus} has no labels.csv")

    extractor = Extractor(options.cache, Runtime(threads=options.threads).torch_device())
    with threadpool_limits(options.threads):
        fitted = fit_sound_heads(read_rows(options.corpus, "train"), extractor)
    with replacing(options.weights) as scratch, scratch.open("wb") as file:
        np.savez(file, **as_arrays(fitted))


if __name__ == "__main__":
    main()
