"""What every request passes: checks on where it comes from, its rate and its size."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail.addresses import as_address, is_loopback
from handrail.service.access import Access
from handrail.service.problems import problem, unexpected
from handrail.settings import Settings

MAX_BODY_BYTES = 128 * 1024
"""Room for the longest message with every character escaped."""
MAX_HISTORY_BYTES = 1024 * 1024

_PROBES = ("/healthz", "/readyz")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    # With no-referrer a browser would send the page's own forms with the origin "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, access: Access) -> None:
        self._app, self._settings, self._access = app, settings, access
        self._names = {x.lower() for x in (settings.host, *settings.allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_privately(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        try:
            if scope["path"] not in _PROBES:
                self._check_source(Headers(scope=scope))
                self._access.count("address", (scope.get("client") or [""])[0])
            unread = [{"type": "http.request", "body": await _read_body(scope, receive)}]
            await self._app(scope, receive_again, send_privately)
        except HTTPException as error:
            refusal = problem(error.status_code, error.detail, error.headers)
            await refusal(scope, receive, send_privately)
        except Exception as error:  # noqa: BLE001
            await unexpected(error)(scope, receive, send_privately)

    def _check_source(self, headers: Headers) -> None:
        """Another site must not reach the service through a visitor's browser, whether by its
        own origin or by pointing its name at this machine. An address cannot be pointed."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = _name_in(f"//{host}")
        if not (name in self._names or is_loopback(name) or self._is_own_address(name)):
            raise HTTPException(400, "This host name is not in the `allowed_hosts` setting.")
        if origin is None or origin in self._settings.allowed_origins:
            return
        # A proxy may pass on its own name for the service, and not the browser's.
        is_proxied = _name_in(origin) in self._names and origin == f"https://{_name_in(origin)}"
        if origin.lower() not in (f"http://{host}", f"https://{host}") and not is_proxied:
            raise HTTPException(403, "This origin is not in the `allowed_origins` setting.")

    def _is_own_address(self, name: str) -> bool:
        return as_address(name) is not None and not is_loopback(self._settings.host)


def _name_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


async def _read_body(scope: Scope, receive: Receive) -> bytes:
    """It is refused as soon as it is known to be too long."""
    limit = MAX_HISTORY_BYTES if scope["path"] == "/v1/chat/completions" else MAX_BODY_BYTES
    too_long = HTTPException(413, f"The body may have at most {limit:,} bytes.")
    declared = Headers(scope=scope).get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise too_long
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > limit:
            raise too_long
        if not message.get("more_body"):
            return bytes(body)
