"""A process of its own for composing annotations, which in a thread would stall the page."""

import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from sa_pipeline.errors import PipelineError
from sa_pipeline.operations.orphans import end_with_parent
from sa_pipeline.store.home import Home


class Composer:
    """It starts with the first correction, and then stays, with Dagster imported."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def __call__(self, home: Home, recording_id: str) -> None:
        for _ in range(2):  # a signal to the whole terminal may have ended it
            self._pool = self._pool or ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), _prepare
            )
            try:
                return self._pool.submit(_materialize, home, recording_id).result()
            except BrokenProcessPool:
                self.close()
        raise PipelineError("the process that composes the annotations died: is memory short?")

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def _prepare() -> None:
    # On Ctrl-C the server decides when to stop. If the server is killed, nobody would.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent()


def _materialize(home: Home, recording_id: str) -> None:
    from sa_pipeline.defs.corrections import materialize_corrections

    materialize_corrections(home, recording_id)
