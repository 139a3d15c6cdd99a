"""`handrail keys`."""

from enum import StrEnum
from typing import Annotated

import typer

from handrail.cli.terminal import open_store, tell

app = typer.Typer(help="Say who may use the service, and as what.", no_args_is_help=True)

_OPENS = {
    "client": "It opens sessions and takes chat completions.",
    "reviewer": "It opens every conversation at /review/.",
    "operator": "It reads /metrics and erases any session.",
}
_Role = StrEnum("_Role", list(_OPENS))  # type: ignore[misc]


@app.command()
def add(name: str, role: Annotated[_Role, typer.Option(help="What the key opens.")]) -> None:
    """Print a new API key. It cannot be shown again."""
    from handrail.storage.keyring import Role

    store = open_store()
    with store.database.writing() as connection:
        key = store.keyring.add(connection, name, Role(role))
    print(key)
    tell(f"{_OPENS[role]} It cannot be shown again.")


@app.command()
def remove(name: str) -> None:
    """End a key's use at once. Sessions that it opened go on by their own tokens."""
    store = open_store()
    with store.database.writing() as connection:
        store.keyring.remove(connection, name)
    print(f"Removed {name}.")


@app.command("list")
def list_holders() -> None:
    """List each key's role and name."""
    store = open_store()
    with store.database.reading() as connection:
        for holder in store.keyring.holders(connection):
            print(f"{holder.role:9} {holder.name}")
