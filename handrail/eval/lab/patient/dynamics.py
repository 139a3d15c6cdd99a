"""The patient's constants, from dynamics.toml."""

from pathlib import Path

from handrail.content import load_file
from handrail.eval.lab.patient.record import Appraisal, Outcome, Scale
from handrail.eval.lab.patient.state import Construct
from handrail.frozen import Frozen


class Effect(Frozen):
    reason: str = ""
    trust: float = 0
    moves: dict[Construct, float] = {}
    stings: bool = False
    """It must be coped with, and spoils what was welcome in the same reply."""


class Hazard(Frozen):
    """The log-odds of an outcome in a week. Levels count from the middle of their scale."""

    base: float
    per: dict[Construct, float] = {}
    per_trust: float = 0
    after: dict[Outcome, float] = {}
    if_bad_event: float = 0
    if_stirred: float = 0
    """The session touched what hurts, as any treatment may."""
    if_unheard: float = 0
    if_walked_out: float = 0
    moves: dict[Construct, float] = {}


class Item(Frozen):
    """Rated from trust and from the share of the session's replies that landed in each way."""

    scale: Scale
    text: str
    base: float
    per_trust: float = 0
    per: dict[Appraisal, float] = {}


class Dynamics(Frozen):
    effects: dict[Appraisal, Effect]
    hazards: dict[Outcome, Hazard]
    weeks: dict[str, Effect]
    items: dict[str, Item]


def load_dynamics() -> Dynamics:
    return load_file(Path(__file__).with_name("dynamics.toml"), Dynamics)
