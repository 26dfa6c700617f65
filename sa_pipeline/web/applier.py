"""The one background worker that brings logged corrections into the annotations."""

import logging
import threading
import time
from collections.abc import Callable

from sa_pipeline.errors import PipelineError

logger = logging.getLogger(__name__)

REST_SECONDS = 0.3
"""Corrections that follow each other this closely are applied together."""
RETRY_SECONDS = 5


class Applier:
    def __init__(self, apply: Callable[[str], None]) -> None:
        self.failures: dict[str, str] = {}
        """Why each recording that is waiting could not be brought up to date."""
        self._apply = apply
        self._due: dict[str, float] = {}
        self._current: str | None = None
        self._is_closing = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="corrections", daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> set[str]:
        with self._changed:
            return {*self._due, *filter(None, [self._current])}

    def request(self, recording_id: str) -> None:
        with self._changed:
            self._due.setdefault(recording_id, time.monotonic() + REST_SECONDS)
            self._changed.notify()

    def close(self) -> None:
        """Try everything that is waiting once more. What still fails stays in the log."""
        with self._changed:
            self._is_closing = True
            if self._due or self._current:
                logger.warning("applying the last corrections before stopping")
            self._changed.notify()
        self._thread.join()
        for recording_id, reason in self.failures.items():
            logger.warning(
                "the next backfill or export applies the corrections to %s: %s",
                recording_id,
                reason,
            )

    def _work(self) -> None:
        while recording_id := self._next():
            is_last_try = self._is_closing
            failure = self._attempt(recording_id)
            with self._changed:
                others = {k: v for k, v in self.failures.items() if k != recording_id}
                self.failures = others | {recording_id: failure} if failure else others
                self._current = None
                if failure and not is_last_try:
                    self._due[recording_id] = time.monotonic() + RETRY_SECONDS
                elif recording_id in self._due:  # a backfill may be waiting for its lock
                    self._due[recording_id] = time.monotonic() + REST_SECONDS

    def _next(self) -> str | None:
        with self._changed:
            while self._due or not self._is_closing:
                first = min(self._due, key=self._due.__getitem__, default=None)
                delay = self._due[first] - time.monotonic() if first else None
                if first and (self._is_closing or (delay or 0) <= 0):
                    del self._due[first]
                    self._current = first
                    return first
                self._changed.wait(delay)
            return None

    def _attempt(self, recording_id: str) -> str | None:
        try:
            self._apply(recording_id)
        except (PipelineError, OSError) as error:
            return str(error)
        except Exception as error:  # the worker must outlive any one recording's fault
            logger.exception("the corrections to %s could not be applied", recording_id)
            return f"unexpected {type(error).__name__}: {error}"
        return None
