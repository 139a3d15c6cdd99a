"""Who may open the reviewer pages. Only a hash of each key is kept."""

import re
import secrets

from sqlalchemy import Connection, select

from handrail.audit.record import Kind
from handrail.errors import InputError
from handrail.storage import chain
from handrail.storage.schema import reviewers
from handrail.storage.sealing import token_hash

OPERATOR = "operator"
"""Stands in the log for whoever runs commands on the host."""


def add(connection: Connection, name: str) -> str:
    """The new reviewer's key."""
    if not re.fullmatch(r"\w[\w .@-]{0,63}", name) or name.casefold() == OPERATOR:
        raise InputError(
            "A reviewer's name has 1 to 64 letters, digits, spaces or any of . @ - _, "
            f"and is not '{OPERATOR}'."
        )
    if name in names(connection):
        raise InputError(f"There is a reviewer {name} already. Remove them first for a new key.")
    key = secrets.token_urlsafe(32)
    connection.execute(reviewers.insert().values(name=name, key_hash=token_hash(key)))
    chain.append(connection, Kind.REVIEWER, {"name": name, "admitted": True})
    return key


def remove(connection: Connection, name: str) -> None:
    if name not in names(connection):
        raise InputError("There is no such reviewer. See `handrail audit reviewer list`.")
    connection.execute(reviewers.delete().where(reviewers.c.name == name))
    chain.append(connection, Kind.REVIEWER, {"name": name, "admitted": False})


def names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(reviewers.c.name).order_by(reviewers.c.name)))


def holder_of(connection: Connection, key: str) -> str | None:
    found = select(reviewers.c.name).where(reviewers.c.key_hash == token_hash(key))
    name: str | None = connection.scalar(found)
    return name
