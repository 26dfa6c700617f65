"""Where each segment lies in the stored audio, in samples."""

from collections.abc import Sequence
from dataclasses import replace

from sa_pipeline.audio.clips import Audio, to_frames
from sa_pipeline.schema.speech import EnhancedAudio, Recording, Segment, SegmentClip


def on_channel(audio: Audio, channel: int | None) -> Audio:
    """The audio as a segment on this channel hears it."""
    return audio if channel is None else replace(audio, channel=channel)


def cut_clips(
    segments: Sequence[Segment], recording: Recording, enhanced: EnhancedAudio
) -> list[SegmentClip]:
    clips = []
    for segment in segments:
        original_start, original_end = _sample_span(segment, recording)
        enhanced_start, enhanced_end = _sample_span(segment, enhanced)
        clips.append(
            SegmentClip(
                recording_id=segment.recording_id,
                segment_id=segment.segment_id,
                original_path=recording.audio_path,
                original_start=original_start,
                original_end=original_end,
                original_sample_rate=recording.sample_rate,
                enhanced_path=enhanced.audio_path,
                enhanced_start=enhanced_start,
                enhanced_end=enhanced_end,
                enhanced_sample_rate=enhanced.sample_rate,
                channel=segment.channel,
            )
        )
    return clips


def _sample_span(segment: Segment, audio: Recording | EnhancedAudio) -> tuple[int, int]:
    """At least one sample, inside the file."""
    start = min(to_frames(segment.start_time, audio.sample_rate), audio.frames - 1)
    end = min(to_frames(segment.end_time, audio.sample_rate), audio.frames)
    return start, max(end, start + 1)
