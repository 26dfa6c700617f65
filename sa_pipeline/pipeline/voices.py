"""Matches speakers across recordings. It makes no recording stale."""

from collections import Counter
from collections.abc import Hashable, Mapping
from itertools import count

from sa_pipeline.frontend.voice_matching import match_prints
from sa_pipeline.pipeline.engine import Engine
from sa_pipeline.pipeline.stages import digest
from sa_pipeline.pipeline.voice_prints import prints_of
from sa_pipeline.schema.voices import GROUP_PREFIX, ID_DIGITS, VOICE_PREFIX, SpeakerKey, Voice
from sa_pipeline.store.voices import read_voices, write_voices


def match_voices(engine: Engine) -> dict[SpeakerKey, Voice]:
    """A voice for every speaker in the current annotations, stored as the view `voices` too."""
    home = engine.home
    with home.naming_a_full_disk(), home.lock("voices"):
        prints = {
            (recording_id, speaker): found
            for recording_id in sorted(each.recording_id for each in engine.registry.all())
            for speaker, found in sorted(prints_of(engine, recording_id).items())
        }
        heard = {key: found for key, found in prints.items() if found}
        unheard: dict[SpeakerKey, Hashable] = {key: key for key in prints}
        voices, groups = (
            unheard | dict(zip(heard, labels.tolist(), strict=True))
            for labels in match_prints(list(heard.values()), [key[0] for key in heard])
        )
        earlier = {(row.recording_id, row.speaker_id): row for row in read_voices(home)}
        voice_ids = _named(voices, {k: row.voice_id for k, row in earlier.items()}, VOICE_PREFIX)
        group_ids = _named(groups, {k: row.split_group for k, row in earlier.items()}, GROUP_PREFIX)
        matched = {
            key: Voice(*key, voice_ids[key], group_ids[key], found.heard_ms if found else 0)
            for key, found in prints.items()
        }
        if matched != earlier:
            write_voices(home, list(matched.values()))
    return matched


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
