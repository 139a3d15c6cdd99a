"""Callers that keep no session, and send the whole conversation with each message.

Each turn is stored with a tag of the conversation up to it. So a history that handrail held is
recognised and goes on from its state, and only the rest has to be screened. Tags are stored, so how
they are made is part of the database's format.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from sqlalchemy import Connection

from handrail.dialogue.state import State
from handrail.dialogue.turn import Said
from handrail.storage.conversations import Conversations, Session
from handrail.storage.exchange import Exchange

MAX_UNKNOWN, MAX_UNKNOWN_CHARACTERS = 100, 50_000


class Caller(NamedTuple):
    """Who sent a history and what they asked for, as they gave it."""

    key: str
    user: str | None = None
    protocol: str | None = None
    language: str | None = None
    region: str | None = None


@dataclass(frozen=True)
class Recognised:
    known: int = 0
    """How many exchanges, from the first, handrail held."""
    state: State | None = None
    session: Session | None = None
    """None where the caller went back, as to have a reply written again."""


class Thread:
    def __init__(
        self, conversations: Conversations, caller: Caller, history: Sequence[Said]
    ) -> None:
        self._conversations, self._history = conversations, history
        self._tags = list(accumulate(history, self._extended, initial=json.dumps(caller)))

    def tag_after(self, said: Said) -> str:
        return self._extended(self._tags[-1], said)

    def recognise(self, connection: Connection) -> Recognised:
        latest = self._tags[1:][-MAX_UNKNOWN - 1 :]
        found = Recognised()
        if newest := self._conversations.newest_of(connection, latest):
            tag, session, stored, is_last = newest
            state = Exchange.model_validate_json(stored.canonical).turn.state
            found = Recognised(self._tags.index(tag), state, session if is_last else None)
        return found

    def _extended(self, tag: str, said: Said) -> str:
        # Clients trim and rewrap what they were sent.
        words = ["".join(each.split()) for each in (said.message, said.reply)]
        return self._conversations.tag(json.dumps([tag, *words]))


def screenable(unknown: Sequence[Said]) -> Sequence[Said]:
    """As many of the last exchanges as the limits allow."""
    sizes = accumulate(len(each.message) for each in reversed(unknown[-MAX_UNKNOWN:]))
    return unknown[len(unknown) - sum(size <= MAX_UNKNOWN_CHARACTERS for size in sizes) :]
