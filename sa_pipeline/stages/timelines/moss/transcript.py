"""Reads MOSS-Transcribe-Diarize's `[start][Sxx]text[end]`, and whatever it writes instead."""

import re
from dataclasses import dataclass

_TIME = r"\[\s*(\d{1,6}(?:\.\d*)?|\.\d+)\s*\]"
_SPEAKER = r"\[\s*S(\d{1,6})\s*\]"
_HEADER = re.compile(rf"{_TIME}\s*{_SPEAKER}")
_UNTAGGED_HEADER = re.compile(_TIME)
_TIME_PAIR = re.compile(rf"({_TIME})\s*(?={_TIME})")
_LAST_TIME = re.compile(rf"{_TIME}\s*$")
# A cut may leave the next start behind. A number with decimals is a time, and not the text's.
_END_AND_STRAY_TIMES = re.compile(rf"\[(\d{{1,6}}\.\d+)\](?:\s*{_TIME}){{1,2}}\s*$")
_UNFINISHED_HEADER = re.compile(rf"(?<=\])\s*(?:\[[\d.]*|{_TIME}\s*\[S?\d*)$")


@dataclass(frozen=True, slots=True)
class Line:
    start: int
    end: int
    """Both in milliseconds from the start of the upload."""
    speaker: str | None
    text: str


@dataclass(frozen=True, slots=True)
class Reading:
    lines: tuple[Line, ...]
    """In the model's order, which need not be that of time."""
    is_damaged: bool
    """Some text had no usable times, and is not among the lines."""


def read_transcript(text: str) -> Reading:
    """A broken segment costs only itself. The caller finds the hole and asks again."""
    lines, is_damaged = [], False
    for start, speaker, body in _segments(_UNFINISHED_HEADER.sub("", text.strip())):
        closing = _END_AND_STRAY_TIMES.search(body) or _LAST_TIME.search(body)
        words = " ".join(body[: closing.start() if closing else None].split())
        if closing and words and _milliseconds(closing[1]) > start:
            lines.append(Line(start, _milliseconds(closing[1]), speaker, words))
        elif words:
            is_damaged = True
    return Reading(tuple(lines), is_damaged or (not lines and bool(text.strip())))


def is_plain(text: str) -> bool:
    """Whether it has words, and neither a time nor a speaker: what other recognisers give."""
    return any(map(str.isalnum, text)) and not re.search(f"{_TIME}|{_SPEAKER}", text)


def untimed_text(text: str) -> str | None:
    """The words of a reply that has no times and no more than one speaker."""
    if _HEADER.search(text) or _UNTAGGED_HEADER.match(text.lstrip()):
        return None
    if len(set(map(int, re.findall(_SPEAKER, text)))) > 1:
        return None
    return " ".join(re.sub(_SPEAKER, " ", text).split()) or None


def _segments(text: str) -> list[tuple[int, str | None, str]]:
    """Each segment's start, speaker and the rest of it. Junk before the first is skipped."""
    before, *parts = _HEADER.split(text)
    segments = _untagged(before)
    for start, speaker, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        # The tags may stop part of the way through: `text[end][start]text[end]`.
        own, rest = _cut_at_pair(body, _milliseconds(start))
        segments += [(_milliseconds(start), f"S{int(speaker):02d}", own), *_untagged(rest)]
    return segments


def _untagged(text: str) -> list[tuple[int, str | None, str]]:
    segments: list[tuple[int, str | None, str]] = []
    while opening := _UNTAGGED_HEADER.search(text):
        start = _milliseconds(opening[1])
        own, text = _cut_at_pair(text[opening.end() :], start)
        segments.append((start, None, own))
    return segments


def _cut_at_pair(body: str, start: int) -> tuple[str, str]:
    """Split between an end and the next start. `in [2024][9.5]` is a number and then an end."""
    for pair in _TIME_PAIR.finditer(body):
        following = _UNTAGGED_HEADER.match(body, pair.end())
        assert following
        after = body[following.end() : following.end() + 16].lstrip()
        if _milliseconds(pair[2]) >= start and after and not _UNTAGGED_HEADER.match(after):
            return body[: pair.end()], body[pair.end() :]
    return body, ""


def _milliseconds(seconds: str) -> int:
    return round(float(seconds) * 1000)
