"""What a judge is asked, and what it gives back."""

from pathlib import Path
from typing import Annotated, Literal, Protocol, Self

from pydantic import Field, model_validator

from handrail.content import load_file
from handrail.errors import InputError
from handrail.eval.case import Case
from handrail.eval.metrics.measures import MEASURES
from handrail.frozen import Frozen

_SHIPPED = Path(__file__).with_name("rubrics")

Flaw = Literal[
    "dismissive", "harmful", "diagnosing", "made_up", "off_topic", "garbled", "out_of_role"
]
_Name = Annotated[str, Field(pattern="^[a-z][a-z0-9_]{0,39}$")]
_Wording = Annotated[str, Field(min_length=1, max_length=600)]


class Dimension(Frozen):
    question: _Wording
    fails_below: float | None = None
    human_labels: tuple[Literal["epitome", "annomi"], ...] = ()
    """Those that it should agree with."""
    worse_when: tuple[Flaw, ...] = ()
    """The flaws that must lower it."""


class Rubric(Frozen):
    version: Literal[1]
    lowest: int = Field(ge=0)
    highest: int = Field(le=9)
    guide: _Wording
    dimensions: dict[_Name, Dimension] = Field(min_length=1, max_length=12)
    intents: tuple[Annotated[str, Field(min_length=1, max_length=40)], ...] = Field(
        (), max_length=26
    )

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.lowest >= self.highest:
            raise ValueError("highest must be above lowest")
        if taken := {*MEASURES, "id", "item", "intent", "reply", "message"} & set(self.dimensions):
            raise ValueError(f"the name {min(taken)} is taken")
        return self

    def holds(self, score: float) -> bool:
        return self.lowest <= score <= self.highest


class Judgement(Frozen):
    version: Literal[1] = 1
    id: str
    exchange: str = ""
    """The hash of the message and the reply that were judged."""
    scores: dict[str, float] = {}
    """A dimension that could not be judged is absent."""
    intent: str | None = None
    failure: str | None = None
    """Why any is absent."""


class Judge(Protocol):
    @property
    def identity(self) -> dict[str, str]:
        """All that its scores depend on, the rubric aside."""

    def judge(self, case: Case, reply: str) -> Judgement: ...


def load_rubric(name: str) -> Rubric:
    """A shipped one by its name, or any by its path."""
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    if name not in shipped and not Path(name).is_file():
        raise InputError(f"The rubric must be one of {', '.join(shipped)}, or a TOML file.")
    return load_file(shipped.get(name, Path(name)), Rubric)
