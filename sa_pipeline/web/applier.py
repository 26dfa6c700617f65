"""The one background worker that brings logged corrections into the annotations."""

import logging
import threading
import time
from collections.abc import Callable

from sa_pipeline.errors import PipelineError

logger = logging.getLogger(__name__)

REST_SECONDS = 0.3
RESTS_PER_WORK = 3
"""A long recording is composed less often, so that the worker leaves the page most of the time."""
RETRY_SECONDS = 5


class Applier:
    def __init__(self, apply: Callable[[str], None]) -> None:
        self.failures: dict[str, str] = {}
        """Why each recording that is waiting could not be brought up to date."""
        self._apply = apply
        self._due: dict[str, float] = {}
        self._not_before: dict[str, float] = {}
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
            soonest = max(time.monotonic() + REST_SECONDS, self._not_before.get(recording_id, 0))
            self._due.setdefault(recording_id, soonest)
            self._changed.notify()

    def close(self) -> None:
        """Try everything that is waiting once more. What still fails stays in the log."""
        with self._changed:
            self._is_closing = True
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
            is_last_try, started = self._is_closing, time.monotonic()
            failure = self._attempt(recording_id)
            rest = RESTS_PER_WORK * (time.monotonic() - started)
            with self._changed:
                ready = time.monotonic() + (RETRY_SECONDS if failure else rest)
                self._not_before[recording_id], self._current = ready, None
                self.failures = {k: v for k, v in self.failures.items() if k != recording_id}
                if failure:
                    self.failures = self.failures | {recording_id: failure}
                if recording_id in self._due or (failure and not is_last_try):
                    self._due[recording_id] = ready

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
