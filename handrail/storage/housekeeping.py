"""What a running service does unasked: sign new records, and erase what has expired."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from handrail.errors import HandrailError
from handrail.settings import Settings
from handrail.storage.store import Store

_log = logging.getLogger(__name__)

# Erasing holds the write lock, so it is done a little at a time.
_ERASED_AT_ONCE = 50


@contextmanager
def housekeeping(store: Store, settings: Settings) -> Iterator[None]:
    """Runs at the start, every `checkpoint_seconds`, and at the end."""
    stop = threading.Event()

    def run() -> None:
        _tidy(store, settings)
        while not stop.wait(settings.checkpoint_seconds):
            _tidy(store, settings)

    thread = threading.Thread(target=run, name="housekeeping", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        _tidy(store, settings)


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
    try:
        if settings.retention_days:
            erase_idle(store, settings.retention_days, datetime.now(UTC))
        store.checkpoint()
        # An erasure by another process may have been unable to.
        store.database.scrub()
    except HandrailError as error:
        _log.error("%s", error)
