"""Composes the inferences of a talk, with the context that Planning would keep."""

from sa_pipeline.config.profile import PlanningSettings
from sa_pipeline.schema.priors import Acoustics, Prior, Statistics
from sa_pipeline.schema.speech import Segment, Transcript
from sa_pipeline.schema.state import join_state
from sa_pipeline.stages.annotations.inference import compose_inference
from sa_pipeline.stages.annotations.speakers import speaker_numbers
from sa_pipeline.stages.contracts.planning import write_contracts


def inferences(turns, spoken="en", language="en", kind=None, topic=None, confidence=None):
    """Each turn is its start, end, speaker and text."""
    segments, transcripts, priors = [], [], []
    for index, (start, end, speaker, text) in enumerate(turns):
        key = f"s{index}"
        segments.append(Segment("r", key, speaker, start, end, spoken, text))
        transcripts.append(Transcript("r", key, text, text, "given", (), confidence))
        heard = {"statistics": Statistics(), "acoustics": Acoustics()}
        priors.append(Prior(recording_id="r", segment_id=key, **heard))
    tables = segments, transcripts, priors
    contracts = write_contracts(join_state(*tables), PlanningSettings(), kind, topic)
    numbers = speaker_numbers(segment.speaker_id for segment in segments)
    return [compose_inference(state, numbers, language) for state in join_state(*tables, contracts)]
