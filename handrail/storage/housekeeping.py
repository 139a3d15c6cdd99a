"""What a running service does unasked: sign new records, and erase what has expired."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial

from handrail.chores import attempt, repeating
from handrail.settings import Settings
from handrail.storage.store import Store

# Erasing holds the write lock, so it is done a little at a time.
_ERASED_AT_ONCE = 50


@contextmanager
def housekeeping(store: Store, settings: Settings) -> Iterator[None]:
    """Runs at the start, every `checkpoint_seconds`, and at the end."""
    tidy = partial(_tidy, store, settings)
    try:
        with repeating(tidy, settings.checkpoint_seconds):
            yield
    finally:
        attempt(tidy)


def erase_idle(store: Store, days: float, now: datetime) -> int:
    """Erase the sessions with no turn for this long, and say how many there were."""
    erased, cutoff = 0, now - timedelta(days=days)
    while True:
        with store.database.writing() as connection:
            idle = store.conversations.idle_since(connection, cutoff, _ERASED_AT_ONCE)
            for session_id in idle:
                store.conversations.erase(connection, session_id, by="retention")
        if not idle:
            break
        erased += len(idle)
    return erased


def _tidy(store: Store, settings: Settings) -> None:
    if settings.retention_days:
        erase_idle(store, settings.retention_days, datetime.now(UTC))
    store.checkpoint()
    # An erasure by another process may have been unable to.
    store.database.scrub()
