"""Who may open the reviewer pages. Only a hash of each key is kept."""

import re
import secrets

from sqlalchemy import Connection, select

from handrail.audit.record import Kind
from handrail.errors import InputError
from handrail.storage import chain
from handrail.storage.schema import reviewers
from handrail.storage.sealing import Key

OPERATOR = "operator"
"""Stands in the log for whoever runs commands on the host."""


class Reviewers:
    """A key's tag needs the storage key, so the database alone cannot admit anyone."""

    def __init__(self, storage_key: Key) -> None:
        self._tag = storage_key.tag

    def add(self, connection: Connection, name: str) -> str:
        """The new reviewer's key."""
        if not re.fullmatch(r"\w[\w .@-]{0,63}", name) or name.casefold() == OPERATOR:
            raise InputError(
                "A reviewer's name has 1 to 64 letters, digits, spaces or any of . @ - _, "
                f"and is not '{OPERATOR}'."
            )
        if name in self.names(connection):
            raise InputError(f"There is a reviewer {name} already. Remove them for a new key.")
        key = secrets.token_urlsafe(32)
        connection.execute(reviewers.insert().values(name=name, key_hash=self._tag(key)))
        chain.append(connection, Kind.REVIEWER, {"name": name, "admitted": True})
        return key

    def remove(self, connection: Connection, name: str) -> None:
        if name not in self.names(connection):
            raise InputError("There is no such reviewer. See `handrail audit reviewer list`.")
        connection.execute(reviewers.delete().where(reviewers.c.name == name))
        chain.append(connection, Kind.REVIEWER, {"name": name, "admitted": False})

    def names(self, connection: Connection) -> list[str]:
        return list(connection.scalars(select(reviewers.c.name).order_by(reviewers.c.name)))

    def holder_of(self, connection: Connection, key: str) -> str | None:
        found = select(reviewers.c.name).where(reviewers.c.key_hash == self._tag(key))
        name: str | None = connection.scalar(found)
        return name
