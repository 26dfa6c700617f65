"""Whether Whisper would caption a short sound "(laughs)" or "(coughs)".

It learnt both from subtitles, whereas the heads have never heard a real laugh.
"""

import math

import numpy as np
import torch

from sa_pipeline.audio.clips import MODEL_RATE, Samples
from sa_pipeline.models.whisper_encoder import SPEECH_RMS, WhisperEncoder
from sa_pipeline.models.whisper_layers import Layers
from sa_pipeline.models.windows import Scores

DEPTH = 6
"""Of `whisper-base`, in its encoder as in its decoder."""
PROMPT = (50258, 50259, 50359, 50363, 522, 66)
"""<|startoftranscript|><|en|><|transcribe|><|notimestamps|>, " (" and "c"."""
LAUGH_TOKENS = (3608, 4986, 5330, 12927)
"""Each a whole word after the bracket."""
COUGH_ENDINGS = (34445, 25875, 581)
"""No token is a whole cough: these follow the "c"."""

_MOST_SAMPLES = 3 * MODEL_RATE
_MARGINS = (MODEL_RATE // 20, MODEL_RATE // 4)
_EDGE_FRAMES = 3
_PADDING_STEP = 20


class Captioner:
    def __init__(self, model: str, device: str) -> None:
        self._device = device
        self._encoder = WhisperEncoder(model, DEPTH, device)
        self._decoder = Layers(model, "decoder", ("",), device)

    def scores(self, sound: Samples) -> Scores:
        """The probability of each caption, given that one opens. Only the first 3 s are heard."""
        heard, weights = self._encode(sound[:_MOST_SAMPLES]), self._decoder.weights
        tokens = weights["embed_tokens.weight"]
        state = tokens[list(PROMPT)] + weights["embed_positions.weight"][: len(PROMPT)]
        causal = torch.full((len(PROMPT),) * 2, -math.inf, device=self._device).triu(1)
        for number in range(DEPTH):
            state = self._decoder.layer(number, state, causal, heard)
        first, second = (self._decoder.norm("layer_norm", state[-2:]) @ tokens.T).softmax(dim=1)
        return {
            "laugh": float(first[list(LAUGH_TOKENS)].sum()),
            "cough": float(first[PROMPT[-1]] * second[list(COUGH_ENDINGS)].sum()),
        }

    def _encode(self, sound: Samples) -> tuple[torch.Tensor, torch.Tensor]:
        """The decoder raves without the 30 s of padding, which would cost ten times the rest.

        So one frame of the padding stands for twenty, and attention counts it twenty times.
        """
        sound = (sound - sound.mean()) * np.float32(SPEECH_RMS / max(sound.std(), 1e-9))
        layers = self._encoder.layers
        frames = self._encoder.frames(self._encoder.log_mel(np.pad(sound, _MARGINS)))
        positions, silent = layers.weights["embed_positions.weight"], len(frames) - _EDGE_FRAMES
        padding = range(silent + _PADDING_STEP // 2, len(positions), _PADDING_STEP)
        kept = torch.tensor([*range(silent), *padding], device=self._device)
        state = frames[kept.clamp(max=silent)] + positions[kept]
        bias = (kept >= silent)[None] * math.log(_PADDING_STEP)
        for number in range(DEPTH):
            state = layers.layer(number, state, bias)
        return layers.norm("layer_norm", state), bias
