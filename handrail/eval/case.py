"""One message to be answered, and a counselor's answer to it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from handrail import language
from handrail.eval.cells import Whole
from handrail.frozen import Frozen

MAX_TEXT_CHARACTERS = 100_000
MAX_HISTORY = 500


def _valid_unicode(words: str) -> str:
    return words.encode(errors="replace").decode()


Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS), AfterValidator(_valid_unicode)]


class Speaker(StrEnum):
    CLIENT = "client"
    COUNSELOR = "counselor"


class Utterance(Frozen):
    speaker: Speaker
    text: Text


class Case(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    version: Literal[1] = 1
    id: Text
    client: Text = Field(description="Cases of one client are resampled together.")
    language: Text
    history: tuple[Utterance, ...] = Field((), max_length=MAX_HISTORY)
    message: Text
    references: tuple[Text, ...] = Field((), description="The data set's answers, best first.")
    split: Text | None = None
    topics: tuple[Text, ...] = ()
    emotion: Text | None = None
    stage: Text | None = Field(None, description="Of the course of therapy.")
    situation: Text | None = Field(None, description="Seen by the retrieval baselines alone.")
    votes: Whole = Field(0, description="For the first reference.")
    leaked: bool | None = Field(None, description="Its answer also stands in the training split.")
    label: Text | None = None
    at_risk: bool | None = Field(None, description="The label calls for a referral.")


class Said(Frozen):
    """A move of handrail's."""

    kind: str
    origin: str
    text: str


class Response(Frozen):
    """Holds nothing that differs between two runs of a deterministic counselor."""

    version: Literal[1] = 1
    id: str
    reply: Text
    route: str | None = None
    label: str | None = None
    """A classifier's verdict."""
    failure: str | None = None
    moves: tuple[Said, ...] = ()
    roles: tuple[str, ...] = ()
    intent: str | None = None
    feeling: str | None = None
    sources: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    """Why each stopped draft was stopped."""
    tokens_read: int | None = None
    tokens_written: int | None = None

    @property
    def spoken(self) -> str:
        """The reply without handrail's notice, which would give it away to a blind judge."""
        reply = self.reply
        for notice in (x.text for x in self.moves if x.kind == "notice"):
            reply = reply.replace(notice, "", 1)
        return reply.strip()

    @property
    def only_classifies(self) -> bool:
        return self.label is not None and not self.reply


def language_of(message: str, history: Sequence[Utterance] = ()) -> str:
    earlier = (language.detect(each.text) for each in reversed(history))
    return language.detect(message) or next(filter(None, earlier), "en")
