"""The routes of a conversation."""

from typing import Annotated

import anyio
from fastapi import APIRouter, Depends, Header, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from handrail.service.schemas import (
    Answered,
    NewMessage,
    NewSession,
    OpenedSession,
    PastTurn,
    Transcript,
)
from handrail.storage.desk import Desk

# Turns that wait for the model each hold a thread. With a pool of their own, and a large one,
# they cannot hold up the page, the health checks or a person in crisis.
_TURNS_AT_ONCE = 256


async def _token(
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> str:
    if given is None:
        detail = "Send the session's token as `Authorization: Bearer <token>`."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    return given.credentials


Token = Annotated[str, Depends(_token)]


def routes(desk: Desk) -> APIRouter:
    router = APIRouter(prefix="/v1/sessions")
    turns = anyio.CapacityLimiter(_TURNS_AT_ONCE)

    @router.post("", status_code=201)
    def open_session(wanted: NewSession | None = None) -> OpenedSession:
        wanted = wanted or NewSession()
        session_id, token = desk.open_session(
            wanted.language, wanted.region, wanted.protocol, wanted.continues
        )
        return OpenedSession(id=session_id, token=token)

    @router.post("/{session_id}/messages")
    async def send_message(
        session_id: str,
        message: NewMessage,
        token: Token,
        idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
    ) -> Answered:
        turn = (session_id, token, message.text, idempotency_key, message.region)
        return Answered.of(await anyio.to_thread.run_sync(desk.answer, *turn, limiter=turns))

    @router.get("/{session_id}")
    def read_session(session_id: str, token: Token) -> Transcript:
        state, answers = desk.transcript(session_id, token)
        past = tuple(PastTurn(text=each.message, answer=Answered.of(each)) for each in answers)
        return Transcript(language=state.language, region=state.region, turns=past)

    @router.delete("/{session_id}", status_code=204)
    def erase_session(session_id: str, token: Token) -> None:
        desk.erase(session_id, token)

    return router
