"""What a run asks of a counselor under test."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from handrail.eval.case import Case, Response
from handrail.llm.protocol import Usage


class Responder(Protocol):
    def respond(self, case: Case) -> Response: ...


@dataclass(frozen=True)
class Entrant:
    """A counselor, with all that it was built from."""

    responder: Responder
    models: dict[str, str] = field(default_factory=dict)
    """Hashes or versions, by the name of the part."""
    files: list[Path] = field(default_factory=list)
    usage: Usage | None = None
