"""The API's requests and replies."""

from typing import Self

from pydantic import Field

from handrail.audit.record import Receipt
from handrail.dialogue.turn import MAX_MESSAGE_CHARACTERS, Move
from handrail.frozen import Frozen
from handrail.region import Region
from handrail.retrieval.evidence import Evidence
from handrail.risk_router.assessment import Route
from handrail.storage.desk import Answer


class NewSession(Frozen):
    language: str | None = Field(None, max_length=35)
    region: Region | None = None
    protocol: str | None = Field(None, max_length=255)
    continues: str | None = Field(None, max_length=255)
    """The token of an earlier session, whose memory the new one takes over."""


class OpenedSession(Frozen):
    id: str
    token: str


class NewMessage(Frozen):
    text: str = Field(max_length=MAX_MESSAGE_CHARACTERS)
    region: Region | None = None
    """Changes the session's region from this message on."""


class Answered(Frozen):
    reply: str
    route: Route
    stage: str
    language: str
    moves: tuple[Move, ...]
    evidence: tuple[Evidence, ...]
    receipt: Receipt
    overloaded: bool
    """The model was too busy, so the reply is authored and had no second look at risk."""

    @classmethod
    def of(cls, answer: Answer) -> Self:
        turn = answer.turn
        return cls(
            reply=turn.reply.text,
            route=turn.assessment.route,
            stage=turn.reply.stage,
            language=turn.state.language,
            moves=turn.reply.moves,
            evidence=turn.reply.evidence,
            receipt=answer.receipt,
            overloaded=answer.exchange.circumstances.overloaded,
        )


class Problem(Frozen):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    reply: str | None = None
    """Where the log failed and the person may be in danger: what they must be shown."""
    route: str | None = None


class PastTurn(Frozen):
    text: str
    answer: Answered


class Transcript(Frozen):
    language: str
    region: str | None
    turns: tuple[PastTurn, ...]
