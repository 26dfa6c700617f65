"""The stage `predictions`."""

from typing import TYPE_CHECKING, get_args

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
    served,
    voice_heads,
)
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


def labeling(work: "Work") -> "Labeling":
    from sa_pipeline.stages.predictions.labeling import Labeling

    return Labeling(work.states(), work.original, work.section(LABELING).load, work.label_language)


def run(work: "Work") -> list[Prediction]:
    return labeling(work).predict()


STAGE = Stage(
    table=tables.PREDICTIONS,
    version=2,
    inputs=("recordings", "timelines", "transcripts", "priors", "contracts"),
    sections=(LABELING,),
    writes_labels=True,
    run=run,
    display=Display(
        group="labels",
        preview=("segment_id", "field", "value", "confidence", "basis"),
        figures={"unknown_share": "AVG(value IS NULL)"},
        lineage={"*": f"recordings.audio_path {SPAN} {EVIDENCE}"},
    ),
)
