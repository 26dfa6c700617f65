"""Runs the evaluation's assets from this process, as runs that the UI shows like any other."""

import io
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from sa_pipeline.defs.evaluation.scores import (
    PARTITIONS_NAME,
    Caller,
    EvaluationConfig,
    evaluate_job,
    score_benchmark,
)
from sa_pipeline.defs.instance import using_instance
from sa_pipeline.defs.runs import QUIET_RUN, raise_failure
from sa_pipeline.evaluation.plan import Plan
from sa_pipeline.evaluation.runs import Progress
from sa_pipeline.evaluation.storage import remember_benchmark
from sa_pipeline.store.home import Home
from sa_pipeline.store.liveness import new_run

if TYPE_CHECKING:
    from sa_pipeline.evaluation.evaluate import Result


def materialize_scores(home: Home, plan: Plan, progress: Progress) -> "Result":
    benchmark, request = plan.benchmark, plan.request
    remember_benchmark(home.create(), benchmark.key, benchmark.path, benchmark.split)
    caller = Caller(home, plan, progress)
    # The plan already holds these. They let the UI show the run's options, and repeat it.
    is_file = request.profile and Path(request.profile).is_file()
    config = EvaluationConfig(
        profile=str(Path(request.profile or "").resolve()) if is_file else request.profile,
        settings=list(request.assignments),
        predictions=str(request.predictions.resolve()) if request.predictions else None,
        runs=request.runs,
        ablations=request.ablations,
        pin=request.pin,
    )
    options = {score_benchmark.op.name: {"config": config.model_dump(exclude_none=True)}}
    defs = dg.Definitions([score_benchmark], jobs=[evaluate_job], resources={"caller": caller})
    with using_instance(home) as instance, new_run(home) as run_id:
        instance.add_dynamic_partitions(PARTITIONS_NAME, [benchmark.key])
        run = defs.resolve_job_def(evaluate_job.name).execute_in_process(
            instance=instance,
            run_id=run_id,
            partition_key=benchmark.key,
            run_config=QUIET_RUN | {"ops": options},
            raise_on_error=False,
        )
    if caller.error:
        raise caller.error
    raise_failure(run)
    assert caller.result
    return caller.result


def materialize_marts(home: Home) -> None:
    from sa_pipeline.defs.evaluation.marts import build_marts, marts_job

    defs = dg.Definitions([build_marts], jobs=[marts_job], resources={"caller": Caller(home)})
    # dagster-dbt echoes dbt's log to standard output, which belongs to the scores.
    with using_instance(home) as instance, new_run(home) as run_id, redirect_stdout(io.StringIO()):
        run = defs.resolve_job_def(marts_job.name).execute_in_process(
            instance=instance, run_id=run_id, run_config=QUIET_RUN, raise_on_error=False
        )
    raise_failure(run)
