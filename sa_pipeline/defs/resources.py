"""The engine as a Dagster resource."""

import socket
from collections.abc import Iterator

import dagster as dg

from sa_pipeline.engine.runner import Engine
from sa_pipeline.errors import PipelineError
from sa_pipeline.models.runtime import keep_freed_memory
from sa_pipeline.store.catalog import ensure_catalog
from sa_pipeline.store.home import Home
from sa_pipeline.store.liveness import running

SETUP_TAG = "sa_pipeline/setup"
"""The models and settings that whoever launched the run expects it to use."""

_last_engine: list[Engine] = []


@dg.resource(description="The home named by SA_HOME, with the profile and settings saved in it.")
def saved_engine(context: dg.InitResourceContext) -> Iterator[Engine]:
    keep_freed_memory()
    home = Home.locate().create()
    assert context.run
    with running(home, context.run.run_id):
        ensure_catalog(home)
        engine = _engine(home)
        if context.run.tags.get(SETUP_TAG, engine.setup) != engine.setup:
            raise PipelineError(
                f"{socket.gethostname()} has other models, prompts or code than the machine that "
                "launched this run, or the home's settings have changed since: make them agree, "
                "restart its worker, and run the backfill again"
            )
        yield engine


def _engine(home: Home) -> Engine:
    """A worker that outlives its run keeps its models for the next, unless they have changed."""
    engine = Engine.for_choice(home, home.saved_choice().changed())
    if not any(
        (last.home, last.choice, last.setup) == (home, engine.choice, engine.setup)
        for last in _last_engine
    ):
        _last_engine[:] = [engine]
    return _last_engine[0]
