"""Taking a turn from a request's coroutine."""

import time
from collections.abc import Callable

import anyio

from handrail.service.metrics import Metrics
from handrail.storage.desk import Answer

# A turn holds a thread while it waits. This is more than the queues can hold, and apart from the
# other routes' threads, so that waiting turns never hold up the page or a person in crisis.
_TURNS_AT_ONCE = 1024


class Turns:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics, self._threads = metrics, anyio.CapacityLimiter(_TURNS_AT_ONCE)

    async def take(self, turn: Callable[[], Answer]) -> Answer:
        began = time.perf_counter()
        answer = await anyio.to_thread.run_sync(turn, limiter=self._threads)
        self._metrics.count(answer, time.perf_counter() - began)
        return answer
