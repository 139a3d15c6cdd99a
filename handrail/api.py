"""handrail from Python. `__all__` is the whole public interface, which docs/python.md describes."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from pydantic import ValidationError

from handrail.assembly import assemble
from handrail.errors import (
    HandrailError,
    InputError,
    OverloadedError,
    UnknownSessionError,
    describe,
)
from handrail.files import expanded
from handrail.home import Home
from handrail.service.handoff import delivering
from handrail.service.schemas import Answered as Answer
from handrail.service.schemas import NewSession
from handrail.settings import load_settings
from handrail.storage.desk import Desk, UnrecordedError
from handrail.storage.housekeeping import housekeeping
from handrail.storage.store import Store

__all__ = [
    "Answer",
    "Handrail",
    "HandrailError",
    "InputError",
    "OverloadedError",
    "Session",
    "UnknownSessionError",
    "UnrecordedError",
]


class Session:
    """One person's conversation. Keep `id` and `token` to take it up again."""

    def __init__(self, desk: Callable[[], Desk], session_id: str, token: str) -> None:
        self.id, self.token = session_id, token
        self._desk = desk

    def say(self, text: str) -> Answer:
        """The reply, once it is supervised and recorded."""
        return Answer.of(self._desk().answer(self.id, self.token, text))

    def erase(self) -> None:
        self._desk().erase(self.id, self.token)


class Handrail:
    """The service in this process, on a home that `handrail setup` made. It is thread-safe."""

    def __init__(self, home: str | os.PathLike[str] | None = None, **settings: object) -> None:
        place = Home.locate() if home is None else Home(expanded(home))
        chosen = load_settings(place, **settings)
        with ExitStack() as running:
            store = Store.open(place, chosen)
            running.callback(store.database.close)
            desk = Desk(store, assemble(place, chosen))
            running.enter_context(housekeeping(store, chosen))
            running.enter_context(delivering(desk))
            self._running = running.pop_all()
        self._open: Desk | None = desk

    def open_session(
        self,
        *,
        language: str | None = None,
        region: str | None = None,
        protocol: str | None = None,
        continues: str | None = None,
    ) -> Session:
        """`continues` is the token of an earlier session, whose memory this one takes over."""
        try:
            wanted = NewSession(
                language=language, region=region, protocol=protocol, continues=continues
            )
        except ValidationError as error:
            raise InputError(f"{describe(error)}.") from None
        return Session(self._desk, *self._desk().open_session(**wanted.model_dump()))

    def session(self, session_id: str, token: str) -> Session:
        return Session(self._desk, session_id, token)

    def close(self) -> None:
        """Signs the log as it stands, and sends the escalations that are due."""
        self._open = None
        self._running.close()

    def _desk(self) -> Desk:
        if self._open is None:
            raise HandrailError("This Handrail has been closed.")
        return self._open

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
