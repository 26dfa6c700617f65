"""Who else in the corpus may be the same person. It errs towards too many: the user decides."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from sa_pipeline.engine.recompose import apply_pending
from sa_pipeline.engine.runner import Engine
from sa_pipeline.erasure.speakers import Speaker, is_exact, named_speaker, speakers_in
from sa_pipeline.errors import ModelError, PipelineError, UsageError
from sa_pipeline.models.calibration import Calibration, calibration_for
from sa_pipeline.operations.speaker_embeddings import speakers_of
from sa_pipeline.operations.voices import match_voices
from sa_pipeline.schema.voices import SpeakerKey, Voice
from sa_pipeline.speakers.embeddings import SpeakerEmbedding
from sa_pipeline.speakers.windows import WINDOW_MS
from sa_pipeline.store.corrections import log_path, logged_keys
from sa_pipeline.store.home import Home
from sa_pipeline.store.registry import Registry

Ground = Literal["named", "same voice", "same name", "same group", "near voice", "next nearest"]
"""The surest first."""
NEXT_NEAREST = 5
"""Another line or microphone can move a voice past any limit, so a few more are always shown."""
_NUMBERED = re.compile(r".*\d.*|[a-z]", re.IGNORECASE)
"""A speaker's id such as `spk_01` or `A`, which says nothing of who it is."""


@dataclass(frozen=True)
class Candidate:
    speaker: Speaker
    ground: Ground
    distance: float | None
    """From the nearest embedding that surely is the person's."""

    @property
    def is_sure(self) -> bool:
        return self.ground in ("named", "same voice")


@dataclass
class Proposal:
    candidates: list[Candidate] = field(default_factory=list)
    unsearched: list[str] = field(default_factory=list)
    """Each place where the person could be without being found, with the cause."""


def propose(home: Home, names: Sequence[str]) -> Proposal:
    proposal = Proposal()
    apply_pending(home)
    exact = [named_speaker(home, who) for who in names if is_exact(who)]
    speakers = {_key(each): each for each in _all_speakers(home, proposal.unsearched)}
    engine = Engine.for_choice(home, home.saved_choice())
    voices, embeddings = _heard(engine, speakers, proposal.unsearched)

    grounds: dict[SpeakerKey, Ground] = {_key(each): "named" for each in exact if each}
    for who in names:
        if not is_exact(who):
            grounds = _loosely_named(who, speakers, voices) | grounds
    voice_ids = {voices[key].voice_id for key in grounds if key in voices}
    for key, voice in voices.items():
        if voice.voice_id in voice_ids:
            grounds.setdefault(key, "same voice")
    groups = {voices[key].split_group for key in grounds if key in voices}
    called = {name for key in grounds if key in speakers for name in _names(speakers[key])}
    sure = {key: embeddings[key] for key in grounds if key in embeddings}
    calibration = calibration_for(engine.adapters.settings["embedding"].backend)

    beyond = []
    for key, speaker in speakers.items():
        others = [each for other, each in sure.items() if other != key and key in embeddings]
        distances = [max(0.0, 1 - float(each.vector @ embeddings[key].vector)) for each in others]
        holds: dict[Ground, bool] = {
            "same name": bool(called & _names(speaker)),
            "same group": key in voices and voices[key].split_group in groups,
            "near voice": any(
                distance <= _reach(each, embeddings[key], calibration)
                for each, distance in zip(others, distances, strict=True)
            ),
        }
        distance = round(min(distances), 3) if distances else None
        if ground := grounds.get(key) or next((each for each in holds if holds[each]), None):
            proposal.candidates.append(Candidate(speaker, ground, distance))
        elif distances:
            beyond.append(Candidate(speaker, "next nearest", distance))
    proposal.candidates += sorted(beyond, key=lambda each: each.distance or 0)[:NEXT_NEAREST]
    proposal.candidates.sort(key=lambda c: (get_args(Ground).index(c.ground), c.distance or 0))
    return proposal


def _key(speaker: Speaker) -> SpeakerKey:
    return speaker.recording_id, speaker.speaker_id


def _names(speaker: Speaker) -> set[str]:
    given_id = None if _NUMBERED.fullmatch(speaker.speaker_id) else speaker.speaker_id
    return {name.casefold() for name in (speaker.name, given_id) if name}


def _all_speakers(home: Home, unsearched: list[str]) -> Iterator[Speaker]:
    registry = Registry(home)
    for known in registry.all(with_superseded=True):
        try:
            yield from speakers_in(home, known.recording_id)
        except PipelineError as error:
            if any(home.recording_dir(known.recording_id).glob("audio/*")):
                unsearched.append(str(error))
    unsearched += registry.damaged.values()
    unsearched += [
        f"{log_path(home, key)} holds the corrections of a removed recording"
        for key in logged_keys(home)
        if not registry.with_hash(key)
    ]


def _heard(
    engine: Engine, speakers: Mapping[SpeakerKey, Speaker], unsearched: list[str]
) -> tuple[dict[SpeakerKey, Voice], dict[SpeakerKey, SpeakerEmbedding]]:
    """The embeddings cover replaced recordings too, which the match leaves out."""
    try:
        voices = match_voices(engine)
        embeddings = {
            (recording_id, speaker_id): found.embedding
            for recording_id in dict.fromkeys(key[0] for key in speakers)
            for speaker_id, found in speakers_of(engine, recording_id, None).items()
            if found.embedding
        }
    except ModelError as error:
        unsearched.append(f"no voices were compared: {error}")
        return {}, {}
    if unheard := [each.segment_id for key, each in speakers.items() if key not in embeddings]:
        unsearched.append(
            f"{len(unheard)} speakers have no speech to compare, such as that of {unheard[0]}"
        )
    return voices, embeddings


def _loosely_named(
    who: str, speakers: Mapping[SpeakerKey, Speaker], voices: Mapping[SpeakerKey, Voice]
) -> dict[SpeakerKey, Ground]:
    found: dict[SpeakerKey, Ground] = {
        key: "named" for key, speaker in speakers.items() if who.casefold() in _names(speaker)
    }
    found |= {key: "same voice" for key, voice in voices.items() if voice.voice_id == who}
    if not found:
        raise UsageError(
            f"nobody is known as {who!r}: give a segment's id, RECORDING_ID:SPEAKER, "
            "an id from the view `voices`, or a name that a speaker was given"
        )
    return found


def _reach(one: SpeakerEmbedding, other: SpeakerEmbedding, calibration: Calibration) -> float:
    """The limit of a split group, here for one pair: a group may end at a crowded place."""
    doubt = sum(calibration.window_doubt / max(p.heard_ms / WINDOW_MS, 1) for p in (one, other))
    return (calibration.possibly_one + doubt) * calibration.corpus_spread
