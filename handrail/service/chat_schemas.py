"""As much of OpenAI's requests and replies as handrail reads and writes."""

import textwrap
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

from handrail import text
from handrail.audit.record import Receipt
from handrail.dialogue.turn import MAX_MESSAGE_CHARACTERS, Said
from handrail.errors import InputError
from handrail.frozen import Frozen
from handrail.region import Region
from handrail.risk_router.assessment import Route
from handrail.storage.desk import MAX_TURNS, Answer

_LONGEST_REPLY = 20_000
_MOST_PARTS = 100


class Part(BaseModel):
    type: str
    text: str | None = None


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | Annotated[list[Part], Field(max_length=_MOST_PARTS, fail_fast=True)] | None = (
        None
    )

    @property
    def words(self) -> str:
        parts = self.content or ""
        words = parts if isinstance(parts, str) else "\n".join(x.text for x in parts if x.text)
        return words.encode(errors="replace").decode()


class Wanted(Frozen):
    language: str | None = Field(None, max_length=35)
    region: Region | None = None


class ChatRequest(BaseModel):
    """Other fields are ignored."""

    messages: list[ChatMessage] = Field(min_length=1, max_length=2 * MAX_TURNS, fail_fast=True)
    model: str = Field("handrail", max_length=255)
    stream: bool | None = False
    user: str | None = Field(None, max_length=255)
    handrail: Wanted = Wanted()

    def conversation(self) -> tuple[list[Said], str]:
        """The history, and the message to be answered."""
        spoken = [x for x in self.messages if x.role in ("user", "assistant")]
        while spoken and spoken[-1].role != "user":
            spoken.pop()
        if not spoken:
            raise InputError("There is no message of the user's.")
        if isinstance(spoken[-1].content, list) and not spoken[-1].words:
            raise InputError("handrail reads only text, and the last message has none.")
        history = list[Said]()
        for each in spoken[:-1]:
            if not text.strip_invisible(words := each.words).strip():
                continue
            if each.role == "user":
                # A client keeps a message that was refused for its length, and sends it for ever.
                parts = textwrap.wrap(words, MAX_MESSAGE_CHARACTERS, replace_whitespace=False)
                history += [Said(message=part) for part in parts]
                continue
            # A greeting that opens the talk follows no message, but may ask about danger too.
            last = history.pop() if history else Said(message="")
            history.append(last.but(reply=f"{last.reply}\n{words}".strip()[-_LONGEST_REPLY:]))
        return history, spoken[-1].words


class Recorded(Frozen):
    route: Route
    receipt: Receipt
    session: str
    """By which the operator can erase the conversation."""
    overloaded: bool

    @classmethod
    def of(cls, answer: Answer) -> Self:
        return cls(
            route=answer.turn.assessment.route,
            receipt=answer.receipt,
            session=answer.session,
            overloaded=answer.exchange.circumstances.overloaded,
        )


class Spoken(Frozen):
    role: Literal["assistant"] = "assistant"
    content: str


class Choice(Frozen):
    index: int = 0
    message: Spoken
    finish_reason: Literal["stop"] = "stop"


class Delta(Frozen):
    index: int = 0
    delta: Spoken | dict[str, str] = {}
    finish_reason: Literal["stop"] | None = None


class Usage(Frozen):
    """Of the last message and the reply, in the embedder's tokens."""

    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class _Generated(Frozen):
    id: str
    created: int
    model: str
    handrail: Recorded


class Completion(_Generated):
    object: Literal["chat.completion"] = "chat.completion"
    choices: tuple[Choice, ...]
    usage: Usage


class Chunk(_Generated):
    object: Literal["chat.completion.chunk"] = "chat.completion.chunk"
    choices: tuple[Delta, ...]
    usage: Usage | None = None


class Model(Frozen):
    id: str
    object: Literal["model"] = "model"
    created: int
    owned_by: str = "handrail"


class Models(Frozen):
    object: Literal["list"] = "list"
    data: tuple[Model, ...]
