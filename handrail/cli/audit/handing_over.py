"""The commands that make what the operator gives to a reviewer."""

import re
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from handrail.audit.lines import read_checkpoints
from handrail.audit.record import Receipt
from handrail.cli.terminal import check_outside_home, open_store, tell
from handrail.errors import InputError
from handrail.files import replacing

_WithText = Annotated[bool, typer.Option("--with-text", help="Include what was said.")]


def export(
    file: Annotated[Path, typer.Argument(help="Where to write it, or - for standard output.")],
    with_text: _WithText = False,
) -> None:
    """Write the whole log as JSON Lines, signed to its end. It holds no text unless asked."""
    from handrail.storage import exporting

    tell(f"Exported {_write(file, exporting.export(open_store(), with_text))} lines.")


def checkpoint(
    note: Annotated[bool, typer.Option("--note", help="As a C2SP signed note.")] = False,
) -> None:
    """Print a signed checkpoint of the log as it stands, for someone else to keep."""
    signed = open_store().checkpoint()
    sys.stdout.write(signed.note() if note else f"{signed.line().decode()}\n")


def key(
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Replace the signing key first.")
    ] = False,
) -> None:
    """Print the public key."""
    store = open_store()
    with store.database.writing() if rotate else store.database.reading() as connection:
        public = (store.notary.rotate if rotate else store.notary.public_key)(connection)
    if rotate:
        store.database.scrub()
    print(public)


def prove(
    subject: Annotated[str, typer.Argument(help="A session's id, or a receipt as INDEX[:HASH].")],
    out: Annotated[Path, typer.Option(help="Where to write it.")] = Path("-"),
    with_text: _WithText = False,
    checkpoint: Annotated[Path | None, typer.Option(help="Prove it under this one.")] = None,
) -> None:
    """Disclose one turn or one session with inclusion proofs, and nothing of anyone else's."""
    from handrail.storage import exporting

    under = read_checkpoints(checkpoint)[-1] if checkpoint else None
    _write(out, exporting.disclose(open_store(), session_or_receipt(subject), with_text, under))
    tell("Check it with `handrail audit verify --partial FILE --key KEY`.")


def session_or_receipt(written: str) -> str | Receipt:
    written = written.strip().lower()
    if re.fullmatch("[0-9a-f]{32}", written):
        return written
    if found := re.fullmatch("([0-9]{1,15})(?::([0-9a-f]{64}))?", written):
        return Receipt(index=int(found[1]), hash=found[2] or "")
    raise InputError("Give a session's id (32 hex digits), or a record's INDEX or INDEX:HASH.")


def _write(path: Path, lines: Iterable[bytes]) -> int:
    to_output = str(path) == "-"
    if not to_output:
        check_outside_home(path)
    count = 0
    with nullcontext(sys.stdout.buffer) if to_output else replacing(path) as file:
        for line in lines:
            file.write(line + b"\n")
            count += 1
    return count
