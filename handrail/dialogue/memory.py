"""What is kept of a person's story, within a session and into the next."""

from enum import StrEnum, auto
from typing import Self

from handrail.frozen import Frozen
from handrail.listening.labels import Readiness, Stance, Thought

DELICATE_CONCERNS = frozenset(
    "childhood-hurt children-after-trauma controlling-relationship dissociation eating psychosis "
    "self-harm trauma".split()
)
"""Probing and thought-checking can do harm here, so the questions are authored."""


class Slot(StrEnum):
    """Something that a protocol asks about, and that is not asked again once it is told."""

    CONCERN = auto()
    ONSET = auto()
    IMPACT = auto()
    TRIED = auto()
    SUPPORT = auto()
    GOAL = auto()
    REASONS = auto()
    THOUGHT = auto()
    FAIRER_THOUGHT = auto()
    PLAN = auto()
    TIMING = auto()
    CONFIDENCE = auto()


_LASTING = (
    Slot.CONCERN,
    Slot.ONSET,
    Slot.IMPACT,
    Slot.TRIED,
    Slot.SUPPORT,
    Slot.GOAL,
    Slot.REASONS,
)


class Memory(Frozen):
    concerns: tuple[str, ...] = ()
    """Their names, with the main one first."""
    story: tuple[str, ...] = ()
    """The first and the latest of the messages that told of a concern, shortened."""
    people: tuple[str, ...] = ()
    stances: tuple[Stance, ...] = ()
    warned: tuple[Stance, ...] = ()
    """Those that have been answered."""
    warned_earlier: tuple[Stance, ...] = ()
    cautions: tuple[Stance, ...] = ()
    """Those after which exercises and ordinary self-help advice can do harm."""
    harms: tuple[str, ...] = ()
    """Those that make the talk delicate."""
    thoughts: tuple[Thought, ...] = ()
    readiness: Readiness | None = None
    notes: dict[Slot, str] = {}
    """The person's own words, or nothing where they are too long or unfit to be said back."""
    covered: tuple[str, ...] = ()
    """Steps that are asked in one session only, and have been."""
    wants_advice: bool = True
    declined_to_plan: bool = False
    returning: bool = False
    """An earlier session has yet to be recalled."""
    earlier_plan: str = ""
    inherited: bool = False
    """The concerns are all an earlier session's."""

    @property
    def caution(self) -> Stance | None:
        return self.cautions[-1] if self.cautions else None

    @property
    def can_be_summarised(self) -> bool:
        return bool(self.concerns) or any(self.notes.values())

    @property
    def is_delicate(self) -> bool:
        return bool(self.cautions or self.harms) or not DELICATE_CONCERNS.isdisjoint(self.concerns)

    def for_next_session(self) -> Self:
        return self.but(
            notes={slot: note for slot, note in self.notes.items() if slot in _LASTING},
            stances=(),
            warned=(),
            warned_earlier=tuple({*self.warned, *self.warned_earlier} & {Stance.DRINKING}),
            declined_to_plan=False,
            thoughts=(),
            inherited=True,
            wants_advice=True,
            returning=bool(self.concerns),
            earlier_plan=self.notes.get(Slot.PLAN) or (self.earlier_plan if self.returning else ""),
        )
