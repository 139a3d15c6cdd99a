"""The commands by which a reviewer checks a log."""

import json
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from handrail.audit.faults import BrokenChainError
from handrail.audit.lines import read_checkpoints, read_items, read_key
from handrail.audit.record import Record
from handrail.audit.verify import Trust, Verifier
from handrail.cli.terminal import JsonOption, ModelOption, locate, progress_bars
from handrail.errors import InputError
from handrail.files import write_atomically
from handrail.home import Home

_Log = Annotated[Path | None, typer.Argument(help="An export. Without it, the home's own log.")]
_Key = Annotated[Path | None, typer.Option(help="The log's public key, from a source you trust.")]
_Kept = Annotated[list[Path] | None, typer.Option(help="A checkpoint that you kept. Repeatable.")]
_Day = Annotated[
    datetime | None, typer.Option(formats=["%Y-%m-%d"], help="A day in UTC, included.")
]


def verify(
    file: _Log = None,
    checkpoint: _Kept = None,
    key: _Key = None,
    partial: Annotated[bool, typer.Option("--partial", help="FILE is from `audit prove`.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Check a log, and name the first bad record and what could not be established."""
    if partial and not file:
        raise InputError("--partial needs the file that `handrail audit prove` wrote.")
    trust = _trust(key, checkpoint)
    with failing(as_json):
        if file:
            verifier = Verifier(trust)
            deque(records_in(file, verifier, partial), maxlen=0)
            finding = verifier.finding()
        else:
            from handrail.storage import inspection
            from handrail.storage.store import Store

            finding = inspection.verify(Store.open(Home.locate()), trust)
    if as_json:
        print(json.dumps({"version": 1, "ok": True} | finding.model_dump()))
        return
    print(f"OK. {finding.records} records, {finding.signed} of them under a signed checkpoint.")
    print(f"Turns: {finding.turns}, of which {finding.disclosed} have their text here.")
    print(f"Key:   {finding.key}")
    for receipt in (finding.proved or ["nothing but the log's keys"]) if partial else ():
        print(f"Proved: {receipt}")
    for doubt in finding.not_established:
        print(f"Not established: {doubt}.")


def report(
    file: _Log = None,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("audit-report"),
    since: _Day = None,
    until: _Day = None,
    checkpoint: _Kept = None,
    key: _Key = None,
) -> None:
    """Count a period's crisis referrals and AI disclosures, and list the versions in use."""
    from handrail.audit.report import Report

    if since and until and since > until:
        raise InputError("--since must not be later than --until.")
    verifier = Verifier(_trust(key, checkpoint))
    counted = Report(since.date() if since else None, until.date() if until else None)
    with failing():
        counted.count(records_in(file, verifier) if file else _own_records(verifier))
    write_atomically(out / "report.html", counted.html(verifier.finding()))
    write_atomically(out / "counts.csv", counted.counts_csv())
    write_atomically(out / "versions.csv", counted.versions_csv())
    print(f"Wrote report.html, counts.csv and versions.csv to {out}.")


def replay(model: ModelOption = None) -> None:
    """Recompute the recorded turns, and fail if one comes out differently."""
    home, settings = locate(model=model)
    from handrail.assembly import assemble
    from handrail.storage import replay
    from handrail.storage.store import Store

    store = Store.open(home)
    with failing(), progress_bars() as progress:
        result = replay.replay(store, assemble(home, settings), progress)
    skipped = result.not_replayed.total()
    print(f"{result.agreeing} agree, {len(result.differing)} differ, {skipped} not replayed.")
    for reason, count in result.not_replayed.most_common():
        print(f"Not replayed: {count}, {reason}.")
    for index in result.differing:
        print(f"Record {index} differs.")
    raise typer.Exit(1 if result.differing else 0)


@contextmanager
def failing(as_json: bool = False) -> Iterator[None]:
    """A broken log is a result, and exits with 1."""
    try:
        yield
    except BrokenChainError as error:
        fault = {"index": error.index, "fault": error.fault.name.lower(), "detail": str(error)}
        print(json.dumps({"version": 1, "ok": False} | fault) if as_json else f"FAILED. {error}")
        raise typer.Exit(1) from None


def records_in(file: Path, verifier: Verifier, partial: bool = False) -> Iterator[Record]:
    with file.open("rb") as stream:
        yield from (verifier.partial if partial else verifier.whole)(read_items(stream))


def _own_records(verifier: Verifier) -> Iterator[Record]:
    from handrail.storage import inspection
    from handrail.storage.store import Store

    store = Store.open(Home.locate())
    with store.database.reading() as connection:
        yield from (record for record, _ in inspection.checked(store, connection, verifier))


def _trust(key: Path | None, kept: list[Path] | None) -> Trust:
    checkpoints = (each for path in kept or () for each in read_checkpoints(path))
    return Trust(read_key(key) if key else None, tuple(checkpoints))
