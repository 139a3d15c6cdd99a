"""The HTTP server, which drains before it stops."""

import socket

import uvicorn

from handrail.service.app import create_app
from handrail.storage.desk import Desk

_DRAIN_SECONDS = 120


class Server(uvicorn.Server):
    def __init__(self, desk: Desk) -> None:
        # Its own access log would tie session ids to callers' addresses.
        config = uvicorn.Config(
            create_app(desk),
            log_config=None,
            access_log=False,
            server_header=False,
            # Clients reuse an idle connection for 5 to 60 s, and one closed as they send is reset.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        super().__init__(config)
        self._desk = desk

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._desk.dispatcher.drain()
        await super().shutdown(sockets)
