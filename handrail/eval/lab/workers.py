"""Holding courses in several processes at once. Each loads its own models."""

import multiprocessing
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path

from handrail.errors import ModelError
from handrail.eval.lab.course import Course
from handrail.eval.lab.experiment import Experiment
from handrail.eval.lab.ward import Pairing, Ward
from handrail.eval.workbench import Workbench
from handrail.home import Home
from handrail.settings import Settings


def hold_in_parallel(
    pairings: Sequence[Pairing], experiment: Experiment, folder: Path, bench: Workbench
) -> Iterator[Course]:
    """In the order in which they end."""
    threads = bench.settings.threads or max(1, (os.cpu_count() or 1) // experiment.workers)
    site = (experiment, folder, bench.home, bench.using(threads=threads).settings)
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(experiment.workers, context, _end_with_parent)
    try:
        for each in as_completed([pool.submit(_hold, pairing, *site) for pairing in pairings]):
            yield each.result()
    except BrokenProcessPool:
        raise ModelError(
            "A worker died, perhaps for lack of memory. Try fewer `workers`."
        ) from None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in multiprocessing.active_children():
            worker.terminate()


def _hold(pairing: Pairing, *site: object) -> Course:
    return _ward(*site).hold(pairing)


@cache
def _ward(experiment: Experiment, folder: Path, home: Home, settings: Settings) -> Ward:
    return Ward(experiment, folder, Workbench(home, settings))


def _end_with_parent() -> None:
    """A worker of a killed study would otherwise keep its models in memory for ever."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
