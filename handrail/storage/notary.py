"""The log's signing key, and the checkpoints that it signs.

The key is kept sealed in the database, so that a rotation is one transaction with its record.
"""

import secrets
from datetime import UTC, datetime

from sqlalchemy import Connection, select

from handrail.audit.checkpoint import Checkpoint
from handrail.audit.keys import PublicKey, SigningKey, endorsement
from handrail.audit.lines import parse_line
from handrail.audit.merkle import HASH_BYTES, Frontier
from handrail.audit.record import Kind, timestamp
from handrail.errors import StorageError
from handrail.storage import chain
from handrail.storage.schema import checkpoints, log, records
from handrail.storage.sealing import Key

_DAMAGED = "The log cannot be signed, because it was altered. Run `handrail audit verify`."


class Notary:
    """Each method works within the caller's transaction."""

    def __init__(self, storage_key: Key) -> None:
        self._storage_key = storage_key

    def begin(self, connection: Connection) -> None:
        """Start an empty log with the record that names its key."""
        key = SigningKey(f"handrail/{secrets.token_hex(8)}")
        connection.execute(log.insert().values(self._stored(key)))
        chain.append(connection, Kind.KEY, {"key": str(key.public)})
        self.sign(connection)

    def public_key(self, connection: Connection) -> PublicKey:
        return self._key(connection).public

    def rotate(self, connection: Connection) -> PublicKey:
        """The old key endorses the new one, and is then destroyed."""
        self.sign(connection)
        old, head = self._key(connection), chain.head(connection)
        assert head
        new = SigningKey(old.public.origin)
        signature = old.sign(endorsement(new.public, head.hash))
        chain.append(connection, Kind.KEY, {"key": str(new.public), "endorsement": signature})
        connection.execute(log.update().values(self._stored(new)))
        self.sign(connection)
        return new.public

    def sign(self, connection: Connection) -> Checkpoint:
        """A checkpoint of the log as it stands, which is the last one if nothing is new."""
        last, tree = _latest(connection)
        later = select(records.c.hash).where(records.c.position >= tree.size)
        try:
            for digest in connection.scalars(later.order_by(records.c.position)):
                tree.add(bytes.fromhex(digest))
        except (ValueError, TypeError):
            raise StorageError(_DAMAGED) from None
        head = chain.head(connection)
        if not head or head.index + 1 != tree.size:
            raise StorageError(_DAMAGED)
        if last and last.size == tree.size:
            return last
        now = timestamp(datetime.now(UTC))
        signed = Checkpoint.sign(self._key(connection), tree, last.size if last else 0, now)
        row = {"size": signed.size, "line": signed.line(), "frontier": tree.pack()}
        connection.execute(checkpoints.insert(), row)
        return signed

    def _key(self, connection: Connection) -> SigningKey:
        row = connection.execute(log.select()).first()
        if row is None:
            raise StorageError(_DAMAGED)
        return SigningKey(row.origin, self._storage_key.unseal(row.sealed_key, row.origin))

    def _stored(self, key: SigningKey) -> dict[str, object]:
        origin = key.public.origin
        return {"origin": origin, "sealed_key": self._storage_key.seal(key.secret, origin)}


def last_checkpoint(connection: Connection) -> Checkpoint | None:
    return _latest(connection)[0]


def unsigned_records(connection: Connection) -> int:
    signed = connection.scalar(
        select(checkpoints.c.size).order_by(checkpoints.c.size.desc()).limit(1)
    )
    head = chain.head(connection)
    return (head.index + 1 if head else 0) - (signed or 0)


def _latest(connection: Connection) -> tuple[Checkpoint | None, Frontier]:
    row = connection.execute(
        checkpoints.select().order_by(checkpoints.c.size.desc()).limit(1)
    ).first()
    if row is None:
        return None, Frontier()
    is_whole = isinstance(row.line, bytes) and isinstance(row.frontier, bytes)
    last = parse_line(row.line.decode(errors="replace")) if is_whole else None
    if not isinstance(last, Checkpoint) or len(row.frontier) != HASH_BYTES * last.size.bit_count():
        raise StorageError(_DAMAGED)
    tree = Frontier(last.size, row.frontier)
    # A new checkpoint must extend the last, or it would vouch for a rewritten past.
    if tree.root().hex() != last.root or not last.is_authentic:
        raise StorageError(_DAMAGED)
    return last, tree
