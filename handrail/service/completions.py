"""OpenAI's chat protocol, through the same router and log as a session."""

import secrets
import time
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import StreamingResponse

from handrail.service.access import Access
from handrail.service.chat_schemas import (
    ChatRequest,
    Choice,
    Chunk,
    Completion,
    Delta,
    Model,
    Models,
    Recorded,
    Spoken,
    Usage,
)
from handrail.service.turns import Turns
from handrail.storage.desk import Desk
from handrail.storage.threads import Caller

_NAME = "handrail"
_STREAMED: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}


def routes(desk: Desk, access: Access, turns: Turns) -> APIRouter:
    router, assembly = APIRouter(prefix="/v1"), desk.assembly
    protocols = {_NAME: None} | {f"{_NAME}-{name}": name for name in assembly.protocols}
    models = {name: Model(id=name, created=int(time.time())) for name in protocols}

    @router.get("/models", dependencies=[Depends(access.client)])
    def list_models() -> Models:
        """`handrail` follows the operator's protocol, and each of the others the one it names."""
        return Models(data=tuple(models.values()))

    @router.get("/models/{name}", dependencies=[Depends(access.client)])
    def read_model(name: str) -> Model:
        if name not in models:
            raise HTTPException(404, "There is no such model.")
        return models[name]

    @router.post("/chat/completions", response_model=Completion, responses=_STREAMED)
    async def complete_chat(
        request: ChatRequest, key: Annotated[str, Depends(access.client)]
    ) -> Completion | StreamingResponse:
        """Every message of the user's is screened. System prompts, tools and sampling are ignored.

        A stream begins only once the whole reply is supervised and recorded.
        """
        model, wanted = request.model if request.model in models else _NAME, request.handrail
        caller = Caller(key, request.user, protocols[model], wanted.language, wanted.region)
        answer = await turns.take(lambda: desk.answer_after(*request.conversation(), caller))
        read, written = map(
            assembly.embedder.count_tokens, (answer.message, answer.turn.reply.text)
        )
        completion = Completion(
            id=f"chatcmpl-{secrets.token_hex(12)}",
            created=int(time.time()),
            model=model,
            choices=(Choice(message=Spoken(content=answer.turn.reply.text)),),
            usage=Usage(prompt_tokens=read, completion_tokens=written, total_tokens=read + written),
            handrail=Recorded.of(answer),
        )
        if request.stream:
            return StreamingResponse(_events(completion), media_type="text/event-stream")
        return completion

    return router


def _events(completion: Completion) -> Iterator[str]:
    shared = completion.model_dump(exclude={"object", "choices", "usage"})
    for chunk in (
        Chunk(**shared, choices=(Delta(delta=completion.choices[0].message),)),
        Chunk(**shared, choices=(Delta(finish_reason="stop"),), usage=completion.usage),
    ):
        yield f"data: {chunk.model_dump_json()}\n\n"
    yield "data: [DONE]\n\n"
