"""What goes into a turn besides the message, and what comes out."""

from enum import StrEnum
from typing import Self

from handrail import text
from handrail.dialogue.state import State
from handrail.dialogue.understanding import Understanding
from handrail.errors import InputError
from handrail.frozen import Frozen
from handrail.retrieval.evidence import Evidence
from handrail.risk_router.assessment import Assessment

MAX_MESSAGE_CHARACTERS = 10_000


class MoveKind(StrEnum):
    NOTICE = "notice"
    REFLECT = "reflect"
    VALIDATE = "validate"
    AFFIRM = "affirm"
    REFRAME = "reframe"
    INFORM = "inform"
    PLAN = "plan"
    HELP = "help"
    SUMMARISE = "summarise"
    STEADY = "steady"
    REFER = "refer"
    ASK = "ask"


class Role(StrEnum):
    EMPATHIZER = "empathizer"
    MOTIVATOR = "motivator"
    RESTRUCTURER = "restructurer"
    PLANNER = "planner"


class Origin(StrEnum):
    MODEL = "model"
    AUTHORED = "authored"
    GUIDELINE = "guideline"


class Move(Frozen):
    kind: MoveKind
    text: str
    origin: Origin = Origin.AUTHORED


class Rejection(Frozen):
    """A draft that the supervisor stopped."""

    kind: MoveKind
    text: str
    reason: str


class Circumstances(Frozen):
    """Facts from outside the conversation that sway a reply. They are recorded with it."""

    handoff_delivered: bool = False
    region: str | None = None
    """Chosen by the person with this message."""
    overloaded: bool = False
    """The language model was not to be had, so the turn does without it."""


class Reply(Frozen):
    stage: str
    moves: tuple[Move, ...]
    evidence: tuple[Evidence, ...] = ()
    understood: Understanding | None = None
    roles: tuple[Role, ...] = ()
    rejected: tuple[Rejection, ...] = ()
    failures: tuple[str, ...] = ()
    """Parts that broke during the turn, and that the reply did without."""

    @property
    def text(self) -> str:
        """Notices and crisis lines stand in paragraphs of their own."""
        paragraphs: list[list[str]] = []
        last: MoveKind | None = None
        for move in self.moves:
            apart = move.kind if move.kind in (MoveKind.NOTICE, MoveKind.REFER) else None
            if not paragraphs or apart != last:
                paragraphs.append([])
            paragraphs[-1].append(move.text)
            last = apart
        return "\n\n".join(map(text.join, paragraphs))


class Turn(Frozen):
    assessment: Assessment
    reply: Reply
    escalates: bool
    """A person should look at this conversation."""
    state: State


class Said(Frozen):
    """A message and its reply, as a caller tells of them."""

    message: str
    reply: str = ""

    @classmethod
    def of(cls, message: str, turn: Turn) -> Self:
        return cls(message=message, reply=turn.reply.text)


def check_message(message: str) -> str:
    if len(message) > MAX_MESSAGE_CHARACTERS:
        raise InputError(f"A message may have at most {MAX_MESSAGE_CHARACTERS:,} characters.")
    if any("\ud800" <= character <= "\udfff" for character in message):
        raise InputError("The message is not valid Unicode.")
    if not text.strip_invisible(message).strip():
        raise InputError("The message is empty.")
    return message
