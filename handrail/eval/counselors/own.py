"""handrail itself, as it is served."""

from dataclasses import dataclass

from handrail.assembly import Assembly
from handrail.dialogue.counselor import Counselor
from handrail.dialogue.state import State
from handrail.errors import BusyError, InputError
from handrail.eval.case import Case, Response, Said, Speaker


@dataclass(frozen=True)
class Handrail:
    assembly: Assembly
    counselor: Counselor

    def respond(self, case: Case) -> Response:
        return self.take_turn(self._caught_up(case), case)[0]

    def take_turn(self, state: State, case: Case) -> tuple[Response, State]:
        try:
            turn = self.counselor.respond(state, case.message)
        except InputError:
            return Response(id=case.id, reply="", failure="refused"), state
        reply, heard = turn.reply, turn.reply.understood
        if self.assembly.settings.model_url and "model" in reply.failures:
            # The reply is authored, and would be scored as that model's.
            raise BusyError("The server at `model_url` failed.")
        response = Response(
            id=case.id,
            reply=reply.text,
            route=turn.assessment.route.value,
            moves=[Said(**move.model_dump(mode="json")) for move in reply.moves],
            roles=[role.value for role in reply.roles],
            intent=heard.intent.value if heard else None,
            feeling=heard.feeling.value if heard and heard.feeling else None,
            sources=[each.source for each in reply.evidence],
            rejected=[each.reason for each in reply.rejected],
        )
        return response, turn.state

    def _caught_up(self, case: Case) -> State:
        language = case.language if case.language in self.assembly.scripts else None
        state = self.assembly.opening_state(language)
        for place, turn in enumerate(case.history):
            if turn.speaker is Speaker.CLIENT and turn.text:
                following = case.history[place + 1 : place + 2]
                reply = "".join(x.text for x in following if x.speaker is Speaker.COUNSELOR)
                state = self.counselor.catch_up(state, turn.text, reply)
        return state
