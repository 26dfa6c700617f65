"""Differences between two sets of scores on the same references, with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sa_pipeline.evaluation.label_metrics import counts_in_score, is_right
from sa_pipeline.evaluation.precision import has_fine_reference
from sa_pipeline.schema.evaluation import ExportShare, LabelScore, TimelineError

RESAMPLES = 1_000
MIN_CLUSTERS = 5
"""With fewer recordings or speakers than this, segments are resampled in their place."""

Values = NDArray[np.float64]
Share = tuple[str, object, float, float]
"""The pool that it goes to, the unit that it comes from, a numerator and a denominator."""


@dataclass(frozen=True, slots=True)
class Change:
    subject: str
    metric: str
    before: float
    after: float
    low: float | None
    high: float | None
    encoder: str | None = None

    @property
    def difference(self) -> float:
        return round(self.after - self.before, 9)


def timeline_changes(
    before: Sequence[TimelineError], after: Sequence[TimelineError]
) -> Iterator[Change]:
    sides = [[(r.metric, r.name, r.errors, r.length) for r in rows] for rows in (before, after)]
    return _changes_by_recording("timeline", sides)


def export_changes(before: Sequence[ExportShare], after: Sequence[ExportShare]) -> Iterator[Change]:
    sides = [[(r.metric, r.name, r.part, r.whole) for r in rows] for rows in (before, after)]
    return _changes_by_recording("export", sides)


def _changes_by_recording(subject: str, sides: Sequence[Sequence[Share]]) -> Iterator[Change]:
    old, new = _bootstrapped(sides)
    return (_change(subject, name, old[name], new[name]) for name in new if name in old)


def label_changes(before: Sequence[LabelScore], after: Sequence[LabelScore]) -> Iterator[Change]:
    """Both sides pool all their runs. Scores from two encoders are not compared."""
    before, after = (list(filter(counts_in_score, rows)) for rows in (before, after))
    has_clusters = len({row.cluster for row in after}) >= MIN_CLUSTERS

    def shares(rows: Sequence[LabelScore]) -> Iterator[Share]:
        for row in rows:
            unit = row.cluster if has_clusters else (row.name, row.position)
            yield f"{row.field}/score", unit, row.score, 1
            if has_fine_reference(row):
                yield f"{row.field}/accuracy", unit, is_right(row), 1
                yield f"{row.field}/recall/{row.reference_class}", unit, is_right(row), 1

    old, new = _bootstrapped([list(shares(rows)) for rows in (before, after)])
    old_encoders, encoders = ({r.field: r.encoder for r in rows} for rows in (before, after))

    def change(subject: str, metric: str, pools: list[str], encoder: str | None) -> Change:
        was, now = (_mean([side[pool] for pool in pools]) for side in (old, new))
        return _change(subject, metric, was, now, encoder)

    for field in (name for name in encoders if name in old_encoders):
        if encoders[field] == old_encoders[field]:
            yield change(field, "score", [f"{field}/score"], encoders[field])
        if recalls := [pool for pool in new if pool.startswith(f"{field}/recall/")]:
            yield change(field, "accuracy", [f"{field}/accuracy"], None)
            yield change(field, "mean_recall", recalls, None)
    if encoders and encoders == old_encoders:
        encoder = next(filter(None, encoders.values()), None)
        yield change("average", "score", [f"{field}/score" for field in encoders], encoder)


def _bootstrapped(sides: Sequence[Sequence[Share]]) -> list[dict[str, Values]]:
    """Each side's ratio by pool: in the sample, and then in the same resamples of its units."""
    units = sorted({unit for side in sides for _, unit, _, _ in side}, key=repr)
    weights = np.ones((1, len(units)))
    if len(units) > 1:
        chances = np.full(len(units), 1 / len(units))
        draws = np.random.default_rng(0).multinomial(len(units), chances, RESAMPLES)
        weights = np.vstack([weights, draws])
    columns = {unit: column for column, unit in enumerate(units)}
    return [_pooled(side, columns, weights) for side in sides]


def _pooled(shares: Sequence[Share], columns: dict[Any, int], weights: Values) -> dict[str, Values]:
    sums: dict[str, Values] = defaultdict(lambda: np.zeros((len(columns), 2)))
    for pool, unit, numerator, denominator in shares:
        sums[pool][columns[unit]] += (numerator, denominator)
    ratios = {}
    for pool, of_units in sums.items():
        above, below = (weights @ of_units).T
        if below[0]:
            ratios[pool] = above / np.where(below > 0, below, np.nan)
    return ratios


def _mean(pools: list[Values]) -> Values:
    """Over the pools that each resample drew."""
    drawn = np.isfinite(pools).sum(axis=0)
    return np.nansum(pools, axis=0) / np.where(drawn > 0, drawn, np.nan)


def _change(
    subject: str, metric: str, before: Values, after: Values, encoder: str | None = None
) -> Change:
    resampled = (after - before)[1:]
    resampled = resampled[np.isfinite(resampled)]
    low, high = (
        np.percentile(resampled, [2.5, 97.5]).round(9).tolist() if len(resampled) else (None, None)
    )
    old, new = (round(float(side[0]), 9) for side in (before, after))
    return Change(subject, metric, old, new, low, high, encoder)
