"""`handrail database`."""

import typer

from handrail.cli.audit.checking import failing
from handrail.cli.terminal import locate, tell
from handrail.errors import SettingsError

app = typer.Typer(help="Keep the log in PostgreSQL.", no_args_is_help=True)


@app.command()
def move() -> None:
    """Move the home's SQLite database to the empty one that `database_url` names."""
    home, settings = locate()
    from handrail.storage import moving
    from handrail.storage.store import server_of

    if not (server := server_of(home, settings)):
        raise SettingsError("Set `database_url` to the PostgreSQL database first.")
    with failing():
        size, aside = moving.move(home, server)
    print(f"Moved {size} records to {server.name}, where they verify.")
    tell(f"The old database is now {aside}. Erasures do not reach it: delete it soon.")
