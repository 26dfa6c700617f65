"""Matches speakers across recordings. It makes no recording stale."""

import logging
from collections import Counter
from collections.abc import Hashable, Mapping
from itertools import count
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from sa_pipeline.engine.runner import Engine
from sa_pipeline.errors import RecordingError
from sa_pipeline.models.calibration import calibration_for
from sa_pipeline.operations.speaker_embeddings import Speaker, speakers_of
from sa_pipeline.schema.voices import GROUP_PREFIX, ID_DIGITS, VOICE_PREFIX, SpeakerKey, Voice
from sa_pipeline.speakers.matching import match_speakers
from sa_pipeline.stages.declaration import digest
from sa_pipeline.store.voices import read_voices, write_voices

logger = logging.getLogger(__name__)


def match_voices(engine: Engine, held: Mapping[str, Path] | None = None) -> dict[SpeakerKey, Voice]:
    """A voice for every speaker, stored as the view `voices` too.

    `held` has annotations to take for the current ones, whose speakers a run may renumber.
    """
    home, held = engine.home, held or {}
    with home.naming_a_full_disk(), home.lock("voices"):
        speakers: dict[SpeakerKey, Speaker] = {}
        for each in sorted(known.recording_id for known in engine.registry.all()):
            try:
                own = speakers_of(engine, each, held.get(each))
            except RecordingError as error:
                logger.warning("the speakers of %s stay unmatched: %s", each, error)
                continue
            speakers |= {(each, speaker_id): own[speaker_id] for speaker_id in sorted(own)}
        heard = {key: found.embedding for key, found in speakers.items() if found.embedding}
        unheard: dict[SpeakerKey, Hashable] = {key: key for key in speakers}
        recordings = [recording_id for recording_id, _ in heard]
        calibration = calibration_for(engine.adapters.settings["embedding"].backend)
        voices, groups = (
            unheard | dict(zip(heard, labels.tolist(), strict=True))
            for labels in match_speakers(list(heard.values()), recordings, calibration)
        )
        groups = _joined_by_name(groups, {key: found.given_name for key, found in speakers.items()})
        earlier = {(row.recording_id, row.speaker_id): row for row in read_voices(home)}
        voice_ids = _named(voices, {k: row.voice_id for k, row in earlier.items()}, VOICE_PREFIX)
        group_ids = _named(groups, {k: row.split_group for k, row in earlier.items()}, GROUP_PREFIX)
        matched = {
            key: Voice(*key, voice_ids[key], group_ids[key], found.heard_ms if found else 0)
            for key, (found, _) in speakers.items()
        }
        if matched != earlier:
            write_voices(home, list(matched.values()))
    return matched


def _joined_by_name(
    groups: Mapping[SpeakerKey, Hashable], names: Mapping[SpeakerKey, str | None]
) -> dict[SpeakerKey, Hashable]:
    """Speakers whom a user gave one name may be one person, whatever the model hears."""
    joined = DisjointSet(groups.values())
    first_named: dict[str, Hashable] = {}
    for key, name in names.items():
        if name:
            joined.merge(first_named.setdefault(name.casefold(), groups[key]), groups[key])
    return {key: joined[group] for key, group in groups.items()}


def _named(
    clusters: Mapping[SpeakerKey, Hashable], earlier: Mapping[SpeakerKey, str], prefix: str
) -> dict[SpeakerKey, str]:
    """An earlier id goes to the cluster with most of its speakers. A new one is a hash."""
    names: dict[Hashable, str] = {}
    taken: set[str] = set()
    votes = Counter((cluster, earlier[key]) for key, cluster in clusters.items() if key in earlier)
    for (cluster, name), _ in votes.most_common():
        if cluster not in names and name not in taken:
            names[cluster] = name
            taken.add(name)
    taken.update(earlier.values())
    for key, cluster in clusters.items():
        if cluster not in names:
            drawn = (prefix + digest([key, attempt])[:ID_DIGITS] for attempt in count())
            names[cluster] = next(name for name in drawn if name not in taken)
            taken.add(names[cluster])
    return {key: names[cluster] for key, cluster in clusters.items()}
