"""The sound of a media file, decoded so that every sample keeps its time."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from sa_pipeline.audio import containers
from sa_pipeline.errors import RecordingError

# Formats that hold their own sound. Playlists, which open other files and hosts, are left out.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,loas,matroska,mov,mp3,mpc,"
    "mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,rm,shn,tak,truehd,tta,voc,w64,wav,wv"
)
# FFmpeg times these by counting frames, so it is blind to frames that were lost.
_UNTIMED_FORMATS = {"mp3", "aac", "ac3", "eac3"}
_FORMATS_WITH_EXACT_LENGTH = {"mov", "flac", "caf", "ape", "wv", "tta"}

_JITTER_S = 0.1
_ROUNDING_S = 0.002
# A broadcast's clock restarts where pieces were joined.
_LONGEST_BROADCAST_GAP_S = 10
# A header's length may include the encoder's priming and padding.
_CODEC_DELAY_SAMPLES = 4608


@dataclass(frozen=True, slots=True)
class Silence:
    seconds: float


@contextmanager
def open_track(path: Path, loss_scale: float = 1) -> Iterator["Track"]:
    try:
        if path.stat().st_size == 0:
            raise RecordingError("the file is empty")
        container = av.open(
            f"file:{path.absolute()}",
            container_options={"format_whitelist": _FORMATS, "protocol_whitelist": "file"},
            metadata_errors="replace",
        )
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise RecordingError(f"the file cannot be read: {error.strerror}") from error
    except (av.FFmpegError, OSError) as error:
        raise RecordingError(
            "the file cannot be decoded: it is not audio or video, or is damaged or incomplete"
        ) from error
    with container:
        yield Track(path, container, loss_scale)


class Track:
    """The file's default audio track, else its first. It can be read once."""

    def __init__(self, path: Path, container: InputContainer, loss_scale: float) -> None:
        if not container.streams.audio:
            raise RecordingError("the file has no audio stream")
        streams = [stream for stream in container.streams.audio if _is_decodable(stream)]
        if not streams:
            raise RecordingError(
                "the file cannot be decoded: its audio is damaged, or in a rare codec"
            )
        self._path = path
        self._container = container
        self._loss_scale = loss_scale
        self._stream = max(streams, key=lambda s: bool(s.disposition & Disposition.default))
        self._format = container.format.name.split(",")[0]
        self._decoder = self._stream.codec_context
        self._rate = self._decoder.sample_rate
        self.codec: str = self._decoder.codec.canonical_name
        self.other_tracks = len(container.streams.audio) - 1
        self.seconds = 0.0
        """How much has been read."""
        self.first_damage_s: float | None = None
        self.lost_s = 0.0
        self._has_bad_end = False
        self._has_exact_length = self._format in _FORMATS_WITH_EXACT_LENGTH

    @property
    def declared_s(self) -> float:
        """The length by the header, or FFmpeg's estimate; 0 if there is neither."""
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        return (self._container.duration or 0) / av.time_base

    @property
    def opus_input_rate(self) -> int | None:
        """Opus always decodes at 48 kHz; its header keeps the rate of what was encoded."""
        head = self._decoder.extradata or b""
        if self.codec != "opus" or len(head) < 16:
            return None
        (rate,) = struct.unpack_from("<I", head, 12)
        return rate if 8000 <= rate <= 48_000 else None

    def is_longer_than(self, limit_s: float) -> bool:
        """Decodes nothing, but may use the track up."""
        if self.declared_s <= limit_s or self._format not in _UNTIMED_FORMATS:
            return self.declared_s > limit_s
        # An estimate from a quiet opening's bit rate can be several times too long.
        for packet in self._packets():
            if self._has_exact_length or (packet.pts or 0) * packet.time_base > limit_s:
                return True
        return False

    def is_truncated(self) -> bool:
        """Known once the track has been read."""
        if self._has_bad_end or containers.is_cut_short(self._path):
            return True
        slack = max(_JITTER_S, _CODEC_DELAY_SAMPLES / self._rate)
        return self._has_exact_length and self.seconds < self.declared_s - slack

    def true_loss_scale(self) -> float:
        """Lost MP3 frames are guessed from their bytes; a frame count corrects the guess."""
        if self._format != "mp3" or not self._has_exact_length or not self.lost_s:
            return 1
        scale = 1 + (self.declared_s - self.seconds) / self.lost_s
        # Bit rates vary no more than this; beyond it the file is also truncated, or joined.
        return scale if 0.25 < scale < 4 else 1

    def pieces(self) -> Iterator[av.AudioFrame | Silence]:
        """The frames, with silence wherever sound is missing."""
        for piece in self._in_time():
            self.seconds += piece.seconds if isinstance(piece, Silence) else _length(piece)
            yield piece

    def _in_time(self) -> Iterator[av.AudioFrame | Silence]:
        origin: float | None = None
        held: list[av.AudioFrame] = []
        for frames, lost_s in self._runs():
            time = frames[0].time
            if time is not None and origin is None:
                origin = min([time, *self._video_starts()])
                if _ROUNDING_S < time - origin < self._longest_gap():
                    yield Silence(time - origin)
                else:
                    origin = time
            gap = lost_s
            if self._format not in _UNTIMED_FORMATS and time is not None and origin is not None:
                gap = time - origin - self.seconds - sum(map(_length, held))
                if not -_JITTER_S < gap < self._longest_gap():
                    origin, gap = origin + gap, 0
            if gap > (_ROUNDING_S if lost_s or self._format == "flac" else _JITTER_S):
                self._note_damage()
                self.lost_s += gap
                yield Silence(gap)
            elif lost_s:
                self._note_damage()
            yield from held
            # An Ogg page is timed from the page before it, so a loss shows one page late.
            held = frames if self._format == "ogg" else []
            if not held:
                yield from frames
        yield from held

    def _runs(self) -> Iterator[tuple[list[av.AudioFrame], float]]:
        """Each packet's frames (in Ogg, each page's), and a guess at the seconds lost before."""
        good_bytes, good_s, bad_bytes, position = 0, 0.0, 0, 0
        is_ogg = self._format == "ogg"
        for _, group in groupby(self._packets(), lambda packet: packet.pos if is_ogg else object()):
            frames: list[av.AudioFrame] = []
            for packet in group:
                if self._format == "aac" and packet.size:
                    start = position or packet.pos or 0
                    junk, position = containers.seek_aac_frame(self._path, start, bytes(packet))
                    bad_bytes += junk
                try:
                    frames += [frame for frame in self._stream.decode(packet) if frame.samples]
                    used = min(packet.size, self._frame_size(packet))
                except av.FFmpegError:
                    used = 0
                good_bytes += used
                if used < packet.size and not bytes(packet).startswith(containers.TAGS, used):
                    bad_bytes += packet.size - used
            if frames:
                good_s += sum(map(_length, frames))
                yield frames, bad_bytes * good_s / max(good_bytes, 1) * self._loss_scale
                bad_bytes = 0
        # Intact MP3 files end in all kinds of tags and padding.
        if bad_bytes and self._format != "mp3":
            self._has_bad_end = True

    def _packets(self) -> Iterator[av.Packet]:
        last = None
        try:
            for packet in self._container.demux(self._stream):
                if last is None and self._format == "mp3" and packet.pos:
                    self._has_exact_length = containers.has_mp3_frame_count(self._path, packet.pos)
                last = packet if packet.size else last
                yield packet
        except av.FFmpegError:
            self._has_bad_end = True
        if last is not None and last.size < self._frame_size(last):
            self._has_bad_end = True

    def _frame_size(self, packet: av.Packet) -> int:
        """The MP3 decoder passes over zeros, and decodes half a frame, without complaint."""
        if self._format != "mp3":
            return packet.size
        return containers.mp3_frame_size(bytes(packet), self._decoder.sample_rate or self._rate)

    def _video_starts(self) -> list[float]:
        """Subtitles count from the first picture, even if the sound starts later."""
        return [
            float(video.start_time * video.time_base)
            for video in self._container.streams.video
            if video.start_time is not None
            and video.time_base
            and not video.disposition & Disposition.attached_pic
        ]

    def _longest_gap(self) -> float:
        """A longer jump is a wrong timestamp, and no loss of sound."""
        if self._format in ("mpeg", "mpegts"):
            return _LONGEST_BROADCAST_GAP_S
        return self.declared_s + _JITTER_S - self.seconds if self.declared_s else float("inf")

    def _note_damage(self) -> None:
        if self.first_damage_s is None:
            self.first_damage_s = self.seconds


def _is_decodable(stream: av.AudioStream) -> bool:
    return bool(stream.codec_context and stream.codec_context.sample_rate)


def _length(frame: av.AudioFrame) -> float:
    return frame.samples / frame.sample_rate
