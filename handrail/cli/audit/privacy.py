"""The commands that read or destroy a conversation. Both are on record."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from handrail.cli.audit.handing_over import session_or_receipt
from handrail.cli.terminal import JsonOption, harmless, open_store, tell
from handrail.errors import InputError


def show(
    subject: Annotated[str, typer.Argument(help="A session's id, or a record's index.")],
    as_json: JsonOption = False,
) -> None:
    """Print a record or a session's turns, with their text. The log records the look."""
    from handrail.storage import viewing
    from handrail.storage.keyring import OPERATOR

    store, wanted = open_store(), session_or_receipt(subject)
    if isinstance(wanted, str):
        found = viewing.show_session(store, wanted, by=OPERATOR)
    else:
        found = [viewing.show_record(store, wanted.index, by=OPERATOR)]
    for shown in found:
        record = shown.record
        if as_json:
            print(json.dumps({"record": record.model_dump(), "content": shown.content}))
            continue
        print(harmless(f"Record {record.index}: {record.kind}, {record.time}"))
        fields = {k: x for k, x in record.body.items() if k not in ("provenance", "commitment")}
        for name, value in [*fields.items(), *_details(shown.content)]:
            print(harmless(f"  {name:11} {value}".replace("\n", f"\n{'':14}")))
    if not all(shown.matches for shown in found):
        tell("FAILED. Stored text is not what its record committed to.")
        raise typer.Exit(1)


def erase(
    session: Annotated[str | None, typer.Argument(help="The session's id.")] = None,
    idle_days: Annotated[
        float | None, typer.Option(min=0, max=36_500, help="Every session idle for this long.")
    ] = None,
) -> None:
    """Destroy a session's key and text for good. The chain still verifies."""
    from handrail.storage.housekeeping import erase_idle
    from handrail.storage.keyring import OPERATOR

    store = open_store()
    if session and idle_days is None:
        with store.database.writing() as connection:
            receipt = store.conversations.erase(connection, session.strip().lower(), by=OPERATOR)
        print(f"Erased. Record {receipt.index} says so.")
    elif idle_days is not None and idle_days >= 0 and not session:
        print(f"Erased {erase_idle(store, idle_days, datetime.now(UTC))} sessions.")
    else:
        raise InputError("Give either a session's id or --idle-days.")
    if not store.database.scrub():
        tell("Another program is reading the database, so the key is not yet gone from its files.")
        tell("A running service finishes that once the read ends, and so does the next erasure.")


def _details(content: Any) -> list[tuple[str, str]]:
    if content is None:
        return []
    reply = content["turn"]["reply"]
    return [
        *(("history", f"{x['message']} / {x['reply']}") for x in content.get("history", ())),
        ("message", content["message"]),
        ("reasons", "; ".join(content["turn"]["assessment"]["reasons"])),
        *((x["kind"], f"{x['text']} ({x['origin']})") for x in reply["moves"]),
        *(("evidence", f"{x['source']}, {x['section']}") for x in reply["evidence"]),
        *(("rejected", f"{x['text']} ({x['reason']})") for x in reply["rejected"]),
    ]
