"""Protocols: the steps of a course of talk, as data. docs/protocols.md gives the format."""

from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from handrail.content import load_file, load_languages
from handrail.dialogue.memory import Slot
from handrail.dialogue.turn import Role
from handrail.dialogue.voice import Variants
from handrail.digests import digest_value
from handrail.errors import NotReadyError
from handrail.frozen import Frozen
from handrail.listening.labels import Readiness

MAX_STEPS = 100
MOST_LISTENS = 3

_SHIPPED = Path(__file__).with_name("protocols")
_Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]{0,39}$")]


class Gift(StrEnum):
    GUIDELINE = auto()
    MENU = auto()
    SUMMARY = auto()


class Outcome(StrEnum):
    YES = auto()
    NO = auto()
    UNSURE = auto()
    HIGH = auto()
    LOW = auto()
    OTHER = auto()


class Step(Frozen):
    name: _Name
    stage: _Name
    role: Role = Role.EMPATHIZER
    keeps: Slot | None = None
    again: bool = False
    """It is asked even though what it keeps has been told."""
    needs: tuple[Slot, ...] = ()
    readiness: tuple[Readiness, ...] = ()
    exercise: bool = False
    """It is left out where the subject is delicate."""
    advice: bool = False
    """It is left out for someone who wants none."""
    once: bool = False
    """It is left out if an earlier session asked it."""
    listens: int = Field(0, ge=0, le=MOST_LISTENS)
    """Before it is asked, up to this many replies only reflect."""
    gives: Gift | None = None
    then: dict[Outcome, _Name] = {}


class Wording(Frozen):
    ask: Variants
    say: tuple[str, ...] = ()
    openings: tuple[str, ...] = ()
    """With these the model drafts the question, and `ask` stands by."""
    declined: tuple[str, ...] = ()
    """Said when the answer is no."""


class _Outline(Frozen):
    version: int = Field(ge=1, le=1)
    advice_needs_leave: bool = False
    steps: tuple[Step, ...] = Field(min_length=1, max_length=MAX_STEPS)

    @model_validator(mode="after")
    def _moves_forward(self) -> Self:
        names = [step.name for step in self.steps]
        for place, step in enumerate(self.steps):
            if names.index(step.name) != place:
                raise ValueError(f"two steps are named '{step.name}'")
            for target in step.then.values():
                if target not in names[place + 1 :]:
                    raise ValueError(f"'{step.name}' leads to '{target}', which is no later step")
        if self.steps[-1].gives is not Gift.SUMMARY:
            raise ValueError("the last step must give a summary")
        return self


class _Wordings(Frozen):
    steps: dict[str, Wording]


@dataclass(frozen=True)
class Protocol:
    steps: tuple[Step, ...]
    wording: dict[str, dict[str, Wording]]
    """By language, then by step."""
    advice_needs_leave: bool

    @property
    def fingerprint(self) -> str:
        worded = {k: {n: x.model_dump() for n, x in v.items()} for k, v in self.wording.items()}
        parts = [[step.model_dump(mode="json") for step in self.steps], worded]
        return digest_value([*parts, self.advice_needs_leave])


def load_protocols(own: Path | None = None) -> dict[str, Protocol]:
    """Each folder is one. A team's protocol replaces a shipped one of the same name."""
    if own and not own.is_dir():
        raise NotReadyError(f"The `protocols` setting names {own}, which is no folder.")
    stock = load_languages(_SHIPPED, _Wordings)
    folders = (x for root in filter(None, (_SHIPPED, own)) for x in sorted(root.iterdir()))
    return {x.name: _load(x, stock) for x in folders if x.is_dir() and x.name[0] not in "._"}


def _load(folder: Path, stock: dict[str, _Wordings]) -> Protocol:
    outline = load_file(folder / "protocol.toml", _Outline)
    names, wording, lacking = [step.name for step in outline.steps], {}, []
    for code, shared in stock.items():
        path = folder / f"{code}.toml"
        own = load_file(path, _Wordings).steps if path.exists() else {}
        if strays := [name for name in own if name not in names]:
            raise NotReadyError(f"{path} words '{strays[0]}', which is no step of the protocol.")
        known = shared.steps | own
        lacking = [name for name in names if name not in known]
        if lacking and own:
            raise NotReadyError(f"{path} has no wording for the step '{lacking[0]}'.")
        if not lacking:
            wording[code] = {name: known[name] for name in names}
    if not wording:
        raise NotReadyError(f"{folder} has no wording for '{lacking[0]}'. Add it to en.toml there.")
    return Protocol(outline.steps, wording, outline.advice_needs_leave)
