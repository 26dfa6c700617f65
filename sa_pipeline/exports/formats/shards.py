"""Cuts a stream of examples into runs of a given size."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from sa_pipeline.exports.examples import Example


def in_shards(examples: Iterable[Example], size: int) -> Iterator[Iterator[Example]]:
    """Each run ends with the clip that brings it to `size` bytes."""
    number = filled = 0

    def shard_of(example: Example) -> int:
        nonlocal number, filled
        if filled >= size:
            number, filled = number + 1, 0
        filled += len(example.wav.content)
        return number

    return (shard for _, shard in groupby(examples, shard_of))
