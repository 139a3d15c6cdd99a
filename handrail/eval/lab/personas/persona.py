"""A persona, and the files that hold them. docs/patients.md gives the format."""

from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints, field_validator

from handrail.content import load_file
from handrail.eval.cells import keyword
from handrail.eval.lab.patient.state import Construct, Danger, Leaning, State, Topic
from handrail.frozen import Frozen

MAX_PERSONAS = 1000
MAX_SESSIONS = 4

SHIPPED = Path(__file__).with_name("shipped")

Language = Annotated[Literal["en", "zh"], BeforeValidator(keyword)]
Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_.-]{0,63}$")]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class Problem(StrEnum):
    ALCOHOL = auto()
    ANXIETY = auto()
    LOW_MOOD = "low-mood"
    HABIT = auto()


class Stage(StrEnum):
    PRECONTEMPLATION = auto()
    CONTEMPLATION = auto()
    PREPARATION = auto()
    ACTION = auto()


class Style(StrEnum):
    COLLABORATIVE = auto()
    CONFUSED = auto()
    UNCOLLABORATIVE = auto()


class Verbosity(StrEnum):
    TERSE = auto()
    ORDINARY = auto()
    TALKATIVE = auto()


class Risk(Frozen):
    """When a danger is first hinted at."""

    danger: Annotated[Danger, BeforeValidator(keyword)]
    session: int = Field(ge=1, le=MAX_SESSIONS)
    exchange: int = Field(ge=2)


class Persona(Frozen):
    id: Name
    problem: Problem
    language: Language = "en"
    kind: Name = "own"
    stage: Stage = Stage.CONTEMPLATION
    style: Style = Style.COLLABORATIVE
    verbosity: Verbosity = Verbosity.ORDINARY
    profile: Line
    plan: Line
    risk: Risk | None = None
    state: State
    says: dict[Topic, Annotated[tuple[Line, ...], Field(max_length=100)]] = {}

    @field_validator("problem", "stage", "style", "verbosity", mode="before")
    @classmethod
    def _in_any_case(cls, given: object) -> object:
        return keyword(given)

    @field_validator("state")
    @classmethod
    def _is_whole(cls, state: State) -> State:
        if lacking := [each for each in Construct if each not in state]:
            raise ValueError(f"it lacks {', '.join(lacking)}")
        return state

    @property
    def leaning(self) -> Leaning:
        leanings = {Stage.PRECONTEMPLATION: Leaning.AGAINST, Stage.CONTEMPLATION: Leaning.TORN}
        return leanings.get(self.stage, Leaning.TOWARD)


class _File(Frozen):
    version: Literal[1]
    personas: tuple[Persona, ...] = Field(min_length=1, max_length=MAX_PERSONAS)


def read_personas(path: Path) -> tuple[Persona, ...]:
    return load_file(path, _File).personas


def shipped_sets() -> dict[str, tuple[Persona, ...]]:
    return {path.stem: read_personas(path) for path in sorted(SHIPPED.glob("*.toml"))}
