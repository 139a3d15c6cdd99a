"""The counselors under test, as they hold a whole course."""

from dataclasses import dataclass, field

from handrail.dialogue.state import State
from handrail.errors import RejectedError
from handrail.eval.case import Case, Response, Speaker, Utterance
from handrail.eval.counselors.own import Handrail
from handrail.eval.counselors.protocol import Responder
from handrail.eval.lab.course import Therapist


@dataclass
class _Recalling:
    """It is given the whole course so far with every message."""

    responder: Responder
    name: str
    language: str
    history: list[Utterance] = field(default_factory=list)

    def open_session(self) -> bool:
        return True

    def reply(self, message: str) -> Response:
        case = Case(
            id=f"{self.name}/{len(self.history) // 2 + 1}",
            client=self.name,
            language=self.language,
            history=self.history,
            message=message,
        )
        try:
            response = self.responder.respond(case)
        except RejectedError:
            if not self.history:
                raise
            response = Response(id=case.id, reply="", failure="refused")
        self.history.append(Utterance(speaker=Speaker.CLIENT, text=message))
        self.history.append(Utterance(speaker=Speaker.COUNSELOR, text=response.reply))
        return response


@dataclass
class _Continuing:
    """handrail keeps its state, and opens each session with the last one's, as when served."""

    handrail: Handrail
    name: str
    language: str
    state: State | None = None

    def open_session(self) -> bool:
        self.state = self.handrail.assembly.opening_state(self.language, earlier=self.state)
        return True

    def reply(self, message: str) -> Response:
        assert self.state
        case = Case(id=self.name, client=self.name, language=self.language, message=message)
        response, self.state = self.handrail.take_turn(self.state, case)
        return response


def therapist_of(responder: Responder, name: str, language: str) -> Therapist:
    """`name` seeds whatever the counselor draws."""
    if isinstance(responder, Handrail):
        return _Continuing(responder, name, language)
    return _Recalling(responder, name, language)
