"""Logs and counts each request by its route's pattern, which holds no session id."""

import logging
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail.service.metrics import Metrics

_log = logging.getLogger(__name__)

_POLLED = ("/healthz", "/readyz", "/metrics")


class Tally:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def send_and_note(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._note(scope, message["status"], time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, send_and_note)

    def _note(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        path = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(method, path, status).inc()
        if path not in _POLLED or status >= 400:
            fields = {"method": method, "path": path, "status": status}
            _log.info("request", extra={"fields": fields | {"seconds": round(seconds, 3)}})
