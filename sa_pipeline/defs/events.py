"""Tells Dagster what a run did to one recording.

The events are made by hand because an ordinary output speaks for every partition of its run.
"""

from collections.abc import Collection, Iterator

import dagster as dg

from sa_pipeline.defs.internals import CheckTarget
from sa_pipeline.defs.metadata import column_metadata, result_metadata
from sa_pipeline.engine.runner import Outcome
from sa_pipeline.errors import InvalidRowsError
from sa_pipeline.schema.checks import validate
from sa_pipeline.schema.frames import to_current_layout
from sa_pipeline.schema.tables import TABLES
from sa_pipeline.store.home import Home
from sa_pipeline.store.results import read_frame

CHECK_NAME = "rows_match_schema"


def outcome_events(
    instance: dg.DagsterInstance,
    home: Home,
    outcome: Outcome,
    selected: Collection[str],
    is_last: bool = True,
) -> Iterator[dg.AssetMaterialization | dg.AssetCheckEvaluation]:
    recording_id = outcome.recording_id
    latest: dict[str, dg.EventLogRecord | None] = {}
    for asset, info in outcome.results.items():
        if asset not in selected and asset not in outcome.computed:
            latest[asset] = record = _latest_materialization(instance, asset, recording_id)
            if record and _data_version(record) == info.content_hash:
                continue

        # Without these tags the UI shows fresh partitions as stale.
        tags = {
            "dagster/data_version": info.content_hash,
            "dagster/code_version": str(info.version),
        }
        for upstream, content_hash in info.inputs.items():
            tags[f"dagster/input_data_version/{upstream}"] = content_hash
            if upstream_record := latest.get(upstream):
                tags[f"dagster/input_event_pointer/{upstream}"] = str(upstream_record.storage_id)
        frame = read_frame(home, recording_id, info)
        was_computed = asset in outcome.computed
        metadata = result_metadata(home, recording_id, info, frame, was_computed)
        if is_last:  # the columns are read from an asset's latest event, and are most of its size
            metadata |= column_metadata(asset)
        yield dg.AssetMaterialization(asset, partition=recording_id, metadata=metadata, tags=tags)
        latest[asset] = _latest_materialization(instance, asset, recording_id)

        problem = None
        if not was_computed:  # new rows were checked before they were stored
            try:
                validate(TABLES[asset], to_current_layout(TABLES[asset], frame))
            except InvalidRowsError as error:
                problem = str(error)
        yield _evaluation(asset, recording_id, problem, latest[asset])

    if outcome.failure and isinstance(outcome.error, InvalidRowsError):
        yield _evaluation(outcome.failure.asset, recording_id, outcome.failure.reason, None)


def report_outside_a_run(instance: dg.DagsterInstance, home: Home, outcome: Outcome) -> None:
    for event in outcome_events(instance, home, outcome, selected=()):
        # Dagster keeps only one result of a check for all that happens outside runs.
        if isinstance(event, dg.AssetMaterialization):
            instance.report_runless_asset_event(event)


def _latest_materialization(
    instance: dg.DagsterInstance, asset: str, recording_id: str
) -> dg.EventLogRecord | None:
    wanted = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[recording_id])
    return next(iter(instance.fetch_materializations(wanted, limit=1).records), None)


def _data_version(record: dg.EventLogRecord) -> str | None:
    materialization = record.asset_materialization
    return (materialization.tags or {}).get("dagster/data_version") if materialization else None


def _evaluation(
    asset: str, recording_id: str, problem: str | None, target: dg.EventLogRecord | None
) -> dg.AssetCheckEvaluation:
    return dg.AssetCheckEvaluation(
        asset_key=dg.AssetKey(asset),
        check_name=CHECK_NAME,
        passed=problem is None,
        description=problem,
        partition=recording_id,
        target_materialization_data=(
            CheckTarget(
                storage_id=target.storage_id, run_id=target.run_id, timestamp=target.timestamp
            )
            if target
            else None
        ),
    )
