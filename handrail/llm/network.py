"""The embedder's BERT network, for inference alone.

Its weights are packed once for oneDNN, which is much faster on texts as short as messages. Each
text is read by itself, so its vector never depends on the company that it came in.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Encoding

from handrail.errors import ModelError

Floats: TypeAlias = NDArray[np.float32]

# A kernel is compiled and kept for each length, so there should be few lengths.
_LENGTH_STEP = 8
_USUAL_LENGTH = 40
_FACTORS = ("down", "up")


class Network:
    def __init__(self, folder: Path, factors: Mapping[str, Floats] | None = None) -> None:
        """`factors` are a low-rank change to each linear layer, as `down` and `up`."""
        # This takes seconds to import, and commands that fail early should not wait for it.
        import torch

        torch.set_num_threads(1)
        self.build = f"{torch.__version__} {torch.backends.cpu.get_cpu_capability()} packed"
        self._torch = torch
        self._config = config = json.loads((folder / "config.json").read_bytes())
        # Mapped, and not read: few of a quarter of a million word vectors are ever looked up.
        with safe_open(folder / "model.safetensors", "pt") as file:
            kept = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118

        def linear(*names: str, gelu: bool = False) -> _Linear:
            weights = [kept[f"encoder.{name}.weight"] for name in names]
            if factors:
                changes = ([torch.tensor(factors[f"{x}.{y}"]) for y in _FACTORS] for x in names)
                weights = [x + (y @ z).T for x, (y, z) in zip(weights, changes, strict=True)]
            bias = torch.cat([kept[f"encoder.{name}.bias"] for name in names])
            return _Linear(torch, torch.cat(weights), bias, gelu)

        self._kept = kept
        self._layers = {
            f"encoder.{x}": (
                linear(*(f"{x}.attention.self.{part}" for part in ("query", "key", "value"))),
                linear(f"{x}.attention.output.dense"),
                linear(f"{x}.intermediate.dense", gelu=True),
                linear(f"{x}.output.dense"),
            )
            for x in (f"layer.{n}" for n in range(config["num_hidden_layers"]))
        }

    def states(self, tokens: Encoding) -> Floats:
        """A row for each token."""
        torch, kept, count = self._torch, self._kept, len(tokens)
        padding, heads = [0] * (-count % _LENGTH_STEP), self._config["num_attention_heads"]
        # Threads that wait for each other crawl when llama.cpp has the cores. And if OpenMP grants
        # fewer than were asked for, oneDNN leaves part of its result unwritten.
        torch.set_num_threads(1)
        with torch.inference_mode():
            states = self._norm(
                "embeddings",
                kept["embeddings.word_embeddings.weight"][tokens.ids + padding]
                + kept["embeddings.token_type_embeddings.weight"][tokens.type_ids + padding]
                + kept["embeddings.position_embeddings.weight"][: count + len(padding)],
            )
            for name, (project, mix, widen, narrow) in self._layers.items():
                parts = project(states).view(1, len(states), 3, heads, -1).permute(2, 0, 3, 1, 4)
                heard = torch.nn.functional.scaled_dot_product_attention(
                    parts[0], parts[1, :, :, :count], parts[2, :, :, :count]
                )
                heard = heard.transpose(1, 2).reshape(states.shape)
                states = self._norm(f"{name}.attention.output", mix(heard).add_(states))
                states = self._norm(f"{name}.output", narrow(widen(states)).add_(states))
        if not np.isfinite(found := np.asarray(states[:count].numpy())).all():
            raise ModelError("The embedder gave a result that is no number.")
        return found

    def _norm(self, name: str, states: Any) -> Any:
        weight, bias = (self._kept[f"{name}.LayerNorm.{x}"] for x in ("weight", "bias"))
        small = self._config["layer_norm_eps"]
        return self._torch.layer_norm(states, weight.shape, weight, bias, small)


class _Linear:
    def __init__(self, torch: Any, weight: Any, bias: Any, gelu: bool) -> None:
        self._torch, self._bias, self._gelu = torch, bias, gelu
        # These are the operators that torch's own compiler uses. Some builds lack them.
        self._is_packed = torch.backends.mkldnn.is_available() and all(
            hasattr(torch.ops.mkldnn, x) for x in ("_reorder_linear_weight", "_linear_pointwise")
        )
        pack = self._is_packed and torch.ops.mkldnn._reorder_linear_weight
        self._weight = pack(weight, _USUAL_LENGTH) if pack else weight

    def __call__(self, states: Any) -> Any:
        if self._is_packed:
            then, how = ("gelu", "none") if self._gelu else ("none", "")
            multiply = self._torch.ops.mkldnn._linear_pointwise.default
            return multiply(states, self._weight, self._bias, then, [], how)
        functional = self._torch.nn.functional
        states = functional.linear(states, self._weight, self._bias)
        return functional.gelu(states) if self._gelu else states
