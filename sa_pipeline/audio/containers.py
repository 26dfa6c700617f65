"""What media files say about their own length, which FFmpeg does not pass on.

It takes the length of a cut WAV, Ogg or plain MP3 file from what is left. That a Matroska file ends
early, or that an MP3's length is an estimate, it only logs. It skips junk in raw AAC in silence.
"""

import mmap
import os
import struct
from pathlib import Path

TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")

# Some writers count a header or a pad byte too many.
_SLACK_BYTES = 64
# A writer that streams to a pipe cannot know the size, and puts a number near one of these.
_PLACEHOLDER_SIZES = (range(0x7FFF_0000, 0x8001_0000), range(0xFFFF_0000, 0x1_0000_0000))
_LONGEST_OGG_PAGE = 65_307
_MP3_KBITS = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}


def is_cut_short(path: Path) -> bool:
    """Whether a WAV, AIFF, Matroska or Ogg file ends before its own structure does."""
    with path.open("rb") as file:
        head = file.read(128).ljust(128, b"\0")
        size = file.seek(0, os.SEEK_END)
        if head.startswith(b"OggS"):
            file.seek(max(0, size - 2 * _LONGEST_OGG_PAGE))
            return not _ends_with_last_ogg_page(file.read())
    return _declared_size(head) > size + _SLACK_BYTES


def has_mp3_frame_count(path: Path, first_frame: int) -> bool:
    """Without this tag, FFmpeg only estimates an MP3's length from its first bit rate."""
    start = max(0, first_frame - 1500)
    with path.open("rb") as file:
        file.seek(start)
        before = file.read(first_frame - start)
    return any(tag in before for tag in (b"Xing", b"Info\0", b"VBRI"))


def mp3_frame_size(packet: bytes, sample_rate: int) -> int:
    """The bytes in the MP3 frame that begins a packet; for anything else, the packet's."""
    if len(packet) < 4 or packet[0] != 0xFF:
        return len(packet.lstrip(b"\0"))
    is_mpeg1 = bool(packet[1] & 0x08)
    bit_rate = _MP3_KBITS[is_mpeg1][packet[2] >> 4] * 1000
    if packet[1] & 0xE6 != 0xE2 or not bit_rate:
        return len(packet)
    return (144 if is_mpeg1 else 72) * bit_rate // sample_rate + (packet[2] >> 1 & 1)


def seek_aac_frame(path: Path, start: int, frame: bytes) -> tuple[int, int]:
    """The junk that FFmpeg skipped unannounced to reach a frame, and where the frame ends."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = max(start, data.find(frame, start))
        is_tag = data[start : start + 8].startswith(TAGS)
    return 0 if is_tag else found - start, found + len(frame)


def _declared_size(head: bytes) -> int:
    """The file's size by its header; 0 if it does not say."""
    match head[:4]:
        case b"RIFF" | b"FORM":
            size = int.from_bytes(head[4:8], "little" if head[:4] == b"RIFF" else "big")
            return 0 if any(size in sizes for sizes in _PLACEHOLDER_SIZES) else size + 8
        case b"RF64" | b"BW64":
            return struct.unpack_from("<q", head, 20)[0] + 8
        case b"riff":
            return struct.unpack_from("<q", head, 16)[0]
        case b"\x1a\x45\xdf\xa3":
            return _matroska_size(head)
    return 0


def _matroska_size(head: bytes) -> int:
    _, segment, rest = head.partition(b"\x18\x53\x80\x67")
    if not segment or len(rest) < 8:
        return 0
    width = 9 - rest[0].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(rest[:width], "big") & unknown
    return 0 if size == unknown else len(head) - len(rest) + width + size


def _ends_with_last_ogg_page(tail: bytes) -> bool:
    start = tail.rfind(b"OggS\0")
    page = tail[start:]
    if start < 0 or len(page) < 27:
        return False
    body = 27 + page[26]
    ends_stream = bool(page[5] & 0x04)
    return ends_stream and len(page) >= body + sum(page[27:body])
