"""A timeline model that notes who loads it, and hangs once so that a test can strike midway."""

import os
import time
from contextlib import suppress
from pathlib import Path

from benchmarks import stand_ins
from sa_pipeline import observe

VARIABLE = "SA_TEST_TRAP"
FLAGS = [*stand_ins.FLAGS, "--set", "timeline.backend=benchmarks.trap:Timeline"]


class Trap:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.env = {VARIABLE: str(folder)}

    def set_for(self, name):
        """The first process to reach the recording of this name hangs in it."""
        self.folder.mkdir(exist_ok=True)
        (self.folder / f"set-{name}").touch()

    def caught(self):
        """The id of the process that hangs, if one does."""
        return next((int(path.suffix[1:]) for path in self.folder.glob("caught.*")), None)

    def loads(self):
        return len(list(self.folder.glob("loaded.*")))


class Timeline(stand_ins.Timeline):
    def __init__(self, settings, runtime):
        super().__init__(settings, runtime)
        self.folder = Path(os.environ[VARIABLE]) if VARIABLE in os.environ else None
        if self.folder:
            (self.folder / f"loaded.{time.time_ns()}").touch()

    def find_turns(self, source):
        if self.folder:
            name = observe.recording_id().rpartition("-")[0]
            with suppress(FileNotFoundError):
                (self.folder / f"set-{name}").rename(self.folder / f"caught.{os.getpid()}")
                time.sleep(900)
        return super().find_turns(source)
