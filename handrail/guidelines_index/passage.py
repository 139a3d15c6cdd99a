"""What documents are made of, before and after they are cut."""

from dataclasses import dataclass
from enum import StrEnum

from handrail.frozen import Frozen


@dataclass(frozen=True)
class Block:
    """A paragraph, a list item or a heading, as a reader found it."""

    text: str
    level: int = 0
    """1 for the outermost heading, and 0 for running text."""
    page: int | None = None


class Hazard(StrEnum):
    METHOD = "method"
    DOSE = "dose"
    RETIRED_NUMBER = "retired_number"
    INSTRUCTION = "instruction"


class Excerpt(Frozen):
    source: str
    """The file's name."""
    section: str
    page: int | None
    """Where each of its sentences starts, counted from 1 as a PDF viewer does."""
    language: str
    text: str

    @property
    def citation(self) -> str:
        page = f"page {self.page}" if self.page else ""
        return ", ".join(filter(None, (self.source, self.section, page)))


class Passage(Excerpt):
    hazards: tuple[Hazard, ...] = ()
    """A passage with any of these is listed, but never retrieved."""
