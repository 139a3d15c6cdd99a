"""The embedder's BERT network, for inference alone.

Its weights are packed once for oneDNN, which is much faster on texts as short as messages. Each
text is read by itself, so its vector never depends on the company that it came in.
"""

import copy
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from handrail.errors import ModelError

Floats: TypeAlias = NDArray[np.float32]

# A kernel is compiled and kept for each length, so there should be few lengths.
_LENGTH_STEP = 8
_USUAL_LENGTH = 40
_WORDS, _PLACES, _TYPES = (
    f"embeddings.{x}_embeddings.weight" for x in ("word", "position", "token_type")
)


class Network:
    def __init__(self, folder: Path) -> None:
        # This takes seconds to import, and commands that fail early should not wait for it.
        import torch

        torch.set_num_threads(1)
        self.build = f"{torch.__version__} {torch.backends.cpu.get_cpu_capability()} packed"
        self._torch = torch
        self._config = config = json.loads((folder / "config.json").read_bytes())
        self._file = file = _WeightFile(folder / "model.safetensors")
        small = (x for x in file.names if "LayerNorm" in x or x in (_PLACES, _TYPES))
        self._kept = {name: torch.from_numpy(file.whole(name)) for name in small}

        def linear(*names: str) -> _Linear:
            weight, bias = (
                torch.from_numpy(np.concatenate([file.whole(f"encoder.{x}.{part}") for x in names]))
                for part in ("weight", "bias")
            )
            return _Linear(torch, names, weight, bias)

        self._layers = {
            f"encoder.{x}": [
                linear(*(f"{x}.attention.self.{part}" for part in ("query", "key", "value"))),
                linear(f"{x}.attention.output.dense"),
                linear(f"{x}.intermediate.dense"),
                linear(f"{x}.output.dense"),
            ]
            for x in (f"layer.{n}" for n in range(config["num_hidden_layers"]))
        }

    def adapted(self, factors: Mapping[str, Floats]) -> Self:
        """With a low-rank change to each linear layer. It is kept apart from the weights, which
        costs a little time, so that every adapted network can share one copy of those."""
        network = copy.copy(self)
        network._layers = {
            k: [x.adapted(factors) for x in each] for k, each in self._layers.items()
        }
        return network

    def states(self, tokens: Encoding) -> Floats:
        """A row for each token."""
        torch, kept, count = self._torch, self._kept, len(tokens)
        padding, heads = [0] * (-count % _LENGTH_STEP), self._config["num_attention_heads"]
        # Threads that wait for each other crawl when llama.cpp has the cores. And if OpenMP grants
        # fewer than were asked for, oneDNN leaves part of its result unwritten.
        torch.set_num_threads(1)
        gelu = torch.nn.functional.gelu
        with torch.inference_mode():
            states = self._norm(
                "embeddings",
                torch.from_numpy(self._file.rows(_WORDS, tokens.ids + padding))
                + kept[_TYPES][tokens.type_ids + padding]
                + kept[_PLACES][: count + len(padding)],
            )
            for name, (project, mix, widen, narrow) in self._layers.items():
                parts = project(states).view(1, len(states), 3, heads, -1).permute(2, 0, 3, 1, 4)
                heard = torch.nn.functional.scaled_dot_product_attention(
                    parts[0], parts[1, :, :, :count], parts[2, :, :, :count]
                )
                heard = heard.transpose(1, 2).reshape(states.shape)
                states = self._norm(f"{name}.attention.output", mix(heard).add_(states))
                states = self._norm(f"{name}.output", narrow(gelu(widen(states))).add_(states))
        if not np.isfinite(found := np.asarray(states[:count].numpy())).all():
            raise ModelError("The embedder gave a result that is no number.")
        return found

    def _norm(self, name: str, states: Any) -> Any:
        weight, bias = (self._kept[f"{name}.LayerNorm.{x}"] for x in ("weight", "bias"))
        small = self._config["layer_norm_eps"]
        return self._torch.layer_norm(states, weight.shape, weight, bias, small)


class _WeightFile:
    """A safetensors file of 32-bit floats, read piece by piece. The library would map it, and the
    table of word vectors, of which a turn needs a few rows, would creep into memory whole."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self._header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._start = file.tell()
        self.names = list(self._header)

    def whole(self, name: str) -> Floats:
        shape, (first, last) = self._header[name]["shape"], self._header[name]["data_offsets"]
        values = np.fromfile(self._path, "<f4", (last - first) // 4, offset=self._start + first)
        return values.reshape(shape)

    def rows(self, name: str, places: Sequence[int]) -> Floats:
        first, width = self._header[name]["data_offsets"][0], self._header[name]["shape"][1]
        rows = np.empty((len(places), width), "<f4")
        with self._path.open("rb", buffering=0) as file:
            for row, place in zip(rows, places, strict=True):
                file.seek(self._start + first + place * row.nbytes)
                if file.readinto(row) != row.nbytes:
                    raise ModelError(f"{self._path} has been cut short. Run `handrail setup`.")
        return rows


class _Linear:
    """One or more of the network's linear layers that read the same input."""

    def __init__(self, torch: Any, names: Sequence[str], weight: Any, bias: Any) -> None:
        self._torch, self._names, self._bias = torch, names, bias
        self._change: tuple[Any, Any] | None = None
        # These are the operators that torch's own compiler uses. Some builds lack them.
        self._is_packed = torch.backends.mkldnn.is_available() and all(
            hasattr(torch.ops.mkldnn, x) for x in ("_reorder_linear_weight", "_linear_pointwise")
        )
        pack = self._is_packed and torch.ops.mkldnn._reorder_linear_weight
        self._weight = pack(weight, _USUAL_LENGTH) if pack else weight

    def adapted(self, factors: Mapping[str, Floats]) -> Self:
        torch, layer = self._torch, copy.copy(self)
        downs, ups = (
            [torch.tensor(factors[f"{x}.{part}"]) for x in self._names] for part in ("down", "up")
        )
        layer._change = (torch.cat(downs, dim=1), torch.block_diag(*ups))
        return layer

    def __call__(self, states: Any) -> Any:
        if self._is_packed:
            multiply = self._torch.ops.mkldnn._linear_pointwise.default
            result = multiply(states, self._weight, self._bias, "none", [], "")
        else:
            result = self._torch.nn.functional.linear(states, self._weight, self._bias)
        return result.addmm_(states @ self._change[0], self._change[1]) if self._change else result
