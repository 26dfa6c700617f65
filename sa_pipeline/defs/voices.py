"""The asset `voices`: one table for the whole corpus, so it has no partitions."""

from collections import Counter

import dagster as dg

from sa_pipeline.defs.metadata import column_schema
from sa_pipeline.engine.runner import Engine
from sa_pipeline.schema.tables import ANNOTATIONS
from sa_pipeline.schema.voices import VOICES


@dg.asset(
    name=VOICES.name,
    description=VOICES.description,
    deps=[ANNOTATIONS.name],
    group_name="corpus",
    metadata={"dagster/column_schema": column_schema(VOICES)},
    kinds={"parquet", "duckdb"},
)
def voices(engine: dg.ResourceParam[Engine]) -> dg.MaterializeResult[None]:
    from sa_pipeline.operations.voices import match_voices

    rows = match_voices(engine).values()
    recordings_by_voice = Counter(row.voice_id for row in rows)
    speakers_by_group = Counter(row.split_group for row in rows)
    return dg.MaterializeResult(
        metadata={
            "dagster/row_count": len(rows),
            "voices": len(recordings_by_voice),
            "voices_in_several_recordings": sum(n > 1 for n in recordings_by_voice.values()),
            "split_groups": len(speakers_by_group),
            "speakers_in_largest_group": max(speakers_by_group.values(), default=0),
        }
    )
