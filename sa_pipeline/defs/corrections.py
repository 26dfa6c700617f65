"""Applies a recording's new corrections, and tells Dagster of the two assets that changed."""

import dagster as dg

from sa_pipeline.defs.events import outcome_events
from sa_pipeline.defs.instance import using_instance
from sa_pipeline.pipeline.recompose import apply_corrections
from sa_pipeline.store.home import Home


def materialize_corrections(home: Home, recording_id: str) -> None:
    """Without a run, which would first redo whatever is stale upstream."""
    outcome = apply_corrections(home, recording_id)
    if outcome.results:
        with using_instance(home) as instance:
            for event in outcome_events(instance, home, outcome, selected=()):
                # Dagster keeps only one result of a check for all that happens outside runs.
                if isinstance(event, dg.AssetMaterialization):
                    instance.report_runless_asset_event(event)
