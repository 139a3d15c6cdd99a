"""`handrail backup` and `handrail restore`."""

from pathlib import Path
from typing import Annotated

import typer

from handrail.audit.verify import Trust, Verifier
from handrail.cli.audit.checking import failing, records_in
from handrail.cli.terminal import check_outside_home, locate, tell
from handrail.home import Home


def backup(file: Annotated[Path, typer.Argument(help="The ZIP file to write.")]) -> None:
    """Save the database, keys, index and settings. The service may be running."""
    from handrail.storage.backup import back_up

    check_outside_home(file)
    print(f"Saved {back_up(Home.locate(), file)} records to {file}.")
    tell("It holds the keys and every conversation, and later erasures do not reach it.")


def restore(
    file: Annotated[Path, typer.Argument(help="From `handrail backup`.")],
    later: Annotated[
        Path | None, typer.Option(help="A newer export, whose erasures are applied too.")
    ] = None,
) -> None:
    """Put a backup in place of the home's data, and erase again what was erased since."""
    from handrail.storage import backup

    with failing():
        newer = records_in(later, Verifier(Trust())) if later else ()
        done = backup.restore(Home.locate(), file, newer)
    print(f"Restored {done.records} records, and erased {done.erased_again} sessions again.")
    if not done.knew_later:
        tell("No newer copy of the log could be read, so what was erased since may be back.")
        tell("If you have a newer export, restore again with --later.")
    if done.key_was_rotated:
        tell("A signing key that was since retired is back. Run `handrail audit key --rotate`.")
    if locate()[1].database_url:
        tell("The restored settings name a PostgreSQL database, whose log may be newer.")
        tell("To use the restored one, name a new database and run `handrail database move`.")
    if done.set_aside:
        tell(f"What it replaced is in {done.set_aside}. Erasures do not reach it: delete it soon.")
