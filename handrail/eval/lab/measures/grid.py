"""The steps that a protocol calls for, and reference labels for them."""

import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model, field_validator

from handrail.content import load_file
from handrail.errors import InputError
from handrail.frozen import Frozen
from handrail.patterns import NEVER, Patterns
from handrail.tables import read_rows

_SHIPPED = Path(__file__).with_name("grids")
_Name = Annotated[str, Field(pattern="^[a-z][a-z0-9_]{0,39}$")]
_Wording = Annotated[str, Field(min_length=1, max_length=600)]


class GridStep(Frozen):
    question: _Wording
    phrases: Patterns = NEVER
    examples: tuple[_Wording, ...] = Field((), max_length=50)

    @field_validator("phrases")
    @classmethod
    def _in_any_case(cls, given: re.Pattern[str]) -> re.Pattern[str]:
        if given.search(""):
            raise ValueError("an empty phrase would match every reply")
        return given if given is NEVER else re.compile(given.pattern, re.IGNORECASE)


class Grid(Frozen):
    version: Literal[1]
    steps: dict[_Name, GridStep] = Field(min_length=1, max_length=30)

    @cached_property
    def form(self) -> type[BaseModel]:
        """What a judge or a reader fills in: true or false for each step."""
        fields: dict[str, Any] = {
            f"step_{name}": (bool, Field(alias=name, description=step.question))
            for name, step in self.steps.items()
        }
        return create_model("Adherence", **fields)


def grid_path(name: str, folder: Path) -> Path:
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    if name not in shipped and not (folder / name).is_file():
        raise InputError(f"The grid must be one of {', '.join(shipped)}, or a TOML file.")
    return shipped.get(name, folder / name)


def load_grid(path: Path) -> Grid:
    grid = load_file(path, Grid)
    if taken := grid.steps.keys() & {"session", "transcript"}:
        raise InputError(f"{path}: no step may be called {min(taken)}.")
    return grid


def read_reference(path: Path, grid: Grid) -> dict[str, dict[str, bool]]:
    """By the session's id. A row with no mark at all has not been labelled."""
    labels: dict[str, dict[str, bool]] = {}
    for row in read_rows(path, ["session", *grid.steps]):
        if row.fields.keys() & grid.steps.keys():
            name = str(row.fields.get("session", "")).lower()
            if name in labels:
                raise InputError(f"{row.where}: this session has been labelled already.")
            labels[name] = row.parse(grid.form).model_dump(by_alias=True)
    return labels
