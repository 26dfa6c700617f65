"""A seeded split that keeps each group of voices on one side."""

import hashlib
from collections.abc import Mapping

from sa_pipeline.errors import UsageError


def hold_out(lengths: Mapping[str, int], shares: Mapping[str, float], seed: int) -> dict[str, str]:
    """The split of each group that is held out. Each split gets one, and one at least is left."""
    if len(lengths) <= len(shares):
        raise UsageError(
            f"a split into {len(shares) + 1} parts with no speaker in two needs as many speakers, "
            f"and the selection has {len(lengths)} (voices that may be one person's count as one)"
        )
    total = sum(lengths.values())
    free = sorted(lengths, key=lambda group: hashlib.sha256(f"{seed} {group}".encode()).digest())
    splits: dict[str, str] = {}
    for done, (split, share) in enumerate(shares.items()):
        most = len(free) - (len(shares) - done)
        missing = share * total
        taken: list[str] = []
        for group in free:
            if lengths[group] <= missing and len(taken) < most:
                taken.append(group)
                missing -= lengths[group]
        # Every group that is left overshoots, and the shortest of them may still come closer.
        shortest = min(set(free) - set(taken), key=lambda group: (lengths[group], group))
        if not taken or (lengths[shortest] < 2 * missing and len(taken) < most):
            taken.append(shortest)
        splits |= dict.fromkeys(taken, split)
        free = [group for group in free if group not in splits]
    return splits
