"""One link of the chain. docs/audit-format.md specifies the format."""

import hashlib
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, Self

import rfc8785
from pydantic import Field

from handrail.frozen import Frozen

GENESIS = "0" * 64
SALT_BYTES = 32

Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Time = Annotated[str, Field(pattern=r"^[0-9]{4}(-[0-9]{2}){2}T([0-9]{2}:){2}[0-9]{2}\.[0-9]{3}Z$")]


class Kind(StrEnum):
    KEY = "key"
    START = "start"
    CHANGE = "change"
    TURN = "turn"
    ESCALATION = "escalation"
    ACKNOWLEDGEMENT = "acknowledgement"
    ERASURE = "erasure"
    REVIEWER = "reviewer"
    API_KEY = "api_key"
    ACCESS = "access"
    EXPORT = "export"
    RESTORE = "restore"


class Receipt(Frozen):
    index: int
    hash: str


class Record(Frozen):
    """A body holds no person's words and no floating-point number."""

    version: Annotated[int, Field(ge=1, le=1)]
    index: int
    previous: str
    time: Time
    kind: str
    """A `Kind`. A verifier passes kinds that it does not know."""
    body: dict[str, Any]

    @classmethod
    def following(cls, head: Receipt | None, kind: Kind, body: dict[str, Any]) -> Self:
        return cls(
            version=1,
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
