"""The private content of a turn's record."""

from typing import Literal

from handrail.dialogue.state import State
from handrail.dialogue.turn import Circumstances, Said, Turn
from handrail.frozen import Frozen


class Exchange(Frozen):
    """All that went in, and all that came out."""

    version: Literal[1] = 1
    state: State
    message: str
    circumstances: Circumstances
    turn: Turn
    history: tuple[Said, ...] = ()
    """What the caller said had gone before, where the session does not hold it. For reviewers:
    `state` already takes it in."""
