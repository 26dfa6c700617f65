"""One folder a stage. Each declares itself in its `stage.py`, and runs after those before it."""

from sa_pipeline.stages.annotations.stage import STAGE as ANNOTATIONS
from sa_pipeline.stages.contracts.stage import STAGE as CONTRACTS
from sa_pipeline.stages.corrections.stage import STAGE as CORRECTIONS
from sa_pipeline.stages.enhanced_audio.stage import STAGE as ENHANCED_AUDIO
from sa_pipeline.stages.predictions.stage import STAGE as PREDICTIONS
from sa_pipeline.stages.priors.stage import STAGE as PRIORS
from sa_pipeline.stages.recordings.stage import STAGE as RECORDINGS
from sa_pipeline.stages.reviews.stage import STAGE as REVIEWS
from sa_pipeline.stages.segment_clips.stage import STAGE as SEGMENT_CLIPS
from sa_pipeline.stages.timelines.stage import STAGE as TIMELINES
from sa_pipeline.stages.transcripts.stage import STAGE as TRANSCRIPTS

STAGES = (
    *(RECORDINGS, ENHANCED_AUDIO, TIMELINES, SEGMENT_CLIPS, TRANSCRIPTS, PRIORS),
    *(CONTRACTS, PREDICTIONS, REVIEWS, CORRECTIONS, ANNOTATIONS),
)
SECTIONS = {section.name: section for stage in STAGES for section in stage.sections}
