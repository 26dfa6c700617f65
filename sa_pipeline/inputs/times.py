"""Times in a user's timeline, as whole milliseconds."""

import logging
from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.text import listed, located
from sa_pipeline.schema.speech import Turn

logger = logging.getLogger(__name__)

SECOND = 1000
_LARGEST = 10**12


def number(value: object, name: str) -> Decimal:
    try:
        parsed = Decimal(str(value))
    except InvalidOperation:
        parsed = Decimal("NaN")
    if not parsed.is_finite() or parsed.copy_abs() > _LARGEST:
        raise UsageError(f"{name} is {value!r}, but must be a plain number")
    return parsed


def whole(milliseconds: Decimal) -> int:
    return int(milliseconds.to_integral_value(ROUND_HALF_UP))


def turn_between(
    first: object, last: object, speaker: str | None = None, text: str | None = None
) -> Turn:
    start, end = number(first, "the start"), number(last, "the end")
    return Turn(whole(start * SECOND), whole(end * SECOND), speaker, text)


def has_length(turn: Turn) -> bool:
    return turn.end_time > turn.start_time


def check_spans(path: Path, unit: str, turns: Mapping[int, Turn]) -> None:
    """Refuse impossible times, and name the turns of no length, which the reader leaves out.

    `turns` are numbered in the file's `unit`: cue, record or line.
    """
    for place, turn in turns.items():
        start, end = turn.start_time, turn.end_time
        with located(f"{path}, {unit} {place}"):
            if start < 0:
                raise UsageError(f"it starts at {start} ms, before the recording does")
            if end < start:
                raise UsageError(f"it ends at {end} ms, before its start at {start} ms")
    empty = [str(place) for place, turn in turns.items() if not has_length(turn)]
    if empty and len(empty) == len(turns):
        raise UsageError(f"{path}: every {unit} ends where it starts, so none holds any sound")
    if empty:
        units = unit if len(empty) == 1 else f"{unit}s"
        logger.warning("%s: left out for having no length: %s %s", path, units, listed(empty))
