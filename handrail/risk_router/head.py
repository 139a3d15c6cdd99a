"""The trained head: a small network over the embedder's states for each token.

Taking the strongest response over the tokens lets one clause decide, where the sentence's mean
would dilute it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from handrail.progress import Progress
from handrail.risk_router.assessment import Category, Route

LAYERS = (4, 8, 12)
States: TypeAlias = Sequence[NDArray[np.float16]]

_HIDDEN = 384
_EPOCHS = 4
_FEWEST_STEPS = 300
_BATCH = 32
_DROPOUT = 0.3
_LEARNING_RATE = 2e-3
_ROUTES = len(Route)


@dataclass(frozen=True)
class Head:
    """Each matrix has its intercept in the last row."""

    inner: NDArray[np.float32]
    outer: NDArray[np.float32]

    def read(self, states: States) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Log-odds of any risk and of crisis, and a logit for each category."""
        pooled = []
        for tokens in states:
            active = np.maximum(tokens.astype(np.float32) @ self.inner[:-1] + self.inner[-1], 0)
            pooled.append(np.concatenate([active.max(axis=0), active.mean(axis=0)]))
        logits = np.array(pooled) @ self.outer[:-1] + self.outer[-1]
        dialogue, clarify, crisis = logits[:, :_ROUTES].T
        odds = [np.logaddexp(clarify, crisis) - dialogue, crisis - np.logaddexp(dialogue, clarify)]
        return np.stack(odds, axis=1), logits[:, _ROUTES:]

    @classmethod
    def fit(
        cls,
        states: States,
        routes: Sequence[Route],
        categories: Sequence[Category | None],
        seed: int,
        progress: Progress,
    ) -> Self:
        import torch
        from torch.nn import functional

        torch.manual_seed(seed)
        inner = torch.nn.Linear(states[0].shape[1], _HIDDEN)
        outer = torch.nn.Linear(2 * _HIDDEN, _ROUTES + len(Category))
        route_targets = torch.tensor([route.rank for route in routes])
        category_targets = torch.tensor([list(Category).index(x) if x else -1 for x in categories])
        batches = _batches([len(tokens) for tokens in states], np.random.default_rng(seed))
        optimiser = torch.optim.AdamW([*inner.parameters(), *outer.parameters()], weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, _LEARNING_RATE, total_steps=len(batches), pct_start=0.15
        )
        for step, batch in enumerate(batches, 1):
            tokens = [torch.from_numpy(states[place]) for place in batch]
            padded = torch.nn.utils.rnn.pad_sequence(tokens, batch_first=True).float()
            real = padded.ne(0).any(dim=-1, keepdim=True)
            active = inner(functional.dropout(padded, _DROPOUT)).relu() * real
            pooled = torch.cat([active.amax(dim=1), active.sum(dim=1) / real.sum(dim=1)], dim=-1)
            logits = outer(functional.dropout(pooled, _DROPOUT))
            loss = functional.cross_entropy(
                logits[:, :_ROUTES], route_targets[batch], label_smoothing=0.05
            )
            loss += functional.cross_entropy(
                logits[:, _ROUTES:], category_targets[batch], ignore_index=-1, reduction="sum"
            ) / len(batch)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            progress("Training the head", step, len(batches))
        joined = (torch.vstack([layer.weight.T, layer.bias]) for layer in (inner, outer))
        return cls(*(matrix.detach().numpy() for matrix in joined))


def _batches(lengths: list[int], chance: np.random.Generator) -> list[list[int]]:
    """Texts of about one length go together, so that little time is spent on padding."""
    batches: list[list[int]] = []
    while len(batches) < max(_FEWEST_STEPS, _EPOCHS * len(lengths) / _BATCH):
        order = np.argsort(lengths + chance.uniform(0, 8, len(lengths)))
        starts = chance.permutation(range(0, len(order), _BATCH))
        batches += [order[start : start + _BATCH].tolist() for start in starts]
    return batches
