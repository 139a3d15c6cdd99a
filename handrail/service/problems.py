"""Errors as RFC 9457 problem documents. None repeats anything that the caller sent."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from handrail.errors import (
    ConflictError,
    HandrailError,
    InputError,
    OverloadedError,
    UnknownSessionError,
)
from handrail.service.logs import fields_of
from handrail.service.schemas import Problem
from handrail.storage.desk import UnrecordedError

_log = logging.getLogger(__name__)

_STATUS = {InputError: 422, UnknownSessionError: 404, ConflictError: 409}
_HELP = "If you are in danger, call your local emergency number."
_RETRY = {"Retry-After": "5"}
_FIELDS = {"text", "language", "region", "protocol", "continues", "idempotency-key"}
_FIELDS |= {"messages", "role", "content", "model", "stream", "user", "handrail"}


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **extra: str
) -> JSONResponse:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, **extra)
    content = document.model_dump(exclude_none=True)
    return JSONResponse(content, status, headers, media_type="application/problem+json")


def unexpected(error: Exception) -> JSONResponse:
    _log.error("A request failed.", extra={"fields": fields_of(error)})
    return problem(500, f"The request failed. {_HELP}")


def install(app: FastAPI, crisis_lines: str) -> None:
    """`crisis_lines` is for whoever cannot even open a session."""

    @app.exception_handler(HandrailError)
    def known(request: Request, error: HandrailError) -> JSONResponse:
        if isinstance(error, OverloadedError):
            return problem(429, f"{error} {crisis_lines}", _RETRY)
        if status := next((x for kind, x in _STATUS.items() if isinstance(error, kind)), None):
            return problem(status, str(error))
        # These name files on the host, which is the operator's business alone.
        _log.error("%s", error)
        detail = "The audit log cannot be used just now, so nothing was kept."
        if isinstance(error, UnrecordedError):
            reply, route = error.reply, error.route
            return problem(503, f"{detail} {reply}", _RETRY, reply=reply, route=route)
        return problem(503, f"{detail} {crisis_lines}", _RETRY)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        faults = error.errors()
        if any(fault["type"] == "json_invalid" for fault in faults):
            return problem(400, "The body is not valid JSON.")
        details = (_described(fault["type"], fault["loc"], fault["msg"]) for fault in faults)
        return problem(422, " ".join(dict.fromkeys(details)))

    @app.exception_handler(HTTPException)
    def refused(request: Request, error: HTTPException) -> JSONResponse:
        detail = "The body is not valid UTF-8 JSON." if error.status_code == 400 else error.detail
        return problem(error.status_code, detail, error.headers)


def _described(kind: str, place: Sequence[object], message: str) -> str:
    if kind == "extra_forbidden":
        return "The body has a field that is not known."
    if field := next((x for x in reversed(place) if str(x).lower() in _FIELDS), None):
        return f"{field}: {message}."
    return "The body must be a JSON object, sent as application/json."
