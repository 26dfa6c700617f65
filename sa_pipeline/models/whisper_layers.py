"""Whisper's layers, straight from its weights: `transformers` takes seconds to import."""

import torch
from safetensors import SafetensorError, safe_open
from torch.nn import functional

from sa_pipeline.errors import ModelError
from sa_pipeline.models.hub import model_file

_HEAD_WIDTH = 64


class Layers:
    """The encoder's or the decoder's weights whose names start with one of `wanted`."""

    def __init__(self, model: str, half: str, wanted: tuple[str, ...], device: str) -> None:
        prefix = f"model.{half}."
        path = model_file(model, "model.safetensors")
        try:
            with safe_open(path, "pt") as file:
                self.weights = {
                    name.removeprefix(prefix): file.get_tensor(name).to(device, torch.float32)
                    for name in file.keys()  # noqa: SIM118 (not a mapping)
                    if name.startswith(tuple(prefix + part for part in wanted))
                }
        except SafetensorError as error:
            raise ModelError(f"{path} is damaged ({error}): delete it and run again") from error

    def layer(
        self,
        number: int,
        state: torch.Tensor,
        bias: torch.Tensor | None = None,
        heard: tuple[torch.Tensor, torch.Tensor] | None = None,
    ) -> torch.Tensor:
        """`bias` is added to the attention's logits. A decoder also gets the encoder's output and
        the bias on that, as `heard`.
        """
        name = f"layers.{number}"
        normed = self.norm(f"{name}.self_attn_layer_norm", state)
        state = state + self._attend(f"{name}.self_attn", normed, normed, bias)
        if heard is not None:
            normed = self.norm(f"{name}.encoder_attn_layer_norm", state)
            state = state + self._attend(f"{name}.encoder_attn", normed, *heard)
        hidden = self._linear(f"{name}.fc1", self.norm(f"{name}.final_layer_norm", state))
        return state + self._linear(f"{name}.fc2", functional.gelu(hidden))

    def norm(self, name: str, value: torch.Tensor) -> torch.Tensor:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(value, scale.shape, scale, shift)

    def _linear(self, name: str, value: torch.Tensor) -> torch.Tensor:
        bias = self.weights.get(f"{name}.bias")  # the keys' projection has none
        return functional.linear(value, self.weights[f"{name}.weight"], bias)

    def _attend(
        self, name: str, asking: torch.Tensor, asked: torch.Tensor, bias: torch.Tensor | None
    ) -> torch.Tensor:
        query, key, value = (
            self._linear(f"{name}.{part}_proj", state)
            .view(1, len(state), -1, _HEAD_WIDTH)
            .transpose(1, 2)
            for part, state in zip("qkv", (asking, asked, asked), strict=True)
        )
        attended = functional.scaled_dot_product_attention(query, key, value, bias)
        return self._linear(f"{name}.out_proj", attended.transpose(1, 2).reshape(asking.shape))
