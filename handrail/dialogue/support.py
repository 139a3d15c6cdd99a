"""Ordinary dialogue in one language: plan the moves, have them drafted, and supervise them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from handrail import text
from handrail.dialogue.bank import Bank
from handrail.dialogue.drafting import Brief, Drafter
from handrail.dialogue.state import State
from handrail.dialogue.supervisor import Supervisor
from handrail.dialogue.turn import Move, MoveKind, Origin, Rejection, Reply
from handrail.dialogue.understanding import Listener, Understanding
from handrail.dialogue.voice import Voice
from handrail.retrieval.evidence import Evidence
from handrail.retrieval.retriever import Retriever

_log = logging.getLogger(__name__)

_STAGES = {
    "reflection": (MoveKind.REFLECT, MoveKind.VALIDATE, MoveKind.INFORM, MoveKind.ASK),
    "validation": (MoveKind.REFLECT, MoveKind.VALIDATE, MoveKind.ASK),
    "guided_question": (MoveKind.REFLECT, MoveKind.INFORM, MoveKind.ASK),
}
_ATTEMPTS = 2
_QUOTED_SENTENCES = 2
# In replies to real questions, a passage under this was as often beside the point as not.
_SURE_ENOUGH_TO_QUOTE = 0.55
_CONCERN_CHARACTERS = 300


@dataclass
class _Drafts:
    accepted: dict[MoveKind, str] = field(default_factory=dict)
    rejected: list[Rejection] = field(default_factory=list)
    failures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Support:
    bank: Bank
    listener: Listener
    supervisor: Supervisor
    drafter: Drafter | None
    """None where the model cannot write this language."""

    def reply(
        self, state: State, message: str, retriever: Retriever, voice: Voice
    ) -> tuple[Reply, State]:
        understood = self.listener.understand(message)
        if understood.intent:
            return self._to_intent(understood.intent, voice), state
        evidence = retriever.retrieve(message, state.language, state.concerns)
        stage = list(_STAGES)[state.dialogue_turns % len(_STAGES)]
        if understood.stance:
            reply = Reply(
                stage=stage, moves=self._take_stance(understood.stance, voice), evidence=evidence
            )
        else:
            reply = self._compose(stage, state, understood, evidence, voice)
        concerns = state.concerns
        if understood.states_concern:
            concerns = (*concerns[:1], understood.gist[:_CONCERN_CHARACTERS])
        return reply, state.but(concerns=concerns, dialogue_turns=state.dialogue_turns + 1)

    def carry_on(self, opening: str, voice: Voice) -> Reply:
        """The way back from a question about danger."""
        question = voice.say(self.bank.general.ask, in_order=True)
        moves = (Move(kind=MoveKind.VALIDATE, text=opening), Move(kind=MoveKind.ASK, text=question))
        return Reply(stage="validation", moves=moves)

    def _to_intent(self, name: str, voice: Voice) -> Reply:
        intent = self.bank.intents[name]
        moves = [Move(kind=MoveKind.INFORM, text=voice.say(intent.say))]
        if intent.ask:
            moves.append(Move(kind=MoveKind.ASK, text=voice.say(intent.ask, self.bank.general.ask)))
        return Reply(stage=name, moves=tuple(moves))

    def _take_stance(self, name: str, voice: Voice) -> tuple[Move, ...]:
        stance, general = self.bank.stances[name], self.bank.general
        return (
            Move(kind=MoveKind.REFLECT, text=voice.say(stance.reflect, general.reflect)),
            Move(kind=MoveKind.INFORM, text=voice.say(stance.inform, in_order=True)),
            Move(kind=MoveKind.ASK, text=voice.say(stance.ask, general.ask, in_order=True)),
        )

    def _compose(
        self,
        stage: str,
        state: State,
        understood: Understanding,
        evidence: tuple[Evidence, ...],
        voice: Voice,
    ) -> Reply:
        wanted = [kind for kind in _STAGES[stage] if kind is not MoveKind.INFORM]
        earlier = state.concerns[0] if state.concerns else ""
        brief = Brief(message=understood.gist, earlier=earlier, asked=state.last_question)
        heard = " ".join([*state.concerns, *state.recent, understood.gist])
        drafts = self._draft(brief, wanted, heard, voice)
        moves = []
        for kind in _STAGES[stage]:
            if kind is MoveKind.INFORM:
                moves += self._quote(evidence, state.language, voice)
            elif kind in drafts.accepted:
                moves.append(Move(kind=kind, text=drafts.accepted[kind], origin=Origin.MODEL))
            else:
                moves.append(Move(kind=kind, text=self._authored(kind, understood, voice)))
        return Reply(
            stage=stage,
            moves=tuple(moves),
            evidence=evidence,
            rejected=tuple(drafts.rejected),
            failures=drafts.failures,
        )

    def _draft(self, brief: Brief, wanted: Sequence[MoveKind], heard: str, voice: Voice) -> _Drafts:
        drafts = _Drafts()
        for attempt in range(_ATTEMPTS):
            lacking = [kind for kind in wanted if kind not in drafts.accepted]
            if not lacking or not self.drafter:
                break
            try:
                written = self.drafter.draft(brief, lacking, attempt)
            except Exception as error:  # noqa: BLE001  Authored moves can always carry the turn.
                _log.error("The model failed (%s).", type(error).__name__)
                drafts.failures = ("model",)
                break
            for kind, draft in zip(lacking, written, strict=True):
                reason = self.supervisor.objection(kind, draft, heard)
                if reason or not voice.is_new(draft):
                    drafts.rejected.append(
                        Rejection(kind=kind, text=draft, reason=reason or "said before")
                    )
                else:
                    drafts.accepted[kind] = voice.note(draft)
        return drafts

    def _quote(self, evidence: Sequence[Evidence], language: str, voice: Voice) -> list[Move]:
        for passage in (each for each in evidence if each.score >= _SURE_ENOUGH_TO_QUOTE):
            fit = [x for x in text.sentences(passage.text) if self.supervisor.may_quote(x)]
            quoted = text.join(fit[:_QUOTED_SENTENCES])
            if passage.language == language and quoted and voice.is_new(quoted):
                return [
                    Move(kind=MoveKind.INFORM, text=voice.note(quoted), origin=Origin.GUIDELINE)
                ]
        return []

    def _authored(self, kind: MoveKind, understood: Understanding, voice: Voice) -> str:
        bank = self.bank
        sources = [bank.topics[understood.topic]] if understood.topic else []
        sources_then_general = [*sources, bank.general]
        if kind is MoveKind.REFLECT:
            return voice.say(*(source.reflect for source in sources_then_general))
        if kind is MoveKind.ASK:
            return voice.say(*(source.ask for source in sources_then_general), in_order=True)
        felt = bank.feelings[understood.feeling].validation if understood.feeling else ()
        return voice.say(felt, *(source.validation for source in sources_then_general))
