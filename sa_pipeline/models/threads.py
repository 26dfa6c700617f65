"""Spreads work that releases the GIL over threads, keeping its order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Threads:
    def __init__(self, count: int) -> None:
        self._count = count
        self._executor = ThreadPoolExecutor(count)

    def __enter__(self) -> "Threads":
        return self

    def __exit__(self, *error: object) -> None:
        self._executor.shutdown(cancel_futures=True)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Takes only a few items ahead, so memory stays flat and maps can feed each other."""
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self._executor.submit(copy_context().run, work, item))
            while pending and (len(pending) > 2 * self._count or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
