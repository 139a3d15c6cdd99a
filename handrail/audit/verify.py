"""Checks a chain record by record, in constant memory."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from handrail.audit.record import GENESIS, Record, record_hash
from handrail.errors import HandrailError


class Fault(StrEnum):
    MALFORMED = "is not a canonical record"
    ALTERED = "does not match its hash"
    MISPLACED = "is missing or out of order"
    UNLINKED = "does not follow from the record before it"
    CONTENT_ALTERED = "does not match the turn stored for it"
    CONTENT_MISSING = "has lost its turn, and no erasure is recorded"


class BrokenChainError(HandrailError):
    def __init__(self, index: int, fault: Fault) -> None:
        super().__init__(f"Record {index} {fault}.")
        self.index = index
        self.fault = fault


def verified(entries: Iterable[tuple[bytes, str]]) -> Iterator[Record]:
    """Yield each record once it has passed. An entry is a record's bytes and its claimed hash."""
    previous = GENESIS
    for index, (canonical, claimed) in enumerate(entries):
        # 1. The bytes are the ones that were hashed.
        if record_hash(canonical) != claimed:
            raise BrokenChainError(index, Fault.ALTERED)
        # 2. They are a record, in the only form that it may take.
        record = _parse(canonical)
        if record is None:
            raise BrokenChainError(index, Fault.MALFORMED)
        # 3. It stands where it says it does.
        if record.index != index:
            raise BrokenChainError(index, Fault.MISPLACED)
        # 4. It names the record before it.
        if record.previous != previous:
            raise BrokenChainError(index, Fault.UNLINKED)
        previous = claimed
        yield record


def _parse(canonical: bytes) -> Record | None:
    try:
        record = Record.model_validate_json(canonical, strict=True)
        return record if record.canonical() == canonical else None
    except ValueError:
        return None
