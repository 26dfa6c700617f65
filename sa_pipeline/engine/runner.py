"""Brings one recording's results up to date. Dagster's assets are a thin layer over this."""

import errno
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

from filelock import Timeout

from sa_pipeline.config.loading import Choice
from sa_pipeline.config.profile import Profile
from sa_pipeline.engine.backends import Adapters
from sa_pipeline.engine.description import republish
from sa_pipeline.engine.output import write_outputs
from sa_pipeline.engine.recipes import Recipe, recipe_for
from sa_pipeline.errors import PipelineError, RecordingError
from sa_pipeline.models.runtime import Runtime, available_cores
from sa_pipeline.stages import STAGES
from sa_pipeline.stages.declaration import Stage, Subject, digest
from sa_pipeline.store.changes import keep_earlier
from sa_pipeline.store.corrections import log_path
from sa_pipeline.store.home import FULL_DISK, Home
from sa_pipeline.store.pointer import (
    Failure,
    Pointer,
    ResultInfo,
    move_pointer,
    publish,
    read_pointer,
)
from sa_pipeline.store.registration import Registration
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.replacements import take_over
from sa_pipeline.store.soundness import Inspection, check_log
from sa_pipeline.store.spares import add_spare
from sa_pipeline.store.unfinished import mark_finished, mark_unfinished, read_mark

if TYPE_CHECKING:
    from sa_pipeline.engine.making import Making

logger = logging.getLogger(__name__)

FINAL_ASSET = STAGES[-1].name
CORRECTED_STAGES = STAGES[-2:]
"""All that a correction changes."""
NO_RECORDING = Registration(recording_id="", sha256="", outputs={"": ""})
CLEARING_SECONDS = 30
SNDFILE_SYSTEM_ERROR = 2


@dataclass
class Outcome:
    recording_id: str
    results: dict[str, ResultInfo] = field(default_factory=dict)
    """The results that this run made or confirmed, and that are now current."""
    computed: list[str] = field(default_factory=list)
    failure: Failure | None = None
    error: Exception | None = None


class Listener:
    """Hears how a run is going. This one ignores it."""

    def on_stage(self, recording_id: str, asset: str, share: float) -> None: ...

    def on_outcome(self, outcome: Outcome) -> None: ...


