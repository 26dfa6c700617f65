"""Supplied timelines whose files were edited since they were read."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.rttm import read_rttm
from sa_pipeline.inputs.timelines import read_timeline
from sa_pipeline.schema.speech import Hints
from sa_pipeline.store.erasures import hints_left
from sa_pipeline.store.home import Home
from sa_pipeline.store.registration import Registration, size_and_time, write_registration
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.sightings import holds_other_audio

logger = logging.getLogger(__name__)


def edited_timelines(home: Home, known: Sequence[Registration]) -> Iterator[Registration]:
    """Each such recording, as it would be with what its file says now. Nothing is saved."""
    users = defaultdict(list)
    for each in known:
        if each.hints.timeline_path:
            users[Path(each.hints.timeline_path)].append(each)
    rttm = cache(read_rttm)
    for path, sharing in users.items():
        # A script may write each recording's turns to one scratch file. Only an RTTM names them.
        is_scratch = len({each.hints.timeline for each in sharing}) > 1
        if is_scratch and path.suffix.lower() != ".rttm":
            continue
        for each in filter(_has_changed, sharing):
            source = Path(each.path)
            if holds_other_audio(home, source, each.sha256):  # and the timeline is that audio's
                continue
            try:
                turns = read_timeline(path, source, rttm, each.hints.language)
            except (UsageError, OSError) as error:
                if not is_scratch:
                    logger.warning("%s keeps the timeline that it had: %s", source, error)
                continue
            left = hints_left(home, each.recording_id, Hints(timeline=turns)).timeline
            if left != each.hints.timeline:
                yield each.hinting({"timeline": left, "timeline_path": str(path)})


def read_edited_timelines(registry: Registry, only: Collection[str] | None = None) -> None:
    if only is not None and not any(_has_changed(registry.get(key)) for key in only):
        return
    home = registry.home
    for edited in edited_timelines(home, registry.all()):
        if only is None or edited.recording_id in only:
            said = {"timeline": edited.hints.timeline, "timeline_path": edited.hints.timeline_path}
            with home.lock("registry"):
                write_registration(home, registry.get(edited.recording_id).hinting(said))


def _has_changed(known: Registration) -> bool:
    path = known.hints.timeline_path
    return bool(path) and size_and_time(Path(str(path))) not in (None, known.timeline_state)
