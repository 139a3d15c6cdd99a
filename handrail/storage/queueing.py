"""Two kinds of waiting: for a worker, and for a session's earlier turns."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Queue(Generic[Result]):
    """At most `size` jobs wait for the workers. One that is cancelled gives up its place."""

    def __init__(self, name: str, workers: int, size: int) -> None:
        self._pool, self._room = ThreadPoolExecutor(workers, name), workers + size
        self._waiting: deque[tuple[Future[Result], Callable[[], Result]]] = deque()
        self._lock = threading.Lock()
        self.length = 0
        """Jobs that wait or run."""

    def offer(self, work: Callable[[], Result], first: bool = False) -> Future[Result] | None:
        """None if the queue is full."""
        job = Future[Result]()
        with self._lock:
            if self.length >= self._room:
                return None
            self.length += 1
            (self._waiting.appendleft if first else self._waiting.append)((job, work))
        job.add_done_callback(self._leave_if_cancelled)
        self._pool.submit(self._run_next)
        return job

    def _run_next(self) -> None:
        job, work = self._waiting.popleft()
        if not job.set_running_or_notify_cancel():
            return
        # The place is given up first, since the caller may offer its next job at once.
        try:
            result = work()
        except Exception as error:  # noqa: BLE001  It is the caller's.
            self._leave()
            job.set_exception(error)
        else:
            self._leave()
            job.set_result(result)

    def _leave_if_cancelled(self, job: Future[Result]) -> None:
        if job.cancelled():
            self._leave()

    def _leave(self) -> None:
        with self._lock:
            self.length -= 1


@dataclass(eq=False)
class Place:
    """One turn's place among those of its session."""

    ahead: list["Place"] = field(default_factory=list)
    hurried: Future[None] = field(default_factory=Future)
    left: Future[None] = field(default_factory=Future)

    def hurry(self) -> None:
        with suppress(InvalidStateError):
            self.hurried.set_result(None)

    def wait(self) -> None:
        wait([each.left for each in self.ahead])
        self.ahead.clear()


class Order:
    """First come, first served, which a lock does not promise."""

    def __init__(self) -> None:
        self._places: dict[Hashable, list[Place]] = {}
        self._lock = threading.Lock()

    @contextmanager
    def joining(self, session: Hashable) -> Iterator[Place]:
        with self._lock:
            places = self._places.setdefault(session, [])
            places.append(place := Place(list(places)))
        try:
            yield place
        finally:
            with self._lock:
                places.remove(place)
                if not places:
                    del self._places[session]
            place.left.set_result(None)
