"""Tells cheaply what has changed in the home, and under which settings to judge it."""

import os
from collections.abc import Hashable
from pathlib import Path

from pydantic import ValidationError

from sa_pipeline.config.loading import Choice
from sa_pipeline.engine.runner import Engine
from sa_pipeline.errors import PipelineError
from sa_pipeline.store.corrections import log_key
from sa_pipeline.store.home import Home
from sa_pipeline.store.unfinished import unfinished_dir


class Watch:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.engine: Engine | None = None
        self.settings_problem: str | None = None
        self._choice: Choice | None = None
        self._setup: str | None = None
        # Text, not paths: a large home has 8,000 files to look at every few seconds.
        self._recordings = str(home.recordings_dir)
        self._logs = str(home.root / "corrections")
        self._marks = str(unfinished_dir(home))

    def follow_settings(self) -> None:
        try:
            choice = self.home.saved_choice()
            if choice != self._choice or self.engine is None:
                engine = Engine.for_choice(self.home, choice)
                self.engine, self._setup, self._choice = engine, engine.setup, choice
            self.settings_problem = None
        except (PipelineError, ValidationError) as error:
            self.engine, self._setup, self.settings_problem = None, None, str(error)

    def recording_ids(self) -> list[str]:
        folder = Path(self._recordings)
        return sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []

    def signature(self, recording_id: str) -> Hashable:
        """Changes whenever the recording's snapshot may have."""
        return (
            self._setup,
            _stamp(f"{self._recordings}/{recording_id}/recording.json"),
            _stamp(f"{self._recordings}/{recording_id}/current.json"),
            _stamp(f"{self._marks}/{recording_id}"),
            self.log_signature(recording_id),
        )

    def log_signature(self, recording_id: str) -> Hashable:
        return _stamp(f"{self._logs}/{log_key(recording_id)}.jsonl")


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        stat = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns
