"""The log's signing key, and the checkpoints that it signs.

The key is kept sealed in the database, so that a rotation is one transaction with its record.
"""

import secrets
import struct
from datetime import UTC, datetime
from itertools import pairwise

from sqlalchemy import Connection, func, select

from handrail.audit.checkpoint import Checkpoint
from handrail.audit.keys import PublicKey, SigningKey, endorsement
from handrail.audit.lines import parse_line
from handrail.audit.merkle import Frontier
from handrail.audit.record import Kind, timestamp
from handrail.errors import StorageError
from handrail.storage import chain
from handrail.storage.schema import checkpoints, log, records
from handrail.storage.sealing import Key

_KEPT = struct.Struct(">32sQ")
_DAMAGED = "The log cannot be signed, because it was altered. Run `handrail audit verify`."


class Notary:
    """Each method works within the caller's transaction."""

    def __init__(self, storage_key: Key) -> None:
        self._storage_key = storage_key

    def begin(self, connection: Connection) -> None:
        """Start an empty log with the record that names its key."""
        key = SigningKey(f"handrail/{secrets.token_hex(8)}")
        connection.execute(log.insert().values(self._sealed(key, Frontier())))
        chain.append(connection, Kind.KEY, {"key": str(key.public)})
        self.sign(connection)

    def public_key(self, connection: Connection) -> PublicKey:
        return self._unsealed(connection)[0].public

    def signing_key(self, connection: Connection) -> SigningKey:
        """It signs evaluation runs too, whose messages cannot be taken for the log's."""
        return self._unsealed(connection)[0]

    def every_key(self, connection: Connection) -> list[PublicKey]:
        """The key in use, then each earlier one that endorsed its successor."""
        find = func.instr if connection.dialect.name == "sqlite" else func.pg_catalog.position
        marked = find(records.c.canonical, b'"kind":"key"') > 0
        found = select(records.c.canonical).where(marked).order_by(records.c.position.desc())
        named = [x for x in map(chain.parsed, connection.scalars(found)) if x.kind == Kind.KEY]
        keys = [self.public_key(connection)]
        for newer, older in pairwise(named):
            try:
                key = PublicKey.parse(older.body.get("key"))
            except ValueError:
                break
            if not key.signed(endorsement(keys[-1], newer.previous), newer.body.get("endorsement")):
                break
            keys.append(key)
        return keys

    def rotate(self, connection: Connection) -> PublicKey:
        """The old key endorses the new one, and is then destroyed."""
        self.sign(connection)
        (old, tree), head = self._unsealed(connection), chain.head(connection)
        assert head
        new = SigningKey(old.public.origin)
        signature = old.sign(endorsement(new.public, head.hash))
        chain.append(connection, Kind.KEY, {"key": str(new.public), "endorsement": signature})
        connection.execute(log.update().values(self._sealed(new, tree)))
        self.sign(connection)
        return new.public

    def sign(self, connection: Connection) -> Checkpoint:
        """A checkpoint of the log as it stands, which is the last one if nothing is new."""
        (key, tree), last = self._unsealed(connection), last_checkpoint(connection)
        after = tree.size
        later = select(records.c.hash).where(records.c.position >= after)
        try:
            for digest in connection.scalars(later.order_by(records.c.position)):
                tree.add(bytes.fromhex(digest))
        except (ValueError, TypeError):
            raise StorageError(_DAMAGED) from None
        head = chain.head(connection)
        if not head or head.index + 1 != tree.size or (last.size if last else 0) != after:
            raise StorageError(_DAMAGED)
        if last and after == tree.size:
            return last
        signed = Checkpoint.sign(key, tree, after, timestamp(datetime.now(UTC)))
        connection.execute(checkpoints.insert(), {"size": signed.size, "line": signed.line()})
        connection.execute(log.update().values(self._sealed(key, tree)))
        return signed

    def _sealed(self, key: SigningKey, tree: Frontier) -> dict[str, object]:
        """The tree is sealed with the key, so that it never vouches for a rewritten past."""
        origin, kept = key.public.origin, _KEPT.pack(key.secret, tree.size) + tree.pack()
        return {"origin": origin, "sealed_key": self._storage_key.seal(kept, origin)}

    def _unsealed(self, connection: Connection) -> tuple[SigningKey, Frontier]:
        row = connection.execute(log.select()).first()
        if row is None:
            raise StorageError(_DAMAGED)
        kept = self._storage_key.unseal(row.sealed_key, row.origin)
        secret, size = _KEPT.unpack_from(kept)
        return SigningKey(row.origin, secret), Frontier(size, kept[_KEPT.size :])


def last_checkpoint(connection: Connection) -> Checkpoint | None:
    """None too if it is damaged."""
    newest = select(checkpoints.c.line).order_by(checkpoints.c.size.desc()).limit(1)
    line = connection.scalar(newest)
    last = parse_line(line.decode(errors="replace")) if isinstance(line, bytes) else None
    return last if isinstance(last, Checkpoint) else None


def unsigned_records(connection: Connection) -> int:
    signed, head = connection.scalar(select(func.max(checkpoints.c.size))), chain.head(connection)
    return (head.index + 1 if head else 0) - (signed or 0)
