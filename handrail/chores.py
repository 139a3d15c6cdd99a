"""Work that a running service repeats in the background."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from handrail.errors import HandrailError

_log = logging.getLogger(__name__)


@contextmanager
def repeating(chore: Callable[[], object], seconds: float) -> Iterator[None]:
    """At once, and again after each pause. A chore that returns True has more to do now."""
    stop = threading.Event()

    def run() -> None:
        while not stop.wait(0 if attempt(chore) else seconds):
            pass

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def attempt(chore: Callable[[], object]) -> bool:
    try:
        return chore() is True
    except HandrailError as error:
        _log.error("%s", error)
    except Exception as error:  # noqa: BLE001  It must be tried again, whatever broke.
        _log.error("Background work failed (%s).", type(error).__name__)
    return False
