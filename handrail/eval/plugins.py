"""Counselors, judges and personas that other packages offer through entry points."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from typing import Any, Literal

from handrail.errors import InputError

Group = Literal["counselors", "judges", "personas"]


@dataclass(frozen=True)
class Plugin:
    entry: metadata.EntryPoint

    @property
    def identity(self) -> str:
        package = self.entry.dist
        return f"{self.entry.value} {package.version if package else ''}".strip()

    def load(self) -> Callable[..., Any]:
        try:
            loaded: Callable[..., Any] = self.entry.load()
        except (ImportError, AttributeError) as error:
            raise InputError(f"The plug-in {self.entry.name} cannot be loaded: {error}.") from None
        return loaded


def plugins(group: Group) -> dict[str, Plugin]:
    return {each.name: Plugin(each) for each in metadata.entry_points(group=f"handrail.{group}")}
