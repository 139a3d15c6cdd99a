"""Work that is done case by case, and goes on after a kill where it stopped."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from handrail.errors import BusyError, ModelError
from handrail.eval.runs.folder import line_of

UNAVAILABLE = "unavailable"
"""The failure of a case that is tried again when the stage is run again."""

_FAILURES_IN_A_ROW = 3

Task = TypeVar("Task")
Result = TypeVar("Result")


@contextmanager
def appending(path: Path) -> Iterator[Callable[[BaseModel], None]]:
    """Each line is on disk before the next case begins."""
    with path.open("ab") as file:

        def append(value: BaseModel) -> None:
            file.write(line_of(value))
            file.flush()
            os.fsync(file.fileno())

        yield append


def patiently(
    tasks: Sequence[Task], do: Callable[[Task], Result], retried: Callable[[Task], bool]
) -> Iterator[tuple[Task, Result | None]]:
    """None for a task at which the server failed. It stops at a server that fails new tasks
    throughout, but not for tasks that have failed before, or no run could get past them."""
    failures = 0
    for task in tasks:
        try:
            result, failures = do(task), 0
        except BusyError as error:
            failures += not retried(task)
            yield task, None
            if failures >= min(_FAILURES_IN_A_ROW, len(tasks)):
                raise ModelError(f"{error} Run the command again to go on.") from None
        else:
            yield task, result
