"""One link of the chain. docs/audit.md specifies the format."""

import hashlib
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Literal, Self

import rfc8785

from handrail.frozen import Frozen

GENESIS = "0" * 64
SALT_BYTES = 32


class Kind(StrEnum):
    START = "start"
    TURN = "turn"
    ESCALATION = "escalation"
    ACKNOWLEDGEMENT = "acknowledgement"
    ERASURE = "erasure"


class Receipt(Frozen):
    index: int
    hash: str


class Record(Frozen):
    """A body holds no person's words and no floating-point number."""

    version: Literal[1] = 1
    index: int
    previous: str
    time: str
    kind: str
    """A `Kind`. A verifier passes kinds that it does not know."""
    body: dict[str, Any]

    @classmethod
    def following(cls, head: Receipt | None, kind: Kind, body: dict[str, Any]) -> Self:
        return cls(
            index=head.index + 1 if head else 0,
            previous=head.hash if head else GENESIS,
            time=timestamp(datetime.now(UTC)),
            kind=kind.value,
            body=body,
        )

    def canonical(self) -> bytes:
        return rfc8785.dumps(self.model_dump())


def record_hash(canonical: bytes) -> str:
    """The leading zero byte makes this an RFC 9162 leaf hash as well as the chain's link."""
    return hashlib.sha256(b"\x00" + canonical).hexdigest()


def commitment(salt: bytes, content: bytes) -> str:
    """Binds a record to private content. Without the salt, not even "yes" can be guessed."""
    return hashlib.sha256(salt + content).hexdigest()


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
