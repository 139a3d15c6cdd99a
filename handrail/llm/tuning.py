"""Teaching the embedder to classify, by low-rank changes to its weights (LoRA).

The changes are a few megabytes of plain arrays, so they can ship in the package, while the
embedder itself is downloaded once and shared.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from handrail.llm.embedder import Embedder
from handrail.llm.network import Floats
from handrail.progress import Progress, unreported

Text: TypeAlias = str | tuple[str, str]
"""A pair is read as one input, so that its second part can be judged against its first."""

UNLABELLED = -1

# Fixed, because the number of threads can change the last bits of a sum.
_THREADS = 2
_RANK = 16
_BATCH = 32
_FEWEST_STEPS = 60
_LEARNING_RATE = 1.5e-3
_SMOOTHING = 0.03
_FEATURE_DROPOUT = 0.1
# Hiding a few tokens stops one word from deciding, and costs less than dropout in every layer.
_TOKEN_DROPOUT = 0.05
# A kernel is compiled for each shape of batch, so there should be few shapes.
_LENGTH_STEP = 4
_HEAD = "head"


@dataclass(frozen=True)
class Adapter:
    """Two factors for each linear layer, and a head whose last row is its intercept."""

    arrays: Mapping[str, Floats]

    def packed(self) -> dict[str, NDArray[np.float16]]:
        return {f"adapter.{name}": x.astype(np.float16) for name, x in self.arrays.items()}

    @classmethod
    def unpacked(cls, kept: Mapping[str, Any]) -> Self:
        names = (name for name in kept if name.startswith("adapter."))
        return cls({x.removeprefix("adapter."): kept[x].astype(np.float32) for x in names})


class TunedEncoder:
    def __init__(self, embedder: Embedder, adapter: Adapter) -> None:
        self.adapter = adapter
        self._embedder = embedder
        self._head = adapter.arrays[_HEAD]
        self._network = embedder.network.adapted(adapter.arrays)

    def features(self, texts: Sequence[Text]) -> Floats:
        """A row for each text, pooled as in training."""
        read = (self._network.states(self._embedder.tokenize(each)) for each in texts)
        return np.array([np.concatenate([x.mean(axis=0), x.max(axis=0)]) for x in read])

    def logits(self, features: Floats, sizes: Sequence[int]) -> list[Floats]:
        """A matrix for each question, with a row for each text and a column for each answer."""
        logits = features @ self._head[:-1] + self._head[-1]
        return np.split(logits, np.cumsum(sizes)[:-1], axis=1)


@dataclass(frozen=True)
class Lesson:
    texts: Sequence[Text]
    answers: NDArray[np.int64]
    """A row for each text and a column for each question, which may hold UNLABELLED."""
    sizes: Sequence[int]
    """How many answers each question has."""
    passes: NDArray[np.float64]
    """How often each text is read, on average. Plentiful easy ones can be read less."""


def tune(embedder: Embedder, lesson: Lesson, seed: int, progress: Progress = unreported) -> Adapter:
    """The same lesson and seed give the same adapter, on the same kind of processor."""
    import torch
    from torch.nn import functional
    from transformers import AutoModel
    from transformers.utils import logging

    logging.disable_progress_bar()
    # The fused kernel's backward pass is several times slower on texts this short.
    network = AutoModel.from_pretrained(
        embedder.folder, attn_implementation="eager", local_files_only=True
    )
    network.eval().requires_grad_(False)
    torch.manual_seed(seed)
    # oneDNN computes nonsense if it is promised more threads than OpenMP grants.
    torch.set_num_threads(1 if os.environ.get("OMP_THREAD_LIMIT") == "1" else _THREADS)
    factors = _attach_factors(network)
    head = torch.nn.Linear(2 * network.config.hidden_size, sum(lesson.sizes))
    weights = [*factors.values(), *head.parameters()]
    tokens, answers = list(map(embedder.tokenize, lesson.texts)), torch.from_numpy(lesson.answers)
    batches = _batches([len(x.ids) for x in tokens], lesson.passes, np.random.default_rng(seed))
    optimiser = torch.optim.AdamW(weights, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, len(batches), pct_start=0.06, anneal_strategy="linear"
    )
    halved = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    if halved:
        for _, layer in _linear_layers(network):
            layer.bfloat16()
    for step, batch in enumerate(batches, 1):
        inputs = _padded(tokens, batch, _LENGTH_STEP)
        hidden = torch.rand(inputs["input_ids"].shape) < _TOKEN_DROPOUT
        inputs["input_ids"][hidden & (inputs["input_ids"] > embedder.unknown)] = embedder.unknown
        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            features = _pooled(network, inputs)
        logits = head(functional.dropout(features.float(), _FEATURE_DROPOUT))
        losses = (
            functional.cross_entropy(
                x, y, ignore_index=UNLABELLED, reduction="sum", label_smoothing=_SMOOTHING
            )
            for x, y in zip(logits.split(list(lesson.sizes), 1), answers[batch].T, strict=True)
        )
        optimiser.zero_grad()
        (torch.stack(list(losses)).sum() / _BATCH).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        schedule.step()
        progress("Training", step, len(batches))
    learnt = factors | {_HEAD: torch.vstack([head.weight.T, head.bias])}
    return Adapter.unpacked(Adapter({k: x.detach().numpy() for k, x in learnt.items()}).packed())


def _linear_layers(network: Any) -> list[tuple[str, Any]]:
    import torch

    return [(name, x) for name, x in network.encoder.named_modules() if type(x) is torch.nn.Linear]


def _attach_factors(network: Any) -> dict[str, Any]:
    import torch

    factors: dict[str, Any] = {}
    for name, layer in _linear_layers(network):
        down = torch.nn.Parameter(torch.randn(layer.in_features, _RANK) / layer.in_features**0.5)
        up = torch.nn.Parameter(torch.zeros(_RANK, layer.out_features))
        layer.register_forward_hook(lambda _, x, y, down=down, up=up: y + x[0] @ down @ up)
        factors |= {f"{name}.down": down, f"{name}.up": up}
    return factors


def _padded(tokens: Sequence[Any], places: NDArray[np.intp], step: int) -> dict[str, Any]:
    import torch

    chosen = [tokens[place] for place in places]
    width = -(-max(map(len, chosen)) // step) * step
    fields = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}
    return {
        name: torch.tensor([getattr(x, field) + [0] * (width - len(x)) for x in chosen])
        for name, field in fields.items()
    }


def _pooled(network: Any, inputs: dict[str, Any]) -> Any:
    """The mean over the tokens, and their maximum, which lets one clause decide."""
    import torch

    states, real = network(**inputs).last_hidden_state, inputs["attention_mask"][..., None]
    mean = (states * real).sum(dim=1) / real.sum(dim=1)
    return torch.cat([mean, states.masked_fill(real == 0, -torch.inf).amax(dim=1)], dim=-1)


def _batches(
    lengths: list[int], passes: NDArray[np.float64], chance: np.random.Generator
) -> list[NDArray[np.intp]]:
    """Texts of about one length go together, so that little time is spent on padding."""
    passes = passes * max(1.0, _FEWEST_STEPS * _BATCH / passes.sum())
    rounds = int(np.ceil(passes.max()))
    batches: list[NDArray[np.intp]] = []
    for _ in range(rounds):
        chosen = np.flatnonzero(chance.random(len(passes)) < passes / rounds)
        order = chosen[np.argsort(np.array(lengths)[chosen] * chance.uniform(1, 1.2, len(chosen)))]
        batches += [order[x : x + _BATCH] for x in chance.permutation(range(0, len(order), _BATCH))]
    return batches
