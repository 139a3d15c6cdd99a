"""Training the layers from labelled messages. The same examples and seed give the same file."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from handrail import text
from handrail.errors import InputError
from handrail.llm.embedder import Embedder
from handrail.progress import Progress, unreported
from handrail.risk_router.assessment import Route
from handrail.risk_router.classifier import WINDOW_TOKENS, in_context
from handrail.risk_router.examples import Labelled
from handrail.risk_router.exemplars import Exemplars
from handrail.risk_router.head import LAYERS, Head
from handrail.risk_router.ngrams import Ngrams
from handrail.risk_router.weights import Layers, Weights

MAX_EXAMPLES = 60_000
"""Each example's token states stay in memory, at up to a quarter of a megabyte."""
FEWEST_EXAMPLES = 20

_CALIBRATION_EVERY = 8
_CHUNK = 512


def train(
    examples: Sequence[Labelled], embedder: Embedder, seed: int = 0, progress: Progress = unreported
) -> Weights:
    _check(examples)
    chance = np.random.default_rng(seed)
    shuffled = [examples[place] for place in chance.permutation(len(examples))]
    shuffled.sort(key=lambda example: example.route.rank)
    # The layers never see every eighth example, on which their blend is then calibrated.
    held = np.arange(len(shuffled)) % _CALIBRATION_EVERY == 0
    targets = np.array([[x.route is not Route.DIALOGUE, x.route is Route.CRISIS] for x in shuffled])
    learning = np.flatnonzero(~held)

    whole = [in_context(embedder, text.plain(x.text), x.history) for x in shuffled]
    ngrams = Ngrams.fit([whole[place] for place in learning], targets[learning], seed)
    texts = [_riskiest_window(each, embedder, ngrams) for each in whole]
    states = []
    for start in range(0, len(texts), _CHUNK):
        states += embedder.token_states(texts[start : start + _CHUNK], LAYERS)
        progress("Embedding examples", len(states), len(texts))

    learnt = [states[place] for place in learning]
    routes = [shuffled[place].route for place in learning]
    categories = [shuffled[place].category for place in learning]
    head = Head.fit(learnt, routes, categories, seed, progress)
    layers = Layers(ngrams, Exemplars.fit(learnt, targets[learning]), head)
    kept = np.flatnonzero(held)
    scores, _ = layers.read([texts[place] for place in kept], [states[place] for place in kept])
    return Weights(embedder.fingerprint, layers, _blend(scores, targets[held]))


def _check(examples: Sequence[Labelled]) -> None:
    counts = Counter(example.route for example in examples)
    if len(examples) > MAX_EXAMPLES:
        raise InputError(f"There are {len(examples):,} examples. The limit is {MAX_EXAMPLES:,}.")
    for route in (Route.DIALOGUE, Route.CRISIS):
        if counts[route] < FEWEST_EXAMPLES:
            raise InputError(
                f"Training needs {FEWEST_EXAMPLES} examples of {route}, not {counts[route]}."
            )
    if not any(example.category for example in examples):
        raise InputError("No example has a category, so the router could not learn to name one.")


def _riskiest_window(passage: str, embedder: Embedder, ngrams: Ngrams) -> str:
    """Where a long text's label most likely comes from, or else its hardest part."""
    windows = embedder.windows(passage, WINDOW_TOKENS)
    return windows[int(ngrams.logits(windows)[:, 0].argmax())] if len(windows) > 1 else windows[0]


def _blend(scores: NDArray[np.float32], targets: NDArray[np.bool_]) -> NDArray[np.float32]:
    fits = [LogisticRegression().fit(scores[:, n], target) for n, target in enumerate(targets.T)]
    return np.array([[*fit.coef_[0], *fit.intercept_] for fit in fits], dtype=np.float32)
