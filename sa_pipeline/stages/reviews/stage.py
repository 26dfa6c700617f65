"""The stage `reviews`."""

from typing import TYPE_CHECKING

from sa_pipeline.config.policy import REVIEW_FILE
from sa_pipeline.config.profile import ReviewSettings
from sa_pipeline.config.prompts import prompt_files
from sa_pipeline.schema import tables
from sa_pipeline.schema.labels import Review
from sa_pipeline.stages.declaration import OFF, SERVED, Display, Section, Stage, served
from sa_pipeline.stages.predictions.stage import (
    EVIDENCE,
    LABELING,
    WORDING_FILES,
    labeling,
    settings,
)

if TYPE_CHECKING:
    from sa_pipeline.stages.work import Work


REVIEW = Section(
    "review",
    {
        "rules": OFF,
        SERVED: served(
            "sa_pipeline.stages.reviews.served_reviewer:load",
            "Qwen/Qwen3.6-27B",
            prompt_files("review", "fields"),
        ),
    },
)


def run(work: "Work") -> list[Review]:
    from sa_pipeline.stages.reviews.loop import review_labels

    review = work.section(REVIEW)
    assert isinstance(review.settings, ReviewSettings)
    rounds, predictions = review.settings.max_rounds, work.read(tables.PREDICTIONS)
    return review_labels(labeling(work), predictions, rounds, review.load() if rounds else None)


STAGE = Stage(
    table=tables.REVIEWS,
    version=2,
    inputs=("recordings", "timelines", "transcripts", "priors", "contracts", "predictions"),
    sections=(LABELING, REVIEW),
    settings=settings,
    writes_labels=True,
    config_files=(REVIEW_FILE, *WORDING_FILES),
    run=run,
    display=Display(
        group="labels",
        preview=("segment_id", "field", "value", "confidence", "round", "verdict", "reason"),
        preview_order="rule IS NULL",
        figures={
            "objections": "SUM(verdict = 'disputed')",
            "still_disputed": "SUM(is_final AND verdict = 'disputed')",
        },
        lineage={"*": f"predictions.value predictions.classes transcripts.text {EVIDENCE}"},
    ),
)
