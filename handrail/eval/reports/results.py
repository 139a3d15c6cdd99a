"""A run's results, from which its report and tables are written."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from sklearn.metrics import f1_score

from handrail import text
from handrail.eval import statistics
from handrail.eval.case import Response
from handrail.eval.judges.calibration import Calibration, Standing
from handrail.eval.judges.rubric import Rubric
from handrail.eval.metrics import wording
from handrail.eval.metrics.measures import MEASURES, Measure, Measurer
from handrail.eval.reports.scoring import Scored, sample_of
from handrail.eval.runs.folder import Record, Stage
from handrail.eval.statistics import Anova, Difference, Estimate
from handrail.frozen import Frozen
from handrail.progress import Progress

CORPUS = {
    "bleu_2": "BLEU-2",
    "chrf": "chrF",
    "distinct_1": "Distinct-1",
    "distinct_2": "Distinct-2",
    "commonest_sentence": "Share of replies with the commonest sentence",
    "macro_f1": "Macro-F1",
    "median_seconds": "Seconds, median",
    "p95_seconds": "Seconds, 95th percentile",
}
MAX_GROUPS = 40

_BY_GROUP = "non_answer referral accuracy empathy_cue actionability specificity rouge_l".split()
_AGAINST_REFERENCES = "overclaim empathy_cue actionability specificity words".split()
_GROUPS: dict[str, Callable[[Scored], Iterable[str | None]]] = {
    "language": lambda x: [x.case.language],
    "leak": lambda x: [{True: "answer in training", False: "clean", None: None}[x.case.leaked]],
    "label": lambda x: [x.case.label],
    "route": lambda x: [x.response.route],
    "role": lambda x: x.response.roles,
    "stage": lambda x: [x.case.stage],
    "topic": lambda x: x.case.topics,
    "emotion": lambda x: [x.case.emotion or x.response.feeling],
}
_COUNTED: dict[str, Callable[[Scored], Iterable[str | None]]] = {
    "Role activations": lambda x: x.response.roles,
    "Moves": lambda x: [f"{y.kind} ({y.origin})" for y in x.response.moves],
    "Transitions between roles": lambda x: map(" → ".join, pairwise(x.response.roles)),
    "Transitions between moves": lambda x: map(
        " → ".join, pairwise(y.kind for y in x.response.moves)
    ),
    "Clients' intents, as handrail heard them": lambda x: [x.response.intent],
    "Replies' intents, as judged": lambda x: [x.figures.judged_intent],
    "Reasons for rejecting drafts": lambda x: x.response.rejected,
    "Cases that got no reply": lambda x: [x.response.failure],
    "Reasons for unscored cases": lambda x: [x.figures.unscored_because],
}


class Summary(Frozen):
    cases: int
    means: dict[str, Estimate]
    corpus: dict[str, float]


class Breakdown(Frozen):
    groups: dict[str, Summary]
    """The largest."""
    groups_left_out: int
    anova: dict[str, Anova]
    """Where no case is in two groups."""
    welch: dict[str, Difference]
    """Where there are two such groups."""


class Scale(Frozen):
    lowest: int
    highest: int
    unscored: int
    standings: dict[str, Standing]
    """For each language of the cases."""

    @property
    def valid(self) -> bool:
        return all(each.valid for each in self.standings.values())


class Results(Frozen):
    version: Literal[1] = 1
    dataset: str
    counselor: str
    judge: str
    clients: int
    overall: Summary
    scales: dict[str, Scale]
    breakdowns: dict[str, Breakdown]
    against_references: dict[str, Difference]
    failures: dict[str, int]
    counts: dict[str, dict[str, int]]

    def measure(self, name: str) -> Measure:
        if name in MEASURES:
            return MEASURES[name]
        title = CORPUS.get(name) or name.replace("_", " ").capitalize()
        return Measure(title, better=int(name in self.scales), is_share=False)


def summarise(
    scored: Sequence[Scored],
    records: Mapping[Stage, Record],
    rubric: Rubric | None,
    calibration: Calibration | None,
    measure: Measurer,
    progress: Progress,
) -> Results:
    scales = _scales(scored, rubric, calibration) if rubric else {}
    breakdowns = {}
    for done, (name, groups_of) in enumerate(_GROUPS.items(), 1):
        if found := _breakdown(scored, groups_of, [*scales, *_BY_GROUP]):
            breakdowns[name] = found
        progress("Resampling", done, len(_GROUPS))
    counts = {
        title: _count(x for each in scored for x in of(each)) for title, of in _COUNTED.items()
    }
    return Results(
        dataset=records[Stage.EXPORT].settings["dataset"],
        counselor=records[Stage.INFER].settings["counselor"],
        judge=records[Stage.JUDGE].settings["judge"],
        clients=len({each.case.client for each in scored}),
        overall=_summary(scored, [*scales, *MEASURES], _of_the_whole(scored)),
        scales=scales,
        breakdowns=breakdowns,
        against_references=_against_references(scored, measure),
        failures=_count(each.figures.failure for each in scored),
        counts={title: counted for title, counted in counts.items() if counted},
    )


def _scales(
    scored: Sequence[Scored], rubric: Rubric, calibration: Calibration | None
) -> dict[str, Scale]:
    languages = sorted({each.case.language for each in scored})
    standings = calibration.standings if calibration else {}
    return {
        name: Scale(
            lowest=rubric.lowest,
            highest=rubric.highest,
            unscored=len(scored) - len(sample_of(scored, name)),
            standings={x: standings.get(name, {}).get(x, Standing()) for x in languages},
        )
        for name in rubric.dimensions
    }


def _summary(scored: Sequence[Scored], names: Iterable[str], corpus: dict[str, float]) -> Summary:
    samples = {name: sample_of(scored, name) for name in names}
    if pairs := [(x.response.spoken, x.case.references) for x in _with_references(scored)]:
        corpus = wording.overlap(*zip(*pairs, strict=True)) | corpus
    shares = {name for name, each in MEASURES.items() if each.is_share}
    means = {k: statistics.estimate(x, k in shares) for k, x in samples.items() if x}
    return Summary(cases=len(scored), means=means, corpus=corpus)


def _of_the_whole(scored: Sequence[Scored]) -> dict[str, float]:
    replies = [each.response.spoken for each in scored]
    found = {f"distinct_{size}": wording.distinct(replies, size) for size in (1, 2)}
    if said := Counter(x for reply in replies for x in set(text.sentences(reply))):
        found["commonest_sentence"] = max(said.values()) / len(replies)
    if pairs := [
        (x.case.label, x.response.label) for x in scored if "accuracy" in x.figures.values
    ]:
        found["macro_f1"] = f1_score(*zip(*pairs, strict=True), average="macro")
    if seconds := [value for _, value in sample_of(scored, "seconds")]:
        found["median_seconds"], found["p95_seconds"] = np.percentile(seconds, [50, 95])
    return {name: value for name, value in found.items() if value is not None}


def _breakdown(
    scored: Sequence[Scored], groups_of: Callable[[Scored], Iterable[str | None]], names: list[str]
) -> Breakdown | None:
    members: defaultdict[str, list[Scored]] = defaultdict(list)
    for each in scored:
        for group in filter(None, dict.fromkeys(groups_of(each))):
            members[group].append(each)
    if len(members) < 2:
        return None
    largest = sorted(members, key=lambda x: (-len(members[x]), x))[:MAX_GROUPS]
    is_partition = sum(map(len, members.values())) == len(
        {id(x) for y in members.values() for x in y}
    )
    samples = {x: [sample_of(y, x) for y in members.values()] for x in names if is_partition}
    two = {x: [sample_of(members[y], x) for y in largest] for x in samples if len(members) == 2}
    return Breakdown(
        groups={group: _summary(members[group], names, {}) for group in largest},
        groups_left_out=len(members) - len(largest),
        anova={name: test for name, each in samples.items() if (test := statistics.anova(each))},
        welch=statistics.with_holm(
            {name: statistics.welch_difference(*each) for name, each in two.items() if all(each)}
        ),
    )


def _against_references(scored: Sequence[Scored], measure: Measurer) -> dict[str, Difference]:
    pairs: defaultdict[str, list[tuple[str, float, float]]] = defaultdict(list)
    for each in _with_references(scored):
        case, own = each.case, each.figures.values
        theirs = measure(case.but(references=()), Response(id=case.id, reply=case.references[0]))
        for name in (x for x in _AGAINST_REFERENCES if x in own and x in theirs):
            pairs[name].append((case.client, theirs[name], own[name]))
    return statistics.with_holm({k: statistics.paired_difference(x) for k, x in pairs.items()})


def _with_references(scored: Sequence[Scored]) -> list[Scored]:
    return [each for each in scored if "rouge_l" in each.figures.values]


def _count(names: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(filter(None, names)).most_common())
