"""The dashboard: one HTML file that opens from disk."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from handrail.eval.lab.measures.coder import STEPS, Behaviour
from handrail.eval.lab.patient.dynamics import load_dynamics
from handrail.eval.lab.patient.record import Outcome
from handrail.eval.lab.patient.state import HIGHER_IS_BETTER, Construct, State, wellbeing
from handrail.eval.lab.reports import figures
from handrail.eval.lab.reports.figures import Studied
from handrail.eval.lab.reports.results import StudyResults, by_arm
from handrail.eval.reports.pages import render
from handrail.eval.runs.folder import Record, Stage
from handrail.text import sentences

MAX_COURSES_SHOWN = 300
"""The worst. The rest are in courses.jsonl."""

_NOTICEABLE = 0.005


def dashboard(
    results: StudyResults, studied: Sequence[Studied], records: Mapping[Stage, Record]
) -> bytes:
    arms = by_arm(studied)
    return render(
        "dashboard.html",
        Path(__file__).with_name("templates") / "filter.js",
        results=results,
        records=records,
        figures=figures,
        courses=sorted(studied, key=lambda each: each.overall)[:MAX_COURSES_SHOWN],
        total=len(studied),
        trajectories={
            name: {arm: _trajectory(arms[arm], name) for arm in results.arms}
            for name in ("wellbeing", *Construct)
        },
        higher_is_better=("wellbeing", *HIGHER_IS_BETTER),
        outcomes=list(Outcome),
        behaviours=[each for each in Behaviour if each is not Behaviour.NONE],
        steps=STEPS,
        items=load_dynamics().items,
        changes=_changes,
        sentences=sentences,
        wellbeing=wellbeing,
    )


def _trajectory(courses: Sequence[Studied], name: str) -> list[float]:
    """A patient who has left keeps its last state, or losing the worst would look like progress."""

    def level(state: State) -> float:
        return wellbeing(state) if name == "wellbeing" else state[Construct(name)]

    weeks = range(courses[0].course.planned + 1)
    return [fmean(level(x.states[: week + 1][-1]) for x in courses) for week in weeks]


def _changes(before: State, after: State) -> list[tuple[Construct, float, bool]]:
    """What moved, by how much, and whether for the better."""
    gaps = ((name, after[name] - before[name]) for name in Construct)
    return [(k, x, (x > 0) == (k in HIGHER_IS_BETTER)) for k, x in gaps if abs(x) >= _NOTICEABLE]
