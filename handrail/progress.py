"""How long jobs say how far they are."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with the name of a step, the amount done and the total."""


def unreported(step: str, done: int, total: int) -> None:
    """Stands in where nobody is watching."""
