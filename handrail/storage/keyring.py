"""API keys, and who holds them in which role. Only a hash of each key is kept."""

import re
import secrets
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, select

from handrail.audit.record import Kind, Record
from handrail.errors import InputError
from handrail.storage import chain
from handrail.storage.schema import holders
from handrail.storage.sealing import Key

OPERATOR = "operator"
"""Stands in the log for whoever runs commands on the host."""

_RESERVED = (OPERATOR, "owner", "restore", "retention")


class Role(StrEnum):
    CLIENT = "client"
    REVIEWER = "reviewer"
    OPERATOR = "operator"


@dataclass(frozen=True)
class Holder:
    name: str
    role: str


class Keyring:
    """A key's tag needs the storage key, so the database alone cannot admit or promote anyone."""

    def __init__(self, storage_key: Key) -> None:
        self._storage_key = storage_key

    def add(self, connection: Connection, name: str, role: Role) -> str:
        """The new key."""
        if not re.fullmatch(r"\w[\w .@-]{0,63}", name) or name.casefold() in _RESERVED:
            raise InputError(
                "A key's name has 1 to 64 letters, digits, spaces or any of . @ - _, "
                f"and is none of {', '.join(_RESERVED)}."
            )
        if any(each.name == name for each in self.holders(connection)):
            raise InputError(f"{name} has a key already. Remove it to make a new one.")
        key = secrets.token_urlsafe(32)
        row = {"name": name, "role": role.value, "key_hash": self._tag(key, role)}
        connection.execute(holders.insert(), row)
        _note(connection, Holder(name, role.value), admitted=True)
        return key

    def remove(self, connection: Connection, name: str) -> None:
        holder = next((each for each in self.holders(connection) if each.name == name), None)
        if holder is None:
            raise InputError("No key has this name. See `handrail keys list`.")
        connection.execute(holders.delete().where(holders.c.name == name))
        _note(connection, holder, admitted=False)

    def holders(self, connection: Connection) -> list[Holder]:
        found = select(holders.c.name, holders.c.role).order_by(holders.c.name)
        return [Holder(*row) for row in connection.execute(found)]

    def holder_of(self, connection: Connection, key: str) -> Holder | None:
        roles = {self._tag(key, role): role for role in Role}
        row = connection.execute(holders.select().where(holders.c.key_hash.in_(roles))).first()
        return Holder(row.name, roles[row.key_hash]) if row else None

    def _tag(self, key: str, role: Role) -> str:
        # Format 1 knew reviewers alone. No key holds a newline, so none can pose as another.
        key = key.replace("\n", " ")
        return self._storage_key.tag(key if role is Role.REVIEWER else f"{role}\n{key}")


def admission_in(record: Record) -> tuple[Holder, bool] | None:
    """Whose key a record is about, and whether it was made or removed."""
    if record.kind not in (Kind.REVIEWER, Kind.API_KEY):
        return None
    name, role = record.body.get("name"), record.body.get("role", Role.REVIEWER)
    return Holder(str(name), str(role)), bool(record.body.get("admitted"))


def _note(connection: Connection, holder: Holder, admitted: bool) -> None:
    body = {"name": holder.name, "admitted": admitted}
    if holder.role == Role.REVIEWER:
        chain.append(connection, Kind.REVIEWER, body)
    else:
        chain.append(connection, Kind.API_KEY, body | {"role": holder.role})
