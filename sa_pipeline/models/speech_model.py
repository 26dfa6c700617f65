"""A recogniser of transformers: a CTC model, an encoder and decoder, or Qwen3-ASR."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sa_pipeline.audio.clips import Samples
from sa_pipeline.errors import ModelError
from sa_pipeline.models import hub
from sa_pipeline.models.adapter_setup import pinned
from sa_pipeline.models.runtime import Runtime

MAX_SECONDS = 30
"""Whisper hears no more, and the others' attention grows with the square of the length."""
MIN_SECONDS = 0.25
SPARE_TOKENS = 16
TOKENS_PER_SECOND = 8
"""The cap is what ends a loop."""
_QWEN, _WHISPER = "qwen3_asr", "whisper"


class SpeechModel:
    def __init__(self, name: str, runtime: Runtime) -> None:
        import torch
        import transformers

        # Otherwise a model without safetensors makes transformers ask a hub service to convert it.
        os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
        self.name = name
        config = self._load(transformers.AutoConfig)
        self._kind: str = config.model_type
        self._is_ctc = type(config) in transformers.MODEL_FOR_CTC_MAPPING
        is_seq2seq = type(config) in transformers.MODEL_FOR_SPEECH_SEQ_2_SEQ_MAPPING
        if not (self._is_ctc or self._kind == _QWEN or (is_seq2seq and config.is_encoder_decoder)):
            raise ModelError(
                f"{name} is a {self._kind} model, not a CTC or encoder-decoder recogniser: "
                "if it hears speech, serve it and set transcript.backend=transcriptions"
            )
        self._processor = self._load(transformers.AutoProcessor)
        self.sample_rate: int = self._processor.feature_extractor.sampling_rate
        device = runtime.torch_device()
        network, report = self._load(
            transformers.AutoModelForCTC
            if self._is_ctc
            else transformers.AutoModelForSpeechSeq2Seq,
            dtype=torch.float32 if device == "cpu" else "auto",
            output_loading_info=True,
        )
        # transformers fills in what is missing at random. The mask's vector is for training.
        if missing := sorted(key for key in report["missing_keys"] if "masked_spec" not in key):
            raise ModelError(
                f"{name} lacks {len(missing)} of the weights of {type(network).__name__}, such as "
                f"{missing[0]}: name a model that was trained to transcribe"
            )
        self._network = network.to(device).eval()
        self.languages = self._stated_languages()

    def transcribe(self, samples: Samples, language: str | None, vocabulary: Sequence[str]) -> str:
        import torch

        if self.languages and language not in self.languages:
            language = None
        with torch.inference_mode():
            pieces = _pieces(samples, self.sample_rate)
            return " ".join(self._text(each, language, ", ".join(vocabulary)) for each in pieces)

    def _text(self, samples: Samples, language: str | None, prompt: str) -> str:
        network, processor = self._network, self._processor
        if self._kind == _QWEN:
            inputs = processor.apply_transcription_request(samples, language, prompt or None)
        else:
            inputs = processor.feature_extractor(
                samples, sampling_rate=self.sample_rate, return_tensors="pt", **self._masking()
            )
        inputs = inputs.to(network.device, network.dtype)
        if self._is_ctc:
            return str(processor.tokenizer.decode(network(**inputs).logits[0].argmax(-1)))
        cap = SPARE_TOKENS + TOKENS_PER_SECOND * len(samples) // self.sample_rate
        options = self._whisper_options(language, prompt, cap) if self._kind == _WHISPER else {}
        (tokens,) = network.generate(**inputs, **options, max_new_tokens=cap, do_sample=False)
        asked = inputs["input_ids"].shape[1] if self._kind == _QWEN else 0
        return str(processor.tokenizer.decode(tokens[asked:], skip_special_tokens=True))

    def _masking(self) -> dict[str, bool]:
        """Whisper's input is padded, and its extractor gives no mask unless asked."""
        return {"return_attention_mask": True} if self._kind == _WHISPER else {}

    def _whisper_options(self, language: str | None, prompt: str, cap: int) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if getattr(self._network.generation_config, "is_multilingual", False):
            options |= {"language": language, "task": "transcribe"}
        if prompt:
            room = self._network.config.max_target_positions - cap - SPARE_TOKENS
            ids = self._processor.get_prompt_ids(prompt, return_tensors="pt")
            options["prompt_ids"] = ids[:room].to(self._network.device)
        return options

    def _stated_languages(self) -> frozenset[str] | None:
        if self._kind == _QWEN:
            from transformers.models.qwen3_asr.processing_qwen3_asr import LANGUAGE_CODE_TO_NAME

            return frozenset(LANGUAGE_CODE_TO_NAME)
        if self._kind == _WHISPER:
            config = self._network.generation_config
            tags = config.lang_to_id if getattr(config, "is_multilingual", False) else ["en"]
            return frozenset(tag.strip("<|>") for tag in tags)
        letters = filter(str.isalpha, "".join(self._processor.tokenizer.get_vocab()))
        return frozenset({"en"}) if all(map(str.isascii, letters)) else None

    def _load(self, auto_class: Any, **arguments: Any) -> Any:
        source, revision = hub.split_name(pinned(self.name))
        try:
            return auto_class.from_pretrained(
                source, revision=revision, trust_remote_code=False, **arguments
            )
        except Exception as error:  # transformers, torch and the hub share no narrower base
            cause = str(error).strip().partition("\n")[0]
            if "trust_remote_code" in str(error):
                cause = "it needs code of its own, which is never run"
            raise ModelError(f"cannot load {source} as a speech recogniser: {cause}") from error


def _pieces(samples: Samples, rate: int) -> Iterator[Samples]:
    """Parts that a model can hear at once, each cut in the quietest tenth of a second."""
    longest, frame = MAX_SECONDS * rate, rate // 10
    while len(samples) > longest:
        first = longest // 2 // frame * frame
        energies = np.square(samples[first:longest]).reshape(-1, frame).sum(axis=1)
        cut = first + int(energies.argmin()) * frame + frame // 2
        yield samples[:cut]
        samples = samples[cut:]
    yield np.pad(samples, (0, max(0, round(MIN_SECONDS * rate) - len(samples))))
