"""`handrail audit`."""

from typing import Annotated

import typer

from handrail.cli.terminal import ModelOption, locate, progress_bars
from handrail.home import Home

app = typer.Typer(help="Check the audit log.", no_args_is_help=True)


@app.command()
def verify() -> None:
    """Check the chain, and each stored turn against its record."""
    from handrail.audit.verify import BrokenChainError
    from handrail.storage import inspection
    from handrail.storage.store import Store

    try:
        found = inspection.verify(Store.open(Home.locate()))
    except BrokenChainError as error:
        print(f"FAILED. {error}")
        raise typer.Exit(1) from None
    if found.head is None:
        print("OK. The log is empty.")
        return
    print(f"OK. {found.head.index + 1} records, {found.turns} turns, {found.erased_turns} erased.")
    print(f"Head: {found.head.index} {found.head.hash}")
    print("Not established: that the log was never rolled back or rewritten as a whole.")


@app.command()
def replay(model: ModelOption = None) -> None:
    """Recompute the recorded turns, and fail if one comes out differently."""
    home, settings = locate(model=model)
    from handrail.assembly import assemble
    from handrail.audit.verify import BrokenChainError
    from handrail.storage import replay
    from handrail.storage.store import Store

    store = Store.open(home)
    try:
        with progress_bars() as progress:
            result = replay.replay(store, assemble(home, settings), progress)
    except BrokenChainError as error:
        print(f"FAILED. {error}")
        raise typer.Exit(1) from None
    skipped = result.not_replayed.total()
    print(f"{result.agreeing} agree, {len(result.differing)} differ, {skipped} not replayed.")
    for reason, count in result.not_replayed.most_common():
        print(f"Not replayed: {count}, {reason}.")
    for index in result.differing:
        print(f"Record {index} differs.")
    raise typer.Exit(1 if result.differing else 0)


@app.command()
def erase(session: Annotated[str, typer.Argument(help="The session's id.")]) -> None:
    """Destroy a session's key and text for good. The chain still verifies."""
    from handrail.storage.store import Store

    store = Store.open(Home.locate())
    with store.database.writing() as connection:
        found = store.conversations.get(connection, session)
        receipt = store.conversations.erase(connection, found, by="operator")
    store.database.scrub()
    print(f"Erased {found.turns} turns. Record {receipt.index} says so.")
