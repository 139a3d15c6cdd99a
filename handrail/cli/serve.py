"""`handrail serve`."""

import ctypes
import platform
import socket
import threading
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.cli.terminal import ModelOption, RegionOption, locate, tell
from handrail.errors import SettingsError
from handrail.home import Home

if TYPE_CHECKING:
    from handrail.settings import Settings
    from handrail.storage.desk import Desk

_M_ARENA_MAX = -8


def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on.")] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on.")] = None,
    model: ModelOption = None,
    region: RegionOption = None,
) -> None:
    """Serve the chat page and the API."""
    home, settings = locate(host=host, port=port, model=model, region=region)
    _share_one_heap()
    from handrail.service import logs
    from handrail.service.server import Server

    with _bind(settings.host, settings.port) as listener:
        desk = open_desk(home, settings)
        if settings.needs_keys:
            tell("Callers need an API key: `handrail keys add NAME --role client`.")
        server = Server(desk)
        logs.write_as_json()
        listener.listen()
        name = f"[{settings.host}]" if ":" in settings.host else settings.host
        print(f"handrail is ready at http://{name}:{settings.port}/", flush=True)
        server.run([listener])


def open_desk(home: Home, settings: "Settings") -> "Desk":
    from handrail.storage.store import Store

    store = Store.open(home, settings)
    store.database.check()
    tell(f"Loading {settings.model}...")
    from handrail.assembly import assemble
    from handrail.storage.desk import Desk

    desk = Desk(store, assemble(home, settings))
    if settings.model_url and not desk.assembly.router.second_look:
        tell("The server's model takes no second look at risk until `handrail doctor` allows it.")
    threading.Thread(target=desk.assembly.warm_up, name="warm-up").start()
    return desk


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and what one frees another cannot use."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _bind(host: str, port: int) -> socket.socket:
    """Claims the port before the models load, but takes no connection until they have."""
    # With no protocol named, asyncio leaves Nagle's algorithm on, and each reply waits 40 ms.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise SettingsError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
        ) from None
    return listener
