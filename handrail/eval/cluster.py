"""Spreading cases or courses over the workers of a Dask cluster."""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Generic, TypeVar

from handrail.errors import InputError, ModelError, NotReadyError
from handrail.eval.workbench import Workbench
from handrail.home import Home
from handrail.settings import load_settings

Task = TypeVar("Task")
Result = TypeVar("Result")

Parts = Mapping[str, str]
"""Hashes of what the work is done with, as the run's manifest gives them."""

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60
# A worker keeps its own threads, paths and secrets.
_SENT = {"model", "protocol", "language", "region"}
# A worker's threads would share one model, and count each other's tokens.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class _Job(Generic[Task, Result]):
    name: str
    build: Callable[[Workbench], tuple[Parts, Callable[[Task], Result]]] = field(compare=False)
    parts: Parts = field(compare=False)
    settings: dict[str, Any] = field(compare=False)


def spread(
    scheduler: str,
    bench: Workbench,
    build: Callable[[Workbench], tuple[Parts, Callable[[Task], Result]]],
    parts: Parts,
    tasks: Sequence[Task],
) -> Iterator[tuple[Task, Result]]:
    """In the order in which they end. A worker calls `build` once, and must arrive at `parts`."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs handrail's `cluster` extra.") from None

    sent = bench.settings.model_dump(include=_SENT) | bench.settings.swaying_replies()
    job = _Job(secrets.token_hex(8), build, parts, sent)
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {scheduler}.") from None
    with client:
        try:
            client.wait_for_workers(1, _WORKER_SECONDS)
            given = {client.submit(_work, job, each, pure=False): each for each in tasks}
            for future in distributed.as_completed(given, loop=client.loop):
                yield given[future], future.result()
        except TimeoutError:
            raise NotReadyError(f"No worker has joined the scheduler at {scheduler}.") from None
        except (distributed.KilledWorker, distributed.CancelledError):
            raise ModelError(
                "The cluster lost its work, perhaps for lack of memory. Run the command again."
            ) from None


def _work(job: _Job[Task, Result], task: Task) -> Result:
    with _one_at_a_time:
        result: Result = _built(job)(task)
    return result


@lru_cache(maxsize=1)
def _built(job: _Job[Any, Any]) -> Callable[[Any], Any]:
    home = Home.locate()
    parts, work = job.build(Workbench(home, load_settings(home, **job.settings)))
    if differing := [name for name, expected in job.parts.items() if parts.get(name) != expected]:
        raise NotReadyError(
            f"A worker has a different {', '.join(differing)}, so the manifest would be untrue. "
            "Give it the same release, bundle and kind of processor."
        )
    return work
