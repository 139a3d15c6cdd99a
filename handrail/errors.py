"""Every error that handrail raises on purpose. Each names its cause and what to do about it."""

from pydantic import ValidationError


class HandrailError(Exception):
    """Its message never holds a person's words, so it is safe to print and to log."""


class SettingsError(HandrailError):
    """A setting is unknown or out of range."""


class InputError(HandrailError):
    """A file or a message cannot be used as it is."""


class NotReadyError(HandrailError):
    """A model, index, key or database is missing or damaged."""


class ModelError(HandrailError):
    """The language model could not do what was asked."""


class BusyError(ModelError):
    """A model's server failed in a way that may pass."""


class RejectedError(BusyError):
    """A model's server will not take this request, as when it is too long."""


class OverloadedError(HandrailError):
    """There is no room for a turn just now. Nothing was kept, and it can be sent again."""


class StorageError(HandrailError):
    """The database could not be read or written."""


class UnknownSessionError(HandrailError):
    """No session has this id and token."""


class ConflictError(HandrailError):
    """A request contradicts an earlier one."""


def describe(error: ValidationError) -> str:
    """Say which fields are wrong and why, without the rejected values."""
    faults = []
    for fault in error.errors(include_input=False, include_url=False):
        field = ".".join(map(str, fault["loc"]))
        reason = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
        reason = reason.removeprefix("Value error, ")
        faults.append(f"{field}: {reason}" if field else reason)
    return "; ".join(faults)
