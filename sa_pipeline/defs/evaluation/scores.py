"""The evaluation's assets and checks, with one partition a benchmark."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field

from sa_pipeline.defs.events import CHECK_NAME
from sa_pipeline.defs.metadata import column_schema
from sa_pipeline.errors import PipelineError
from sa_pipeline.evaluation.plan import Plan, Request, make_plan
from sa_pipeline.evaluation.runs import Progress
from sa_pipeline.evaluation.storage import InvalidTableError, recall_benchmark
from sa_pipeline.schema.evaluation import ALL, EVALUATION_TABLES, METRICS
from sa_pipeline.schema.tables import ANNOTATIONS
from sa_pipeline.store.catalog import ensure_catalog
from sa_pipeline.store.home import Home
from sa_pipeline.store.liveness import running

if TYPE_CHECKING:
    from sa_pipeline.evaluation.evaluate import Result

PARTITIONS_NAME = "benchmark"
BASELINE_CHECK = "keeps_up_with_baseline"

benchmark_partitions = dg.DynamicPartitionsDefinition(name=PARTITIONS_NAME)

# The benchmark's annotations are made by the same stages, but kept apart from the user's.
_ANNOTATIONS = [dg.AssetDep(ANNOTATIONS.name, partition_mapping=dg.AllPartitionMapping())]
_DEPS: dict[str, list[Any]] = {
    "export_shares": ["exported_clips"],
    "metrics": ["timeline_errors", "export_shares", "label_scores"],
    "metric_differences": ["timeline_errors", "export_shares", "label_scores"],
    "evaluations": ["metrics", "metric_differences", "text_errors"],
}

with warnings.catch_warnings():
    warnings.simplefilter("ignore", dg.PreviewWarning)  # checks by partition are in preview
    _check_specs = [
        dg.AssetCheckSpec(
            name, asset=asset, description=description, partitions_def=benchmark_partitions
        )
        for name, asset, description in (
            *(
                (CHECK_NAME, table, "The rows pass the table's Pandera schema, or none is stored.")
                for table in EVALUATION_TABLES
            ),
            (BASELINE_CHECK, METRICS.name, "No metric is behind the pinned baseline's by more "
             "than `evaluation.tolerance`."),
        )
    ]  # fmt: skip


class EvaluationConfig(dg.Config):
    """The options of `sa-pipeline evaluate`."""

    profile: str | None = Field(default=None, description="Default: the one saved in the home.")
    settings: list[str] = Field(default=[], description="KEY=VALUE, as `--set` takes them.")
    predictions: str | None = Field(default=None, description="Another system's files.")
    runs: int = 1
    ablations: bool = False
    pin: bool = Field(default=False, description="Make this evaluation the baseline.")


@dataclass
class Caller:
    """Whoever starts the run. The command brings a checked plan, and takes away what happened."""

    home: Home
    plan: Plan | None = None
    progress: Progress = field(default_factory=Progress)
    result: "Result | None" = None
    error: Exception | None = None


@dg.resource(description="The home named by SA_HOME.")
def home_caller(context: dg.InitResourceContext) -> Iterator[Caller]:
    home = Home.locate().create()
    assert context.run
    with running(home, context.run.run_id):
        yield Caller(home)


@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            name,
            description=table.description,
            deps=_DEPS.get(name, _ANNOTATIONS),
            group_name="evaluation",
            partitions_def=benchmark_partitions,
            metadata={"dagster/column_schema": column_schema(table)},
            kinds={"parquet", "duckdb"},
        )
        for name, table in EVALUATION_TABLES.items()
    ],
    check_specs=_check_specs,
)
def score_benchmark(
    context: dg.AssetExecutionContext, config: EvaluationConfig, caller: dg.ResourceParam[Caller]
) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    from sa_pipeline.evaluation.evaluate import evaluate

    home = caller.home
    try:
        plan = caller.plan or make_plan(home, _request(home, context.partition_key, config))
        ensure_catalog(home)
        caller.result = result = evaluate(home, plan, caller.progress, context.run.run_id)
    except (PipelineError, OSError) as error:
        caller.error = error
        if isinstance(error, InvalidTableError):
            yield dg.AssetCheckResult(
                asset_key=error.table, check_name=CHECK_NAME, passed=False, description=str(error)
            )
        raise dg.Failure(str(error), allow_retries=False) from error

    for failure in result.evaluation.header.failures:
        context.log.error(f"{failure.key} counts as deleted: {failure.value}")
    for name in EVALUATION_TABLES:
        yield dg.MaterializeResult(asset_key=name, metadata=_metadata(name, result))
        yield dg.AssetCheckResult(asset_key=name, check_name=CHECK_NAME, passed=True)
    yield _baseline_check(result.summary["baseline"], config.pin)


def _request(home: Home, benchmark: str, config: EvaluationConfig) -> Request:
    path, split = recall_benchmark(home, benchmark)
    return Request(
        path=path,
        split=split,
        predictions=Path(config.predictions) if config.predictions else None,
        runs=config.runs,
        ablations=config.ablations,
        pin=config.pin,
        profile=config.profile,
        assignments=config.settings,
    )


def _metadata(table: str, result: "Result") -> dict[str, Any]:
    evaluation, header = result.evaluation, result.evaluation.header
    metadata: dict[str, Any] = {
        "dagster/row_count": len(evaluation.rows(table)),
        "evaluation_id": header.evaluation_id,
        "system": header.system,
        "model_version": header.model_version,
    }
    if header.encoder:
        metadata["encoder"] = header.encoder
    if table == "metrics":
        metadata |= {
            f"{row.subject}/{row.metric}": row.value
            for row in evaluation.metrics
            if (row.variant, row.dimension) == ("full", ALL)
        }
    elif table == "export_shares":
        figures = result.summary["export"] or {}
        metadata |= {name: value for name, value in figures.items() if value is not None}
    elif table == "metric_differences":
        metadata |= {
            f"{row.comparison}/{row.subject}/{row.metric}": row.difference
            for row in evaluation.metric_differences
            if row.subject in ("average", "timeline", "export")
        }
    elif table == "evaluations":
        metadata |= {
            "report": dg.MetadataValue.path(result.report),
            "models": dg.MetadataValue.json(result.summary["models"]),
            "failed_recordings": len(header.failures),
        }
    return metadata


def _baseline_check(baseline: dict[str, Any] | None, is_pinning: bool) -> dg.AssetCheckResult:
    from sa_pipeline.evaluation.summary import baseline_verdict

    unpinned = "This is the new baseline." if is_pinning else "No baseline is pinned."
    return dg.AssetCheckResult(
        asset_key=METRICS.name,
        check_name=BASELINE_CHECK,
        passed=baseline["passed"] if baseline else True,
        description=baseline_verdict(baseline) if baseline else unpinned,
        metadata=baseline
        and {
            "baseline": baseline["evaluation_id"],
            "regressions": dg.MetadataValue.json(baseline["regressions"]),
        },
    )


evaluate_job = dg.define_asset_job(
    "evaluate",
    selection=[score_benchmark],
    description="Scores a benchmark with the home's profile. Results that are up to date are kept.",
    executor_def=dg.in_process_executor,
)
