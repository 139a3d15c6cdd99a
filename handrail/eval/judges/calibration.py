"""Measuring a judge against human labels, and against plainly bad replies."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from handrail.digests import digest_value
from handrail.eval.case import Case
from handrail.eval.datasets.human_labels import Rated
from handrail.eval.judges.rubric import Dimension, Judgement, Rubric
from handrail.eval.statistics import Estimate, agreement, estimate
from handrail.frozen import Frozen
from handrail.tables import read_rows

# A moderate correlation, and four bad replies caught in five.
AGREES, CATCHES = 0.3, 0.8
MOST_UNSCORED = 0.2

_CONTRASTS = Path(__file__).with_name("contrasts")
_LABELLED_LANGUAGE = "en"
_SOUND = "sound"

Judging: TypeAlias = Callable[[Sequence[tuple[Case, str]]], list[Judgement]]


class Standing(Frozen):
    """Of one dimension, in one language."""

    agreement: dict[str, Estimate] = {}
    """With human labels, by their name."""
    caught: Estimate | None = None
    """The share of plainly bad replies that score below the sound one."""
    tried: int = 0
    unscored: int = 0

    @property
    def valid(self) -> bool:
        return bool(self.agreement) and self._agrees and self._catches and self._scores

    @property
    def verdict(self) -> str:
        if self.valid:
            return "shown valid"
        if not self._scores:
            return "not shown valid: it leaves too many replies unscored"
        if self.caught and not self._catches:
            return "not shown valid: it misses plainly bad replies"
        if not self._agrees:
            return "not shown valid: it agrees too little with people"
        lacking = "bad replies" if self.agreement else "human labels"
        return f"not shown valid: untried against {lacking}"

    @property
    def _scores(self) -> bool:
        return self.unscored <= MOST_UNSCORED * self.tried

    @property
    def _agrees(self) -> bool:
        return all(x.mean >= AGREES and (x.low or 0) > 0 for x in self.agreement.values())

    @property
    def _catches(self) -> bool:
        return self.caught is not None and self.caught.mean >= CATCHES


class Calibration(Frozen):
    version: Literal[1] = 1
    judge: str
    """The hash of the judge and its rubric."""
    standings: dict[str, dict[str, Standing]]
    """By dimension, then by language."""


def fingerprint(identity: Mapping[str, str], rubric: Rubric) -> str:
    return digest_value([dict(identity), rubric.model_dump(mode="json")])


def calibrate(
    judging: Judging, rubric: Rubric, labels: Mapping[str, Sequence[Rated]], limit: int
) -> dict[str, dict[str, Standing]]:
    """`limit` bounds the replies of each set of labels, and those of each language's contrasts."""
    wanted: set[str] = {name for each in rubric.dimensions.values() for name in each.human_labels}
    rated = {name: _spread(each, limit) for name, each in labels.items() if name in wanted}
    contrasts = _contrasts(rubric, limit)
    asked = [(x.case, x.reply) for each in rated.values() for x in each] + contrasts
    scores = {each.id: each.scores for each in judging(asked)}
    return {
        name: {
            language: _standing(
                dimension,
                {key: each[name] for key, each in scores.items() if name in each},
                rated if language == _LABELLED_LANGUAGE else {},
                [case for case, _ in contrasts if case.language == language],
            )
            for language in dict.fromkeys(case.language for case, _ in contrasts)
        }
        for name, dimension in rubric.dimensions.items()
    }


def _standing(
    dimension: Dimension,
    scores: Mapping[str, float],
    rated: Mapping[str, Sequence[Rated]],
    contrasts: Sequence[Case],
) -> Standing:
    agreements, unscored = {}, 0
    for name in (x for x in dimension.human_labels if x in rated):
        rows = [
            (x.case.client, scores[x.case.id], x.rating) for x in rated[name] if x.case.id in scores
        ]
        unscored += len(rated[name]) - len(rows)
        if rows:
            agreements[name] = agreement(*zip(*rows, strict=True))
    bad = [each for each in contrasts if each.label in dimension.worse_when]
    caught = [
        (each.client, float(scores[each.id] < scores[sound]))
        for each in bad
        if each.id in scores and (sound := f"{each.client}-{_SOUND}") in scores
    ]
    return Standing(
        agreement=agreements,
        caught=estimate(caught) if caught else None,
        tried=len(bad) + sum(len(rated.get(x, ())) for x in dimension.human_labels),
        unscored=unscored + len(bad) - len(caught),
    )


def _spread(rated: Sequence[Rated], limit: int) -> list[Rated]:
    """Held-out replies. Of two ratings, as many of each, since poor sessions are few."""
    held = sorted((x for x in rated if x.held_out), key=lambda x: digest_value(x.case.id))
    ratings = sorted({each.rating for each in held})
    if len(ratings) != 2:
        return held[:limit]
    return [x for rating in ratings for x in [y for y in held if y.rating == rating][: limit // 2]]


def _contrasts(rubric: Rubric, limit: int) -> list[tuple[Case, str]]:
    """Model-written: a sound reply to each message, and one with each flaw."""
    flaws = sorted({flaw for each in rubric.dimensions.values() for flaw in each.worse_when})
    found = []
    for path in sorted(_CONTRASTS.glob("*.jsonl")):
        rows = read_rows(path, ())[: max(1, limit // (len(flaws) + 1))]
        for number, row in enumerate(rows):
            client = f"contrast-{path.stem}-{number}"
            case = Case(id=client, client=client, language=path.stem, message=row.fields["message"])
            found += [
                (case.but(id=f"{client}-{kind}", label=kind), row.fields[kind])
                for kind in (_SOUND, *flaws)
            ]
    return found
