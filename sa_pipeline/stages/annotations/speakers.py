"""What the speakers of a recording are called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from sa_pipeline.config.templates import fill
from sa_pipeline.config.wording import Wording, load_wording
from sa_pipeline.schema.fields import FIELDS, LabelLanguage


def speaker_numbers(speaker_ids: Iterable[str], added: Iterable[str] = ()) -> dict[str, int]:
    """The ids' own numbers, if each has its own from 1 up; else the order of first speaking.

    Speakers whom a correction added come after those, and renumber nobody.
    """
    ids = list(dict.fromkeys(speaker_ids))
    matches = [re.fullmatch(r"\D*([0-9]{1,4})", speaker_id) for speaker_id in ids]
    own = [int(match[1]) if match else 0 for match in matches]
    numbers = own if all(own) and len(set(own)) == len(ids) else range(1, len(ids) + 1)
    numbered = dict(zip(ids, numbers, strict=True))
    for speaker_id in added:
        numbered.setdefault(speaker_id, max(numbered.values(), default=0) + 1)
    return numbered


def speaker_name(number: int, ages: Sequence[tuple[str | None, int]], wording: Wording) -> str:
    """`ages` holds each segment's age class and length. The name takes the one heard longest."""
    heard_ms: Counter[str] = Counter()
    for age, duration_ms in ages:
        if age is not None:
            heard_ms[age] += duration_ms
    words = [wording.classes["age"][age].label for age, _ in heard_ms.most_common(1)]
    age_words = words[0].replace(" ", "_") if words else None
    return fill(wording.speaker.name, number=str(number), age=age_words)


def renamed(name: str, ages: Sequence[tuple[str | None, int]]) -> str:
    """A name that `speaker_name` made, made again from these ages. Any other stays."""
    if digits := re.search("[0-9]{1,9}", name):
        number = int(digits[0])
        for wording in map(load_wording, get_args(LabelLanguage)):
            if name in (speaker_name(number, [(age, 1)], wording) for age in FIELDS["age"].classes):
                return speaker_name(number, ages, wording)
    return name
