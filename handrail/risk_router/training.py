"""Training the layers from labelled messages. The same examples and seed give the same file."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from handrail import text
from handrail.errors import InputError
from handrail.llm.embedder import Embedder
from handrail.llm.tuning import UNLABELLED, Lesson, TunedEncoder, tune
from handrail.progress import Progress, unreported
from handrail.risk_router.assessment import Category, Route
from handrail.risk_router.classifier import WINDOW_TOKENS, in_context
from handrail.risk_router.examples import Labelled
from handrail.risk_router.exemplars import MOST_EXEMPLARS, Exemplars
from handrail.risk_router.ngrams import Ngrams
from handrail.risk_router.weights import QUESTIONS, Layers, Opinion, Weights

MAX_EXAMPLES = 60_000
FEWEST_EXAMPLES = 20

_CALIBRATION_EVERY = 12
# Most harmless examples teach the encoder little, and reading them less halves the time.
_PASSES, _EASY_PASSES = 2.3, 0.6
_PLAINLY_HARMLESS = -2.5


def train(
    examples: Sequence[Labelled],
    embedder: Embedder,
    seed: int = 0,
    progress: Progress = unreported,
    opinions: int = 2,
) -> Weights:
    _check(examples)
    trained = (_opinion(examples, embedder, seed + n, progress) for n in range(opinions))
    return Weights(embedder.fingerprint, tuple(trained))


def _opinion(
    examples: Sequence[Labelled], embedder: Embedder, seed: int, progress: Progress
) -> Opinion:
    chance = np.random.default_rng(seed)
    shuffled = [examples[place] for place in chance.permutation(len(examples))]
    shuffled.sort(key=lambda example: example.route.rank)
    # The layers never see these examples, on which their blend is then calibrated.
    held = np.arange(len(shuffled)) % _CALIBRATION_EVERY == 0
    targets = np.array([[x.route is not Route.DIALOGUE, x.route is Route.CRISIS] for x in shuffled])
    learning = np.flatnonzero(~held)

    whole = [in_context(embedder, text.plain(x.text), x.history) for x in shuffled]
    ngrams = Ngrams.fit([whole[place] for place in learning], targets[learning], seed)
    texts = [_riskiest_window(each, embedder, ngrams) for each in whole]

    lesson = _lesson([shuffled[x] for x in learning], [texts[x] for x in learning], ngrams)
    encoder = TunedEncoder(embedder, tune(embedder, lesson, seed, progress))
    chosen = learning[:: -(-len(learning) // MOST_EXEMPLARS)]
    exemplars = Exemplars.fit(encoder.features([texts[x] for x in chosen]), targets[chosen])
    layers = Layers(ngrams, exemplars, encoder)
    scores, _ = layers.read([texts[place] for place in np.flatnonzero(held)])
    return Opinion(layers, _blend(scores, targets[held]))


def _lesson(examples: list[Labelled], texts: list[str], ngrams: Ngrams) -> Lesson:
    answers = [
        [x.route.rank, list(Category).index(x.category) if x.category else UNLABELLED]
        for x in examples
    ]
    harmless = np.array([x.route is Route.DIALOGUE for x in examples])
    easy = harmless & (ngrams.logits(texts)[:, 0] < _PLAINLY_HARMLESS)
    return Lesson(texts, np.array(answers), QUESTIONS, np.where(easy, _EASY_PASSES, _PASSES))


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
