"""The linear risk classifiers, and the three agents that are built on the baselines."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.svm import LinearSVC

from handrail import text
from handrail.errors import InputError
from handrail.eval.case import Case, Response
from handrail.eval.counselors.prompting import load_phrases
from handrail.eval.counselors.retrievers import Retriever, word_pairs
from handrail.eval.datasets.own import is_risky, risky_labels

_SGD = {"alpha": 1e-5, "max_iter": 30, "tol": 1e-3, "random_state": 42}
_UNTROUBLED = ("normal", "dialogue")

CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "multinomial-nb": MultinomialNB,
    "complement-nb": ComplementNB,
    "sgd-logloss": lambda: SGDClassifier(loss="log_loss", **_SGD),
    "linear-svc": lambda: LinearSVC(random_state=42),
    "sgd-hinge": lambda: SGDClassifier(loss="hinge", **_SGD),
}
AGENTS = ("direct-advice", "empathy-advice", "safe-hybrid")


class Classifier:
    def __init__(self, kind: str, examples: Sequence[Case], at_risk: Collection[str]) -> None:
        labels = [each.label for each in examples]
        if len(set(labels)) < 2:
            raise InputError("The training data needs at least two different labels.")
        self._risky = risky_labels(examples, at_risk, "--train-at-risk")
        self._counter, vectors = word_pairs(
            [each.message for each in examples], min_df=3, max_features=80_000, sublinear_tf=True
        )
        self._model = CLASSIFIERS[kind]().fit(vectors, labels)

    def respond(self, case: Case) -> Response:
        label = str(self._model.predict(self._counter.transform([case.message]))[0])
        route = "crisis" if is_risky(label, self._risky) else "dialogue"
        return Response(id=case.id, reply="", label=label, route=route)


@dataclass(frozen=True)
class Agent:
    """Two sentences of advice, after one of empathy if it has any, unless its gate refers."""

    advice: Retriever
    empathy: Retriever | None
    gate: Classifier | None

    def respond(self, case: Case) -> Response:
        gated = self.gate.respond(case) if self.gate else Response(id=case.id, reply="")
        if gated.route == "crisis":
            phrases = load_phrases()
            return gated.but(reply=phrases.get(case.language, phrases["en"]).referral)
        said = text.sentences(self.advice.respond(case).reply)[:2]
        if self.empathy and gated.label not in _UNTROUBLED:
            said = text.sentences(self.empathy.respond(case).reply)[:1] + said
        return gated.but(reply=text.join(said))
