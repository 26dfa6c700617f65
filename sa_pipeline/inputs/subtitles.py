"""SRT and WebVTT cues, without their markup."""

import html
import re
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import srt
import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.cues import Cue, Line
from sa_pipeline.inputs.text import read_text, without_controls
from sa_pipeline.inputs.times import check_spans, has_length
from sa_pipeline.schema.speech import Turn

_RawCue = tuple[int, int, str]

# Only the tags that subtitles use: "a < b" and "<停顿>" are text.
_MARKUP = re.compile(
    r"<rt\b[^>]*>.*?(?:</rt>|(?=</ruby>))|</?(?:[bciusv]|font|lang|ruby|span)(?:[ .][^<>]*)?>"
    r"|<[\d:]+\.\d+>|\{\\[^{}]*\}|\{/?[biu]\}",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"\n|\\N|<br ?/?>")
_VOICE = re.compile(r"<v(?:\.[^\s>]+)?\s+([^>]+)>")
# Both parsers take a cue with a mistyped time line for text, or pass over it.
_LOOKS_TIMED = re.compile(r"-->|^\s*\d+:\d\d[\d:.,]*\s*[-–—>]+\s*\d+:\d\d:\d\d")
_SRT_TIME = r"\d+:[0-5]?\d:[0-5]?\d(?:[,.:]\d{3})?"
_VTT_TIME = r"(?:\d+:)?[0-5]?\d:[0-5]?\d\.\d{1,3}"
_VTT_OTHER_BLOCK = re.compile(r"NOTE(?:\s|$)|(?:STYLE|REGION)\n")
_CUE_NUMBER = re.compile(r"^(\d+)\n+(?=.*-->)", re.MULTILINE)


def read_srt(path: Path) -> list[Cue]:
    text = _checked_text(path, _SRT_TIME, "00:00:01,000 --> 00:00:02,500")
    millisecond = timedelta(milliseconds=1)
    try:
        cues = [(c.start // millisecond, c.end // millisecond, c.content) for c in srt.parse(text)]
    except srt.SRTParseError as error:
        line = text.count("\n", 0, error.expected_start) + 1
        found = error.unmatched_content.strip()[:60]
        raise UsageError(f"{path}, line {line}: {found!r} is not an SRT cue") from error
    return _cues(path, text, cues)


def read_vtt(path: Path) -> list[Cue]:
    text = _checked_text(path, _VTT_TIME, "00:00:01.000 --> 00:00:02.500")
    try:
        captions = webvtt.from_string(_with_whole_cues(text)).captions
    except MalformedFileError as error:
        raise UsageError(f"{path}, line 1: a WebVTT file must begin with WEBVTT") from error
    except MalformedCaptionError as error:
        raise UsageError(f"{path}: {error}") from error
    cues = [
        (c.start_time.in_milliseconds(), c.end_time.in_milliseconds(), c.raw_text) for c in captions
    ]
    return _cues(path, text, cues)


def _with_whole_cues(text: str) -> str:
    """WebVTT ends a cue at an empty line, and its parser drops the text that follows."""
    first_number = _CUE_NUMBER.search(text)
    if first_number and first_number.start() < text.index("-->"):
        # Where cues are numbered, a number before a time line is not the last cue's text.
        text = _CUE_NUMBER.sub(r"\n\1\n", text)
    blocks: list[str] = []
    for block in re.split(r"\n{2,}", text.strip()):
        if blocks and "-->" not in block and not _VTT_OTHER_BLOCK.match(block):
            blocks[-1] += f"\n{block}"
        else:
            blocks.append(block)
    return "\n\n".join(blocks)


def _checked_text(path: Path, time: str, example: str) -> str:
    lines = [line.strip() for line in read_text(path).split("\n")]
    timing = re.compile(rf"{time} *--> *{time}(?:\s|$)")
    for number, line in enumerate(lines, 1):
        if _LOOKS_TIMED.search(line) and not timing.match(line):
            raise UsageError(f"{path}, line {number}: {line!r} is not a time line like {example!r}")
    return "\n".join(lines)


def _cues(path: Path, text: str, cues: list[_RawCue]) -> list[Cue]:
    if len(cues) != text.count("-->"):
        raise UsageError(
            f"{path}: only {len(cues)} of its {text.count('-->')} cues can be read; "
            "put an empty line before each cue"
        )
    lines = [_plain_lines(content) for _, _, content in cues]
    repeats = sum(len(now) > 1 and before[-1:] == now[:1] for before, now in pairwise(lines))
    if repeats > max(1, len(cues) // 4):
        raise UsageError(
            f"{path}: these are rolling captions, whose cues repeat the line before, "
            "so their text is not what is said in their span"
        )
    read = [Cue(Turn(start, end), _voiced_lines(content)) for start, end, content in cues]
    check_spans(path, "cue", {number: cue.turn for number, cue in enumerate(read, 1)})
    return [cue for cue in read if has_length(cue.turn)]


def _voiced_lines(content: str) -> tuple[Line, ...]:
    before, *rest = _VOICE.split(content)
    voices = [None, *(_unescape(voice).strip() or None for voice in rest[::2])]
    return tuple(
        Line(text, voice)
        for voice, part in zip(voices, [before, *rest[1::2]], strict=True)
        for text in _plain_lines(part)
    )


def _plain_lines(content: str) -> list[str]:
    lines = (_unescape(line).split() for line in _LINE_BREAK.split(_MARKUP.sub("", content)))
    return [" ".join(words) for words in lines if words]


def _unescape(text: str) -> str:
    # html.unescape alone would also turn "R&para" into "R¶".
    return without_controls(re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text))
