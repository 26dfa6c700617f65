"""Hands each stage's logic the rows, audio and models that it needs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import soundfile

from sa_pipeline import observe
from sa_pipeline.audio.clips import Audio
from sa_pipeline.audio.decode import store_original
from sa_pipeline.audio.polarity import with_inversions
from sa_pipeline.config.profile import Profile
from sa_pipeline.engine.adapters import Adapters
from sa_pipeline.engine.description import described
from sa_pipeline.engine.erased import Erased
from sa_pipeline.engine.stages import SAME_DECODING, Stage, described_source
from sa_pipeline.files import PARTIAL_SUFFIX, file_sha256
from sa_pipeline.schema import tables
from sa_pipeline.schema.annotations import Annotation
from sa_pipeline.schema.contracts import Contract
from sa_pipeline.schema.corrections import PlacedEdit
from sa_pipeline.schema.fields import LabelLanguage
from sa_pipeline.schema.labels import Prediction, Review
from sa_pipeline.schema.priors import Prior
from sa_pipeline.schema.speech import (
    EnhancedAudio,
    Recording,
    Segment,
    SegmentClip,
    Transcript,
    label_language_of,
)
from sa_pipeline.schema.state import SegmentState, join_state
from sa_pipeline.schema.tables import Row, Table
from sa_pipeline.speech.clips import cut_clips, on_channel
from sa_pipeline.speech.phases import part_of
from sa_pipeline.speech.protocols import TimelineInput
from sa_pipeline.stages.annotations.record import compose_annotations
from sa_pipeline.stages.contracts.planning import write_contracts
from sa_pipeline.stages.corrections.placement import Placement
from sa_pipeline.stages.enhanced_audio.enhancement import enhance
from sa_pipeline.stages.predictions.labeling import Labeling
from sa_pipeline.stages.priors.measure import measure_priors
from sa_pipeline.stages.reviews.loop import review_labels
from sa_pipeline.stages.timelines.channels import check_channel_count
from sa_pipeline.stages.timelines.timeline import build_timeline
from sa_pipeline.stages.transcripts.checking import correct_transcripts
from sa_pipeline.store.audio import name_for_contents, stored_originals
from sa_pipeline.store.corrections import read_log
from sa_pipeline.store.erasures import read_erasure
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer, ResultInfo
from sa_pipeline.store.registration import Registration
from sa_pipeline.store.results import read_rows
from sa_pipeline.store.soundness import Inspection


@dataclass
class Work:
    """One recording in one run. It has a method named for each asset."""

    home: Home
    profile: Profile
    adapters: Adapters
    registration: Registration
    previous: Pointer
    results: Mapping[str, ResultInfo]
    _rows: dict[str, list[Any]] = field(default_factory=dict)

    def make(self, stage: Stage) -> list[Any]:
        try:
            return getattr(self, stage.name)()
        finally:
            self._scratch.unlink(missing_ok=True)

    def recordings(self) -> list[Recording]:
        registration = self.registration
        recording = self._already_decoded() or self._decode()
        if recording.inversions is None:
            recording = with_inversions(recording, self._open(recording.audio_path).path)
        if recording.warning:
            observe.warn(recording.warning)
        self._erased.note()
        return [described(recording, registration)]

    def enhanced_audio(self) -> list[EnhancedAudio]:
        channels: Sequence[int | None] = [None]
        if self.registration.hints.speaker_per_channel:
            channels = range(self._read(tables.RECORDINGS)[0].channels)
            check_channel_count(len(channels))
        if self.adapters.is_off("enhancement"):
            path = self._original.path
            sha256 = file_sha256(path)
        else:
            enhancer = self._erased.enhancer(self.adapters.get("enhancement"))
            enhance(self._original, enhancer, self._scratch, channels)
            path, sha256 = name_for_contents(self._scratch, "enhanced", ".flac")
        audio = Audio.open(path)
        stored_path = self.home.portable(path)
        return [EnhancedAudio(self._id, stored_path, sha256, audio.frames, audio.sample_rate)]

    def timelines(self) -> list[Segment]:
        segments = build_timeline(
            self._id,
            TimelineInput(
                self._original,
                self._enhanced,
                self._erased.hints(self.registration.hints),
                partial(self.adapters.get, "embedding"),
                partial(self.adapters.get, "segmentation"),
            ),
            partial(self.adapters.get, "timeline"),
            partial(self.adapters.get, "alignment"),
        )
        return self._erased.segments(segments)

    def segment_clips(self) -> list[SegmentClip]:
        (recording,), (enhanced,) = self._read(tables.RECORDINGS), self._read(tables.ENHANCED_AUDIO)
        return cut_clips(self._read(tables.TIMELINES), recording, enhanced)

    def transcripts(self) -> list[Transcript]:
        is_off = self.adapters.is_off("transcript")
        corrector = None if is_off else partial(self.adapters.get, "transcript")
        vocabulary = self.registration.hints.vocabulary or ()
        return self._by_channel(
            lambda segments, original, _: correct_transcripts(
                segments, original, vocabulary, corrector
            )
        )

    def priors(self) -> list[Prior]:
        transcripts = self._read(tables.TRANSCRIPTS)
        models = self.adapters.get("emotion"), self.adapters.get("events")
        return self._by_channel(
            lambda segments, original, enhanced: measure_priors(
                segments, transcripts, original, enhanced, *models, self.adapters.runtime.threads
            )
        )

    def contracts(self) -> list[Contract]:
        states = self._states(with_contracts=False)
        return write_contracts(states, self.profile.planning, **described_source(self.registration))

    def predictions(self) -> list[Prediction]:
        return self._labeling().predict()

    def reviews(self) -> list[Review]:
        return review_labels(
            self._labeling(),
            self._read(tables.PREDICTIONS),
            self.profile.review.max_rounds,
            self.adapters.get("review") if self.profile.review.max_rounds else None,
        )

    def corrections(self) -> list[PlacedEdit]:
        log = read_log(self.home, self._id)
        rows = Placement(log, self._read(tables.TIMELINES)).rows(self._id)
        if unplaced := {row.correction_id for row in rows if row.state == "unplaced"}:
            observe.warn(f"{len(unplaced)} corrections fit no segment: see `correct --list`")
        return rows

    def annotations(self) -> list[Annotation]:
        final = [review for review in self._read(tables.REVIEWS) if review.is_final]
        corrections = self._read(tables.CORRECTIONS)
        rows = compose_annotations(self._states(), final, self._label_language(), corrections)
        return self._erased.flagged(rows)

    @property
    def _id(self) -> str:
        return self.registration.recording_id

    @cached_property
    def _erased(self) -> Erased:
        return Erased(read_erasure(self.home, self._id))

    def _read(self, table: Table[Row]) -> list[Row]:
        # Always through the store, so that a fresh run and a resumed one see the same values.
        if table.name not in self._rows:
            self._rows[table.name] = read_rows(self.home, self._id, table, self.results[table.name])
        return self._rows[table.name]

    def _by_channel(self, make: Callable[[list[Segment], Audio, Audio], list[Row]]) -> list[Row]:
        """A row a segment, in order, each made from the original and enhanced audio it is on."""
        segments = self._read(tables.TIMELINES)
        channels = list(dict.fromkeys(segment.channel for segment in segments))
        rows = {}
        for index, channel in enumerate(channels):
            own = [segment for segment in segments if segment.channel == channel]
            heard = on_channel(self._original, channel), on_channel(self._enhanced, channel)
            with part_of(index, len(channels)):
                rows[channel] = iter(make(own, *heard))
        return [next(rows[segment.channel]) for segment in segments]

    def _states(self, with_contracts: bool = True) -> list[SegmentState]:
        return join_state(
            self._read(tables.TIMELINES),
            self._read(tables.TRANSCRIPTS),
            self._read(tables.PRIORS),
            self._read(tables.CONTRACTS) if with_contracts else (),
        )

    def _labeling(self) -> Labeling:
        labeler = partial(self.adapters.get, "labeling")
        return Labeling(self._states(), self._original, labeler, self._label_language())

    def _label_language(self) -> LabelLanguage:
        given = self.registration.hints.label_language
        return given or label_language_of(self._read(tables.TIMELINES))

    @property
    def _original(self) -> Audio:
        (recording,) = self._read(tables.RECORDINGS)
        return self._open(recording.audio_path).mixed_as(recording)

    @property
    def _enhanced(self) -> Audio:
        (enhanced,) = self._read(tables.ENHANCED_AUDIO)
        is_original = self.home.root / enhanced.audio_path == self._original.path
        return self._original if is_original else self._open(enhanced.audio_path)

    def _open(self, stored_path: str) -> Audio:
        return Audio.open(self.home.root / stored_path)

    @property
    def _scratch(self) -> Path:
        # One name will do under the recording's lock, and a killed run leaves no litter behind.
        folder = self.home.recording_dir(self._id) / "audio"
        folder.mkdir(exist_ok=True)
        return folder / f".audio{PARTIAL_SUFFIX}"

    def _already_decoded(self) -> Recording | None:
        """A new name or manifest needs no second decoding, nor the source itself."""
        info = self.previous.results.get(tables.RECORDINGS.name)
        if info is None or info.version not in SAME_DECODING:
            return None
        with Inspection(self.home, self._id) as inspection:
            if inspection.fault(info):
                return None
        return read_rows(self.home, self._id, tables.RECORDINGS, info)[0]

    def _decode(self) -> Recording:
        registration = self.registration
        candidates = [Path(path) for path in registration.outputs if Path(path).is_file()]
        source = next(
            (path for path in candidates if file_sha256(path) == registration.sha256), None
        )
        if source:
            decoded = store_original(source, self._scratch)
            self._erased.silence(self._scratch)
            path, _ = name_for_contents(self._scratch, "original", decoded.suffix)
            codec, warning = decoded.codec, decoded.warning
        else:
            path = self._stored_original("changed" if candidates else "been moved or deleted")
            codec, warning = "unknown", None
        stored = soundfile.info(path)
        return Recording(
            recording_id=self._id,
            path=registration.path,
            sha256=registration.sha256,
            duration_ms=stored.frames * 1000 // stored.samplerate,
            frames=stored.frames,
            sample_rate=stored.samplerate,
            channels=stored.channels,
            heard_channel=None,
            codec=codec,
            audio_path=self.home.portable(path),
            warning=warning,
            metadata=(),
        )

    def _stored_original(self, change: str) -> Path:
        """The home's own copy, for when the source is gone and so is the row that described it."""
        reasons = [f"the file has {change} since it was added: add it again"]
        with Inspection(self.home, self._id) as inspection:
            for path in stored_originals(self.home, self._id):
                if not inspection.audio_fault(self.home.portable(path)):
                    return path
            if (info := self.previous.results.get(tables.RECORDINGS.name)) and (
                fault := inspection.fault(info)
            ):
                reasons.insert(0, fault)
        raise FileNotFoundError(", and ".join(reasons))
