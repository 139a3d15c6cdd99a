"""What the commands share: options, progress bars, and printing untrusted text."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.errors import InputError
from handrail.home import Home
from handrail.progress import Progress

if TYPE_CHECKING:
    from handrail.settings import Settings
    from handrail.storage.store import Store

ModelOption = Annotated[
    str | None, typer.Option(help="A preset, such as smollm2-360m, or the path of a GGUF file.")
]
RegionOption = Annotated[
    str | None, typer.Option(help="The country whose crisis lines are given, such as US or CN.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def locate(**flags: object) -> tuple[Home, "Settings"]:
    from handrail.settings import load_settings

    home = Home.locate()
    return home, load_settings(home, **flags)


def open_store() -> "Store":
    from handrail.storage.store import Store

    return Store.open(Home.locate())


def check_outside_home(path: Path) -> None:
    """A slip of the hand must not write over the log or its keys."""
    home, target = Home.locate(), path.resolve()
    own = (home.settings, home.storage_key.parent, home.index)
    if any(target.is_relative_to(each.resolve()) for each in own) or (
        target.parent == home.root.resolve() and target.name.startswith(home.database.name)
    ):
        raise InputError(f"{path} belongs to handrail's own data. Choose another name.")


def tell(note: str) -> None:
    print(harmless(note), file=sys.stderr, flush=True)


def typed_lines() -> Iterator[str]:
    """Until /quit, or the end of the input."""
    while True:
        print("> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.readline().decode(sys.stdin.encoding, errors="surrogateescape")
        if not line or line.strip() == "/quit":
            return
        if line.strip():
            yield line.strip()


def harmless(words: str) -> str:
    """Without the control characters by which text could steer a terminal."""
    return "".join(x for x in words if x in "\n\t" or not (x < " " or "\x7f" <= x <= "\x9f"))


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """On standard error. Where that is no terminal, a line marks each quarter of a step."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    tasks: dict[str, progress.TaskID] = {}
    quarters: dict[str, int] = {}
    bars = progress.Progress(
        *columns, console=console, redirect_stdout=False, disable=not console.is_terminal
    )

    def report(step: str, done: int, total: int) -> None:
        if step not in tasks:
            tasks[step] = bars.add_task(step)
        bars.update(tasks[step], completed=done, total=total)
        quarter = 4 * done // max(total, 1)
        if not console.is_terminal and quarters.get(step) != quarter:
            quarters[step] = quarter
            tell(f"{step}: {100 * done // max(total, 1)}%")

    with bars:
        yield report
