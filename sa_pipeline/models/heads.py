"""Voices and sounds from small heads on Whisper's encoder: see weights/MODEL_CARD.md."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sa_pipeline.audio.clips import Clip, Samples
from sa_pipeline.models import sound_heads
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.models.windows import Features, Head, Scores, Window, as_arrays, heads_in
from sa_pipeline.schema.priors import EmotionScores, SoundEvent

if TYPE_CHECKING:
    from sa_pipeline.models.whisper_captions import Captioner
    from sa_pipeline.models.whisper_encoder import WhisperEncoder

ENCODER = "openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb"
ENCODER_DEPTH = 4
RECIPE = 3
"""Raise it when a change of code here, in the sound heads or in the encoder changes a result."""
WEIGHTS = Path(__file__).parent / "weights" / "voice_heads.npz"

MIN_CONFIDENCE: dict[str, float] = {"gender": 0.6, "age": 0.28, "emotion": 0.45}
"""The top probability under which a label is null."""

MIN_SECONDS: dict[str, float] = {"gender": 0.3, "age": 0.6, "emotion": 0.6}
"""The least sound, pauses not counted, that a head answers on."""

_MEMO_SIZE = 20_000


@dataclass(frozen=True)
class Hearing:
    """A probability by class, or None where the head abstains."""

    gender: Scores | None = None
    age: Scores | None = None
    emotion: Scores | None = None


@dataclass(frozen=True)
class KnownSpeech:
    """Where the features of the training speech lie."""

    centre: Features
    scale: Features
    limit: float

    def distance(self, features: Features) -> Features:
        return np.sqrt(np.square((features - self.centre) / self.scale).mean(axis=-1))


@dataclass(frozen=True)
class Weights:
    """Every head by name. They all read the same pass of the encoder."""

    heads: Mapping[str, Head]
    known: KnownSpeech

    @classmethod
    def read(cls, path: Path = WEIGHTS) -> "Weights":
        with np.load(path) as file:
            known = KnownSpeech(file["centre"], file["scale"], float(file["limit"]))
            return cls(heads_in(file), known)

    def arrays(self) -> dict[str, Any]:
        """What `read` expects in the file."""
        return as_arrays(self.heads) | vars(self.known)

    def hear(self, features: Features, seconds: float) -> Hearing:
        is_speech = self.heads["speech"].scores(features)["speech"] >= 0.5
        if not is_speech or self.known.distance(features) > self.known.limit:
            return Hearing()
        fields = [name for name, least in MIN_SECONDS.items() if seconds >= least]
        return Hearing(**{name: self.heads[name].scores(features) for name in fields})


class VoiceHeads:
    def __init__(self, device: str) -> None:
        self._device = device
        self._encoder = load_encoder(device)
        self._weights = Weights.read()
        self._memo: OrderedDict[bytes, tuple[Hearing, list[SoundEvent]]] = OrderedDict()
        self._lock = threading.Lock()

    def listen(self, samples: Samples) -> Hearing:
        """Hear 16 kHz mono of any length. The result is shared: do not change its scores."""
        return self._hear(samples)[0]

    def detect(self, clip: Clip) -> list[SoundEvent]:
        return [
            replace(
                event,
                start_time=clip.start_time + event.start_time,
                end_time=min(clip.start_time + event.end_time, clip.end_time),
            )
            for event in self._hear(clip.samples())[1]
        ]

    def score_emotion(self, samples: Samples) -> EmotionScores | None:
        emotion = self.listen(samples).emotion
        return None if emotion is None else dict(emotion)

    @cached_property
    def _captioner(self) -> "Captioner":
        """Most recordings never need it."""
        from sa_pipeline.models.whisper_captions import Captioner

        return Captioner(ENCODER, self._device)

    def _hear(self, samples: Samples) -> tuple[Hearing, list[SoundEvent]]:
        samples = np.ascontiguousarray(samples, dtype=np.float32)
        key = hashlib.sha256(samples.data).digest()
        with self._lock:
            if key not in self._memo:
                windows = list(self._encoder.windows(samples))
                pooled = voice_features(windows)
                self._memo[key] = (
                    self._weights.hear(*pooled) if pooled else Hearing(),
                    sound_heads.sound_events(
                        sound_heads.shipped_heads(),
                        windows,
                        lambda start, stop: self._captioner.scores(samples[start:stop]),
                    ),
                )
                if len(self._memo) > _MEMO_SIZE:
                    self._memo.popitem(last=False)
            self._memo.move_to_end(key)
            return self._memo[key]


def voice_features(windows: Sequence[Window]) -> tuple[Features, float] | None:
    """The mean state over what sounds, and how many seconds that is. Silence gives None."""
    if not windows:
        return None
    seconds = [window.seconds for window in windows]
    mean = np.average([window.mean for window in windows], axis=0, weights=seconds)
    return mean.astype(np.float32), sum(seconds)


def load_encoder(device: str) -> "WhisperEncoder":
    from sa_pipeline.models.whisper_encoder import WhisperEncoder

    return WhisperEncoder(ENCODER, ENCODER_DEPTH, device)


def shared_heads(runtime: Runtime) -> VoiceHeads:
    """The process's one instance for this device, so that the stages share its memo."""
    return _heads_on(runtime.torch_device())


def forget() -> None:
    """Drop the shared instances and their memos, so that the next run listens afresh."""
    _heads_on.cache_clear()


@cache
def _heads_on(device: str) -> VoiceHeads:
    return VoiceHeads(device)


def load(settings: object, runtime: Runtime) -> VoiceHeads:
    """The heads pin their own encoder, so no setting bears on them."""
    return shared_heads(runtime)


@cache
def revision() -> str:
    """Covers the weights and every setting; `RECIPE` stands for the code."""
    settings = (ENCODER, ENCODER_DEPTH, RECIPE, MIN_CONFIDENCE, MIN_SECONDS, sound_heads.settings())
    return hashlib.sha256(WEIGHTS.read_bytes() + repr(settings).encode()).hexdigest()[:40]
