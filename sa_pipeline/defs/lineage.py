"""Which columns each column is made from, for the UI's column lineage."""

from functools import cache

import dagster as dg

from sa_pipeline.engine.stages import STAGES
from sa_pipeline.schema.annotations import MISMATCH_MEASURES
from sa_pipeline.schema.fields import OBSERVED_FIELDS
from sa_pipeline.schema.tables import TABLES

_AUDIO = "recordings.audio_path enhanced_audio.audio_path"
_SPAN = "timelines.start_time timelines.end_time"
_ORIGINAL_CLIP = "segment_clips.original_start segment_clips.original_end"
_ENHANCED_CLIP = "segment_clips.enhanced_start segment_clips.enhanced_end"
_EVIDENCE = (
    "contracts.evidence contracts.speaker_history contracts.neighbours priors.pitch_hz "
    "priors.syllables_per_second priors.snr_db priors.emotion_scores priors.sound_events"
)
_TEXT_CHECK = "transcripts.text_confidence transcripts.uncovered_ms transcripts.unsupported_share"
_REVIEWED = "reviews.value reviews.classes reviews.verdict corrections.classes"

# By asset and column, by inlined record, or "*" for the asset's other columns. A column that
# is not named here but has a namesake upstream is a copy of that one.
_SOURCES = {
    "enhanced_audio": dict.fromkeys(("*", "audio_path", "frames"), "recordings.audio_path"),
    "timelines": {"*": _AUDIO},
    "segment_clips": {"*": f"{_SPAN} {_AUDIO}"},
    "transcripts": {
        "draft_text": "timelines.text",
        **dict.fromkeys(("*", "text"), f"timelines.text {_ORIGINAL_CLIP}"),
        "speech": _ORIGINAL_CLIP,
        "needed_confidence": "timelines.words",
        **dict.fromkeys(MISMATCH_MEASURES, f"timelines.words {_ORIGINAL_CLIP}"),
    },
    "priors": {
        "syllables_per_second": f"transcripts.text {_ENHANCED_CLIP}",
        "text_confidence": "transcripts.text_confidence",
        "statistics": _ENHANCED_CLIP,
        "*": _ORIGINAL_CLIP,
    },
    "contracts": {
        "speaker_history": "timelines.speaker_id priors.pitch_hz priors.energy_db",
        "neighbours": "timelines.speaker_id transcripts.text priors.emotion_scores",
        "recording_scene": "priors.snr_db priors.sound_events",
        "recording_summary": "timelines.speaker_id transcripts.text",
        "*": f"{_SPAN} timelines.overlap_ratio timelines.speaker_purity priors.snr_db",
    },
    "predictions": {"*": f"{_SPAN} {_EVIDENCE}"},
    "reviews": {"*": f"predictions.value predictions.classes transcripts.text {_EVIDENCE}"},
    "corrections": dict.fromkeys(("*", "language"), f"{_SPAN} timelines.speaker_id"),
    "annotations": {
        **dict.fromkeys(OBSERVED_FIELDS, "reviews.value corrections.value"),
        "speaker_id": "timelines.speaker_id corrections.value",
        "checked_fields": "corrections.field corrections.state",
        "speaker_name": "timelines.speaker_id reviews.classes",
        "text": "transcripts.text corrections.value",
        "words": "transcripts.words transcripts.speech corrections.value",
        "text_and_paralanguage": "transcripts.words priors.pauses priors.sound_events",
        "contextual_inference": "transcripts.text contracts.neighbours contracts.recording_summary",
        "flags": (
            "reviews.verdict timelines.overlap_ratio priors.snr_db priors.clipping_ratio "
            f"priors.singing_score timelines.language_confidence {_TEXT_CHECK} "
            "transcripts.needed_confidence"
        ),
        "traits": (
            "priors.cutoff_hz priors.dnsmos_ovrl priors.snr_db priors.clipping_ratio "
            "priors.loudness_lufs priors.pitch_hz priors.syllables_per_second priors.energy_db "
            "priors.spectral_tilt_db transcripts.text timelines.speaker_id corrections.value"
        ),
        "measures": (
            "priors.pitch_hz priors.syllables_per_second priors.energy_db priors.snr_db "
            "priors.cutoff_hz priors.dnsmos_sig priors.dnsmos_bak priors.dnsmos_ovrl "
            f"timelines.overlap_ratio timelines.speaker_purity {_TEXT_CHECK}"
        ),
        "*": _REVIEWED,
    },
}


@cache
def column_lineage(asset: str) -> dg.TableColumnLineage:
    (stage,) = (stage for stage in STAGES if stage.name == asset)
    sources = _SOURCES.get(asset, {})
    lineage = {}
    for column in stage.table.columns:
        namesakes = (
            f"{upstream}.{column.name}"
            for upstream in stage.inputs
            if any(other.name == column.name for other in TABLES[upstream].columns)
        )
        names = (
            sources.get(column.name)
            or next(namesakes, None)
            or sources.get(column.parent or "*", sources.get("*", ""))
        )
        lineage[column.name] = [
            dg.TableColumnDep(dg.AssetKey(table), name)
            for table, name in (source.split(".") for source in names.split())
        ]
    return dg.TableColumnLineage(lineage)
