"""The ways in which a log can fail its check."""

from enum import Enum

from handrail.errors import HandrailError


class Fault(Enum):
    """The name is for programs, and the value for people."""

    MALFORMED = "is not a record or checkpoint of format version 1"
    ALTERED = "does not match its hash"
    MISPLACED = "is missing or out of order"
    UNLINKED = "does not follow from the record before it"
    NO_KEY = "does not name the log's key"
    UNENDORSED = "brings in a key that the one before it did not endorse"
    BAD_SIGNATURE = "is the first under a checkpoint that the log's key did not sign"
    CHECKPOINT_MISPLACED = "is the first under a checkpoint that is missing or out of place"
    REWRITTEN = "or one after it differs from what a checkpoint signed"
    TRUNCATED = "is missing, though a checkpoint that you kept covers it"
    FORKED = "or one after it differs from the log that your kept checkpoint signed"
    UNSIGNED = "and those after it are under no checkpoint, so they are not established"
    WRONG_KEY = "and those after it were not signed with the key that you gave"
    UNPROVED = "is not proved to be under the checkpoint"
    PARTIAL = "and others are left out: this is a disclosure, which needs --partial"
    OTHER_CHECKPOINT = "is proved under another checkpoint than the one that you kept"
    CONTENT_ALTERED = "does not match the turn stored for it"
    NOT_IN_EFFECT = "disagrees with the queue, the reviewers or the sessions stored beside it"
    CONTENT_MISSING = "has lost its turn, and no erasure is recorded"


class BrokenChainError(HandrailError):
    def __init__(self, index: int, fault: Fault) -> None:
        super().__init__(f"Record {index} {fault.value}.")
        self.index = index
        self.fault = fault
