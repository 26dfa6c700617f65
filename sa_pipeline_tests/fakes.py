"""Stand-ins for the models, plugged in as a user's own adapters, for tests of everything else."""

import csv

from benchmarks import stand_ins
from benchmarks.stand_ins import Labeler, Timeline, write_tone
from sa_pipeline.inputs.manifest import rows_by_cell

__all__ = ["Labeler", "Timeline", "write_tone"]

# The released homes know the two adapters by these names.
SETTINGS = stand_ins.SETTINGS | {
    "timeline.backend": "sa_pipeline_tests.fakes:Timeline",
    "labeling.backend": "sa_pipeline_tests.fakes:Labeler",
}
ASSIGNMENTS = [f"{key}={value}" for key, value in SETTINGS.items()]
FLAGS = [part for assignment in ASSIGNMENTS for part in ("--set", assignment)]


def stated(source, columns):
    """A manifest of its own beside the source, and its row."""
    if not columns:
        return None
    manifest = source.with_name(f"{source.name}.csv")
    with manifest.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["path", *columns], [source.name, *columns.values()]])
    return rows_by_cell(manifest)[source.name].statement(manifest)