class Engine:
    def __init__(
        self,
        home: Home,
        profile: Profile,
        listener: Listener | None = None,
        choice: Choice | None = None,
    ) -> None:
        self.home = home
        self.choice = choice
        self.profile = profile
        self.listener = listener or Listener()
        self.registry = Registry(home)
        threads = profile.threads or available_cores()
        runtime = Runtime(profile.device, threads, profile.seed, home.answers_dir)
        self.adapters = Adapters(profile, runtime)

    @classmethod
    def for_choice(cls, home: Home, choice: Choice) -> "Engine":
        return cls(home, choice.resolve(), choice=choice)

    @cached_property
    def setup(self) -> str:
        """One name for all the models and settings, whatever the recording."""
        return digest([self.recipe(stage, NO_RECORDING, None).fingerprint for stage in STAGES])[:12]

    def recipe(
        self, stage: Stage, registration: Registration, upstream: Mapping[str, ResultInfo] | None
    ) -> Recipe:
        return recipe_for(
            stage, Subject(self.home, self.profile, registration), self.adapters, upstream
        )

    def making(
        self, registration: Registration, outcome: Outcome, run_id: str | None = None
    ) -> "Making":
        """It builds on the outcome's results, and adds to them."""
        from sa_pipeline.engine.making import Making

        subject = Subject(self.home, self.profile, registration)
        report = partial(self.listener.on_stage, registration.recording_id)
        return Making(subject, self.adapters, outcome.results, outcome.computed, run_id, report)

    def run(self, recording_id: str, last: str = FINAL_ASSET, run_id: str | None = None) -> Outcome:
        """Run the stages up to `last`. A failure is returned, so that other recordings go on."""
        with self.reporting(recording_id, last, run_id) as outcome:
            return outcome

    @contextmanager
    def reporting(self, recording_id: str, last: str, run_id: str | None) -> Iterator[Outcome]:
        """As `run`, but the recording does not count as done until the block has ended."""
        outcome, mark = Outcome(recording_id), None
        try:
            with self.home.lock(recording_id):
                was_finished = read_mark(self.home, recording_id) is None
                pointer = self._run_locked(outcome, last, run_id)
                if FINAL_ASSET in outcome.results or (was_finished and not pointer.is_mixed):
                    mark = read_mark(self.home, recording_id)
        except (PipelineError, OSError) as error:
            outcome.results, outcome.error = {}, error
            outcome.failure = Failure(asset=last, reason=self._reason(error), run_id=run_id)
        yield outcome  # without the lock: Dagster may drop a generator and never close it
        if mark:
            # Whoever has taken the recording meanwhile leaves a mark of their own, and clears it.
            with suppress(Timeout), self.home.lock(recording_id).acquire(timeout=CLEARING_SECONDS):
                if read_mark(self.home, recording_id) == mark:
                    mark_finished(self.home, recording_id)
        self.listener.on_outcome(outcome)

    def _run_locked(self, outcome: Outcome, last: str, run_id: str | None) -> Pointer:
        recording_id = outcome.recording_id
        registration = self.registration(recording_id)
        previous = read_pointer(self.home, recording_id)
        check_log(self.home, previous)
        add_spare(self.home.root, log_path(self.home, recording_id))
        stages = STAGES[: [stage.name for stage in STAGES].index(last) + 1]
        try:
            self.making(registration, outcome, run_id).make(stages)
        except Exception as error:  # whatever goes wrong, it is this recording's alone
            stage = next((each for each in stages if each.name not in outcome.results), stages[-1])
            if not isinstance(error, PipelineError | OSError):
                logger.exception("%s failed in %s", registration.path, stage.name)
            outcome.error = error
            outcome.failure = self._failure(stage, registration, outcome, run_id)

        if outcome.failure and FINAL_ASSET in previous.results:
            # A whole set of older results is worth more than the first half of a newer one.
            kept = previous.results
            outcome.results = {
                a: info for a, info in outcome.results.items() if kept.get(a) == info
            }
        pointer = Pointer(
            recording_id=recording_id,
            results=previous.results | outcome.results,
            failure=outcome.failure,
            run_id=run_id,
            choice=previous.choice if outcome.failure else self.choice,
            setup=previous.setup if outcome.failure else self.setup,
        )
        if FINAL_ASSET in previous.results and _differ_in_making(previous, pointer):
            keep_earlier(self.home, previous, self.setup)
        mark_unfinished(self.home, recording_id)
        move_pointer(self.home, pointer)
        with Inspection(self.home, recording_id) as inspection:
            inspection.faults(pointer)  # to know them while they are new
        # While the stages ran, the file may have got other audio, another name or other columns.
        registration = self.registration(recording_id)
        republish(self.home, registration)
        if FINAL_ASSET in outcome.results:
            write_outputs(self.home, take_over(self.home, registration))
        return pointer

    def registration(self, recording_id: str) -> Registration:
        registration = self.registry.get(recording_id)
        if registration.superseded_by:
            publish(self.home, Pointer(recording_id=recording_id))
            mark_finished(self.home, recording_id)
            raise RecordingError(
                f"its file holds other audio, which is {registration.superseded_by}"
            )
        return registration

    def _failure(
        self, stage: Stage, registration: Registration, outcome: Outcome, run_id: str | None
    ) -> Failure:
        error, fingerprint = outcome.error, None
        if type(error) is RecordingError and not stage.sections and not _is_disk_fault(error):
            fingerprint = self.recipe(stage, registration, outcome.results).fingerprint
        reason = self._reason(error)
        return Failure(asset=stage.name, reason=reason, run_id=run_id, permanent_for=fingerprint)

    def _reason(self, error: Exception | None) -> str:
        # The audio and Parquet writers each have their own way of saying this.
        if self.home.is_full or (
            isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        ):
            return FULL_DISK
        if _is_disk_fault(error):  # its half-written file is gone, so the disk has room again
            return f"its audio cannot be stored in {self.home.root}: is the disk full?"
        if isinstance(error, PipelineError | OSError):
            return str(error)
        return f"unexpected {type(error).__name__}: {error}"


def _is_disk_fault(error: BaseException | None) -> bool:
    from soundfile import LibsndfileError

    return any(
        isinstance(each, LibsndfileError) and each.code == SNDFILE_SYSTEM_ERROR
        for each in (error, error and error.__cause__)
    )


def _differ_in_making(before: Pointer, after: Pointer) -> bool:
    """A new name, manifest column or correction alone is nothing to compare or go back from."""
    was, now = before.results[FINAL_ASSET], after.results[FINAL_ASSET]
    by_models = [stage.name for stage in STAGES[1:] if stage not in CORRECTED_STAGES]
    return (was.version, was.settings) != (now.version, now.settings) or any(
        _making(before.results.get(name)) != _making(after.results.get(name)) for name in by_models
    )


def _making(info: ResultInfo | None) -> tuple[str, str] | None:
    return (info.fingerprint, info.content_hash) if info else None
