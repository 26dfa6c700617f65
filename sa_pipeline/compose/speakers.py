"""What the speakers of a recording are called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from sa_pipeline.config.templates import fill
from sa_pipeline.config.wording import Wording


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
