"""The reviewer pages. They need no script, and every look at them is on record."""

import hmac
from typing import Annotated, Any
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import ChainableUndefined, Environment, PackageLoader

from handrail.audit.faults import BrokenChainError
from handrail.audit.record import Kind
from handrail.errors import InputError, UnknownSessionError
from handrail.storage import escalations, inspection, notary, viewing
from handrail.storage.keyring import Role
from handrail.storage.sealing import token_hash
from handrail.storage.store import Store

_COOKIE = "handrail_reviewer"
_PAGE_SIZE = 50
_QUEUE_SHOWN = 200
_Index = Annotated[int, Path(ge=0, le=2**53)]


async def _form(request: Request) -> dict[str, list[str]]:
    """Another site, or another port of this one, must not act with the reviewer's cookie."""
    form = parse_qs((await request.body()).decode(errors="replace"))
    is_ours = hmac.compare_digest(form.get("token", [""])[0].encode(), _token(request).encode())
    if _COOKIE in request.cookies and not request.url.path.endswith("/sign-in") and not is_ours:
        raise HTTPException(403, "This form must be sent from the reviewer pages.")
    return form


def _token(request: Request) -> str:
    return token_hash(f"form {request.cookies.get(_COOKIE)}")


_Form = Annotated[dict[str, list[str]], Depends(_form)]


class _Pages:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Turns stored by an earlier release may lack a field.
        self._templates = Environment(
            loader=PackageLoader("handrail.service"), autoescape=True, undefined=ChainableUndefined
        )

    def overview(
        self, request: Request, before: Annotated[int | None, Query(ge=0, le=2**53)] = None
    ) -> Response:
        name = self._reviewer(request)
        return self._overview(request, name, before) if name else self._sign_in(request)

    def sign_in(self, request: Request, form: _Form) -> Response:
        key = form.get("key", [""])[0].strip()
        if not self._holder_of(key):
            return self._sign_in(request, refused=True)
        response = _to_overview(request)
        secure = request.url.scheme == "https"
        response.set_cookie(
            _COOKIE, key, path=None, secure=secure, httponly=True, samesite="strict"
        )
        return response

    def sign_out(self, request: Request, _: _Form) -> Response:
        response = _to_overview(request)
        response.set_cookie(_COOKIE, "", max_age=0, path=None)
        return response

    def verify(self, request: Request, _: _Form) -> Response:
        if not (name := self._reviewer(request)):
            return self._sign_in(request)
        try:
            return self._overview(request, name, finding=inspection.verify(self._store))
        except BrokenChainError as error:
            self._store.note(Kind.ACCESS, {"by": name, "what": "overview"})
            return self._page(request, "problem", name, 409, problem=f"FAILED. {error}")

    def acknowledge(self, request: Request, index: _Index, _: _Form) -> Response:
        if not (name := self._reviewer(request)):
            return self._sign_in(request)
        try:
            with self._store.database.writing() as connection:
                escalations.acknowledge(connection, index, by=name)
        except InputError:
            return self._page(request, "problem", name, 409, problem="It is no longer waiting.")
        return _to_overview(request)

    def record(self, request: Request, index: _Index) -> Response:
        if not (name := self._reviewer(request)):
            return self._sign_in(request)
        try:
            shown = viewing.show_record(self._store, index, by=name)
        except InputError as error:
            return self._page(request, "problem", name, 404, problem=str(error))
        return self._page(request, "record", name, shown=shown)

    def session(self, request: Request, session_id: str) -> Response:
        if not (name := self._reviewer(request)):
            return self._sign_in(request)
        try:
            turns = viewing.show_session(self._store, session_id, by=name)
        except UnknownSessionError as error:
            return self._page(request, "problem", name, 404, problem=str(error))
        return self._page(request, "session", name, session=session_id, turns=turns)

    def _overview(
        self, request: Request, name: str, before: int | None = None, **more: Any
    ) -> Response:
        self._store.note(Kind.ACCESS, {"by": name, "what": "overview"})
        with self._store.database.reading() as connection:
            waiting = escalations.queue(connection)
            shown = {
                "checkpoint": notary.last_checkpoint(connection),
                "unsigned": notary.unsigned_records(connection),
                "waiting": len(waiting),
                "queue": waiting[:_QUEUE_SHOWN],
                "records": viewing.latest_records(connection, before, _PAGE_SIZE),
            }
        return self._page(request, "overview", name, 200, **shown, **more)

    def _reviewer(self, request: Request) -> str | None:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        key = bearer if scheme.lower() == "bearer" else request.cookies.get(_COOKIE, "")
        return self._holder_of(key)

    def _holder_of(self, key: str) -> str | None:
        with self._store.database.reading() as connection:
            holder = self._store.keyring.holder_of(connection, key)
        return holder.name if holder and holder.role == Role.REVIEWER else None

    def _sign_in(self, request: Request, refused: bool = False) -> Response:
        response = self._page(request, "sign-in", None, 401, refused=refused)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def _page(
        self, request: Request, page: str, reviewer: str | None, status: int = 200, **shown: Any
    ) -> Response:
        template = self._templates.get_template(f"review/{page}.html")
        shown |= {"reviewer": reviewer, "up": _up(request), "token": _token(request)}
        return HTMLResponse(template.render(shown), status)


def routes(store: Store) -> APIRouter:
    router, pages = APIRouter(prefix="/review", include_in_schema=False), _Pages(store)
    router.get("/")(pages.overview)
    router.post("/sign-in")(pages.sign_in)
    router.post("/sign-out")(pages.sign_out)
    router.post("/verify")(pages.verify)
    router.post("/escalations/{index}")(pages.acknowledge)
    router.get("/records/{index}")(pages.record)
    router.get("/sessions/{session_id}")(pages.session)
    return router


def _up(request: Request) -> str:
    """Links are relative, so that the pages work under a proxy's prefix."""
    return "../" if request.path_params else "./"


def _to_overview(request: Request) -> Response:
    return RedirectResponse(_up(request), 303)
