"""The routes of a conversation."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from handrail.service.access import CHALLENGE, Access
from handrail.service.schemas import (
    Answered,
    NewMessage,
    NewSession,
    OpenedSession,
    PastTurn,
    Transcript,
)
from handrail.service.turns import Turns
from handrail.storage.desk import Desk

_TOKEN = HTTPBearer(scheme_name="token", description="The session's token.", auto_error=False)


async def _token(given: Annotated[HTTPAuthorizationCredentials | None, Depends(_TOKEN)]) -> str:
    if given is None:
        detail = "Send the session's token as `Authorization: Bearer <token>`."
        raise HTTPException(401, detail, CHALLENGE)
    return given.credentials


Token = Annotated[str, Depends(_token)]


def routes(desk: Desk, access: Access, turns: Turns) -> APIRouter:
    router = APIRouter(prefix="/v1/sessions")

    @router.post("", status_code=201, dependencies=[Depends(access.client)])
    def open_session(wanted: NewSession | None = None) -> OpenedSession:
        """The token opens this session alone, and cannot be had again."""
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
        """The reply comes once it is supervised and recorded. A repeated key gets it again."""
        turn = (session_id, token, message.text, idempotency_key, message.region)
        return Answered.of(await turns.take(partial(desk.answer, *turn)))

    @router.get("/{session_id}")
    def read_session(session_id: str, token: Token) -> Transcript:
        """The conversation so far."""
        state, answers = desk.transcript(session_id, token)
        past = tuple(PastTurn(text=each.message, answer=Answered.of(each)) for each in answers)
        return Transcript(language=state.language, region=state.region, turns=past)

    @router.delete("/{session_id}", status_code=204)
    def erase_session(session_id: str, token: Token) -> None:
        """Destroys its text. An operator's API key can stand for the token."""
        desk.erase(session_id, token)

    return router
