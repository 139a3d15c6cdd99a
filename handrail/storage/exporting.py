"""What leaves the home for a reviewer: the whole log, or some records with their proofs."""

import json
from collections.abc import Iterator

from sqlalchemy import Connection

from handrail.audit.checkpoint import Checkpoint
from handrail.audit.lines import Disclosed, record_line
from handrail.audit.merkle import inclusion_paths
from handrail.audit.record import Kind, Receipt
from handrail.errors import InputError, StorageError, UnknownSessionError
from handrail.storage import chain
from handrail.storage.store import Store


def export(store: Store, with_text: bool = False) -> Iterator[bytes]:
    """Lines that end in a checkpoint. The export itself is the last thing on record."""
    with store.database.writing() as connection:
        chain.append(connection, Kind.EXPORT, {"what": "log", "text": with_text})
        size = store.notary.sign(connection).size
    with store.database.reading() as connection:
        signed = chain.checkpoint_lines(connection)
        due = next(signed, None)
        for index, canonical, digest in chain.rows(connection, size):
            yield _line(store, connection, canonical, digest, with_text)
            if due and due[0] == index + 1:
                yield due[1]
                due = next(signed, None)


def disclose(
    store: Store, subject: str | Receipt, with_text: bool = False, under: Checkpoint | None = None
) -> Iterator[bytes]:
    """A session's records or a receipt's one, and those that name the log's keys."""
    with store.database.reading() as connection:
        wanted, about = _find(connection, subject, under.size if under else None)
        if under and not _is_of_this_log(connection, under):
            raise InputError("That checkpoint is not one of this log's.")
    with store.database.writing() as connection:
        chain.append(connection, Kind.EXPORT, {"what": "proof", "text": with_text} | about)
        checkpoint = under or store.notary.sign(connection)
    with store.database.reading() as connection:
        # A key may have been rotated since the first look.
        wanted = _find(connection, subject, checkpoint.size)[0] if not under else wanted
        leaves = (bytes.fromhex(digest) for *_, digest in chain.rows(connection, checkpoint.size))
        try:
            paths = inclusion_paths(leaves, checkpoint.size, list(wanted))
        except (ValueError, TypeError, StopIteration):
            raise StorageError(chain.DAMAGED) from None
        yield checkpoint.line()
        for index, (canonical, digest) in wanted.items():
            yield _line(store, connection, canonical, digest, with_text, paths[index])


def _is_of_this_log(connection: Connection, checkpoint: Checkpoint) -> bool:
    return (checkpoint.size, checkpoint.line()) in chain.checkpoint_lines(connection)


def _find(
    connection: Connection, subject: str | Receipt, size: int | None
) -> tuple[dict[int, tuple[bytes, str]], dict[str, str | int]]:
    """The records to disclose, and how the log names what was disclosed."""
    is_receipt = isinstance(subject, Receipt)
    mark = b"" if is_receipt else f'"session":{json.dumps(subject)}'.encode()
    wanted: dict[int, tuple[bytes, str]] = {}
    found = False
    for index, canonical, digest in chain.rows(connection, size):
        if isinstance(subject, Receipt):
            is_subject = index == subject.index and subject.hash in ("", digest)
        else:
            is_subject = mark in canonical
        found = found or is_subject
        if is_subject or b'"kind":"key"' in canonical:
            wanted[index] = (canonical, digest)
    if not found:
        where = "under that checkpoint" if size else "in the log"
        raise InputError(f"There is no such {'record' if is_receipt else 'session'} {where}.")
    about: dict[str, str | int]
    about = {"about": subject.index} if isinstance(subject, Receipt) else {"session": subject}
    return wanted, about


def _line(
    store: Store,
    connection: Connection,
    canonical: bytes,
    digest: str,
    with_text: bool,
    proof: list[bytes] | None = None,
) -> bytes:
    try:
        disclosed = _text(store, connection, canonical) if with_text else None
        return record_line(canonical, digest, disclosed, proof)
    except (ValueError, TypeError, KeyError):
        raise StorageError(chain.DAMAGED) from None


def _text(store: Store, connection: Connection, canonical: bytes) -> Disclosed | None:
    record = json.loads(canonical)
    if record["kind"] != Kind.TURN:
        return None
    try:
        session = store.conversations.get(connection, record["body"]["session"])
    except UnknownSessionError:
        return None
    stored = store.conversations.turn_at(connection, session, record["index"])
    return Disclosed(salt=stored.salt.hex(), content=stored.canonical.decode()) if stored else None
