"""What every request passes: a limit on its size, and headers that keep the reply private."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail.service.problems import problem, unexpected

MAX_BODY_BYTES = 128 * 1024
"""Room for the longest message with every character escaped."""

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_privately(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        body = await _read_body(scope, receive)
        if body is None:
            refusal = problem(413, f"The body may have at most {MAX_BODY_BYTES:,} bytes.")
            await refusal(scope, receive, send_privately)
            return
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        try:
            await self._app(scope, receive_again, send_privately)
        except Exception as error:  # noqa: BLE001
            await unexpected(error)(scope, receive, send_privately)


async def _read_body(scope: Scope, receive: Receive) -> bytes | None:
    """None as soon as it is known to be too long."""
    declared = Headers(scope=scope).get("content-length", "")
    if declared.isdecimal() and int(declared) > MAX_BODY_BYTES:
        return None
    body = b""
    while len(body) <= MAX_BODY_BYTES:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    return body if len(body) <= MAX_BODY_BYTES else None
