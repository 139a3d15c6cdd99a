"""`handrail audit reviewer`."""

import typer

from handrail.cli.terminal import open_store, tell

app = typer.Typer(help="Say who may open the reviewer pages.", no_args_is_help=True)


@app.command()
def add(name: str) -> None:
    """Print a key for a new reviewer. It cannot be shown again."""
    store = open_store()
    with store.database.writing() as connection:
        key = store.reviewers.add(connection, name)
    print(key)
    tell("This key opens every conversation at /review/. It cannot be shown again.")


@app.command()
def remove(name: str) -> None:
    """End a reviewer's access at once."""
    store = open_store()
    with store.database.writing() as connection:
        store.reviewers.remove(connection, name)
    print(f"Removed {name}.")


@app.command("list")
def list_names() -> None:
    """List the reviewers."""
    store = open_store()
    with store.database.reading() as connection:
        for name in store.reviewers.names(connection):
            print(name)
