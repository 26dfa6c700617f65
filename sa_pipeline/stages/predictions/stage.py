"""The stage `predictions`."""

from typing import TYPE_CHECKING, Any, get_args

from sa_pipeline.config.prompts import prompt_files
from sa_pipeline.schema import tables
from sa_pipeline.schema.fields import LabelLanguage
from sa_pipeline.schema.labels import Prediction
from sa_pipeline.stages.declaration import (
    OMNI,
    SERVED,
    Backend,
    Display,
    Section,
    Stage,
    Subject,
    served,
    voice_heads,
)
from sa_pipeline.stages.predictions import specialists
from sa_pipeline.stages.timelines.stage import SPAN

if TYPE_CHECKING:
    from sa_pipeline.stages.predictions.labeling import Labeling
    from sa_pipeline.stages.work import Work


WORDING_FILES = tuple(f"wording/{language}.yaml" for language in get_args(LabelLanguage))
EVIDENCE = (
    "contracts.evidence contracts.speaker_history contracts.neighbours priors.pitch_hz "
    "priors.syllables_per_second priors.snr_db priors.emotion_scores priors.sound_events"
)

LABELING = Section(
    "labeling",
    {
        "measured": Backend(
            "sa_pipeline.stages.predictions.cpu_labeler:load",
            voice_heads,
            config_files=WORDING_FILES,
        ),
        SERVED: served(
            "sa_pipeline.stages.predictions.served_labeler:load",
            OMNI,
            (*prompt_files("labeling", "fields"), *WORDING_FILES),
        ),
    },
)


def settings(subject: Subject) -> dict[str, Any]:
    return {"specialists": specialists.named_in(subject.profile) or None}


def labeling(work: "Work") -> "Labeling":
    from sa_pipeline.stages.predictions.labeling import Labeling

    labeler = work.section(LABELING).load
    own = specialists.loaders(work.settings["specialists"] or {}, work.runtime)
    return Labeling(work.states(), work.original, labeler, work.label_language, own)


def run(work: "Work") -> list[Prediction]:
    return labeling(work).predict()


STAGE = Stage(
    table=tables.PREDICTIONS,
    version=2,
    inputs=("recordings", "timelines", "transcripts", "priors", "contracts"),
    sections=(LABELING,),
    settings=settings,
    writes_labels=True,
    run=run,
    display=Display(
        group="labels",
        preview=("segment_id", "field", "value", "confidence", "basis"),
        figures={"unknown_share": "AVG(value IS NULL)"},
        lineage={"*": f"recordings.audio_path {SPAN} {EVIDENCE}"},
    ),
)
