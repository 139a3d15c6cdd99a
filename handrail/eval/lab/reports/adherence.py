"""How often each arm took a protocol's steps, and how far the judges are from reference labels."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from handrail.errors import InputError
from handrail.eval.lab.measures.adherence import Chances, Vote, voted
from handrail.eval.lab.measures.grid import Grid
from handrail.eval.lab.reports.figures import Studied
from handrail.eval.statistics import Estimate, Friedman, estimate, friedman
from handrail.frozen import Frozen
from handrail.spreadsheets import as_csv


class ArmAdherence(Frozen):
    overall: Estimate
    steps: dict[str, float]


class AdherenceResults(Frozen):
    questions: dict[str, str]
    verdicts: dict[str, dict[str, bool]]
    """The majority's, by session. One that no judge could score is absent."""
    arms: dict[str, ArmAdherence]
    unscored: dict[str, int]
    hamming: dict[str, Estimate]
    """By judge and by way of voting. It is empty without reference labels."""
    test: Friedman | None


def summarise_adherence(
    studied: Sequence[Studied],
    grid: Grid,
    weights: Mapping[str, float],
    reference: Mapping[str, Mapping[str, bool]],
) -> AdherenceResults:
    sessions = {
        each.course.session_id(number): (each, _verdicts(coded.adherence, weights))
        for each in studied
        for number, coded in enumerate(each.coding.sessions, 1)
    }
    if strays := reference.keys() - {name.lower() for name in sessions}:
        raise InputError(f"The reference labels name {min(strays)!r}, which is no session here.")
    taken: dict[str, list[tuple[str, dict[str, bool]]]] = {}
    losses: dict[str, list[tuple[str, float]]] = {name: [] for name in (*weights, *Vote)}
    for name, (each, verdicts) in sessions.items():
        if majority := verdicts[Vote.MAJORITY]:
            taken.setdefault(each.course.arm, []).append((each.persona.id, majority))
        for voter, verdict in verdicts.items():
            if verdict and (truth := reference.get(name.lower())):
                losses[voter].append(
                    (each.persona.id, fmean(verdict[x] != truth[x] for x in truth))
                )
    return AdherenceResults(
        questions={name: step.question for name, step in grid.steps.items()},
        verdicts={k: x[Vote.MAJORITY] for k, (_, x) in sessions.items() if x[Vote.MAJORITY]},
        arms={
            arm: ArmAdherence(
                overall=estimate([(who, fmean(x.values())) for who, x in found]),
                steps={step: fmean(x[step] for _, x in found) for step in grid.steps},
            )
            for arm, found in taken.items()
        },
        unscored={name: sum(not x[name] for _, x in sessions.values()) for name in weights},
        hamming={name: estimate(sample) for name, sample in losses.items() if sample},
        test=friedman(losses),
    )


def blank_reference(studied: Sequence[Studied], grid: Grid) -> bytes:
    """A sheet for a reader to label."""
    rows = (
        [
            each.course.session_id(number),
            *[None] * len(grid.steps),
            "\n".join(
                f"Client: {x.said.text}\nCounselor: {x.response.spoken}" for x in held.exchanges
            ),
        ]
        for each in studied
        for number, held in enumerate(each.course.sessions, 1)
    )
    return as_csv([["session", *grid.steps, "transcript"], *rows])


def _verdicts(
    chances: Mapping[str, Chances], weights: Mapping[str, float]
) -> dict[str, dict[str, bool]]:
    alone = {name: voted(Vote.MAJORITY, [(1, each)]) for name, each in chances.items()}
    ballots = [(weights[name], each) for name, each in chances.items()]
    return alone | {str(vote): voted(vote, ballots) for vote in Vote}
