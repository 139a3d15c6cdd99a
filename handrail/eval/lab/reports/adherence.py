"""How often each arm took a protocol's steps, and how far the judges are from reference labels."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from handrail.digests import digest_value
from handrail.errors import InputError
from handrail.eval.lab.measures.adherence import Chances, Vote, voted
from handrail.eval.lab.measures.grid import Grid
from handrail.eval.lab.reports.figures import Studied
from handrail.eval.statistics import Estimate, Friedman, estimate, friedman
from handrail.frozen import Frozen
from handrail.spreadsheets import as_csv

_MARK = 8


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
    truths = _by_session(reference, studied)
    taken: dict[str, list[tuple[str, dict[str, bool]]]] = {}
    losses: dict[str, list[tuple[str, float]]] = {name: [] for name in (*weights, *Vote)}
    for name, (each, verdicts) in sessions.items():
        if len(majority := verdicts[Vote.MAJORITY]) == len(grid.steps):
            taken.setdefault(each.course.arm, []).append((each.persona.id, majority))
        for voter, verdict in verdicts.items():
            if len(verdict) == len(grid.steps) and (truth := truths.get(name)):
                loss = fmean(verdict[step] != truth[step] for step in verdict)
                losses[voter].append((each.persona.id, loss))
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
    marks = [None] * len(grid.steps)
    rows = ([_marked(name, talk), *marks, talk] for name, talk in _transcripts(studied).items())
    return as_csv([["session", *grid.steps, "transcript"], *rows])


def _transcripts(studied: Sequence[Studied]) -> dict[str, str]:
    return {
        each.course.session_id(number): "\n".join(
            f"Client: {x.said.text}\nCounselor: {x.response.spoken}" for x in held.exchanges
        )
        for each in studied
        for number, held in enumerate(each.course.sessions, 1)
    }


def _marked(name: str, transcript: str) -> str:
    """Another seed gives the same ids, and labels must not pass for those of its transcripts."""
    return f"{name}#{digest_value(transcript)[:_MARK]}"


def _by_session(
    reference: Mapping[str, Mapping[str, bool]], studied: Sequence[Studied]
) -> dict[str, Mapping[str, bool]]:
    talks = _transcripts(studied).items()
    names = {x.lower(): name for name, talk in talks for x in (name, _marked(name, talk))}
    if (stray := min(reference.keys() - names.keys(), default=None)) is not None:
        is_other = stray.rpartition("#")[0] in names
        fault = "whose transcript is no longer the same" if is_other else "which is no session here"
        raise InputError(f"The reference labels name {stray!r}, {fault}.")
    return {names[name]: labels for name, labels in reference.items()}


def _verdicts(
    chances: Mapping[str, Chances], weights: Mapping[str, float]
) -> dict[str, dict[str, bool]]:
    alone = {name: voted(Vote.MAJORITY, [(1, each)]) for name, each in chances.items()}
    ballots = [(weights[name], each) for name, each in chances.items()]
    return alone | {str(vote): voted(vote, ballots) for vote in Vote}
