"""Putting the script's sentences together into the reply that a triage event calls for."""

from dataclasses import dataclass

from handrail.dialogue.crisis.hearing import Heard
from handrail.dialogue.crisis.lines import LineKind
from handrail.dialogue.crisis.referral import Referrer
from handrail.dialogue.crisis.script import Answer, Response, Script, Signal, Step
from handrail.dialogue.crisis.triage import SAFE_NOW, Event, Triage, answer_to
from handrail.dialogue.state import Risk, State
from handrail.dialogue.turn import Circumstances, Move, MoveKind, Reply
from handrail.dialogue.voice import Voice
from handrail.risk_router.assessment import Flag

_ASK_IF_SAFE_EVERY = 4
_PREFERS_TEXT = {Signal.DREADS_PHONING, Signal.WONT_CALL, Signal.LINE_FAILED}
_SOUNDS_OVER = {Signal.RETRACTS, Signal.FEELS_SAFER}
_FLAG_ORDER = (Flag.UNDER_WAY, Flag.METHOD_REQUEST, Flag.IMMINENT)


@dataclass(frozen=True)
class CrisisWriter:
    """Writes one reply."""

    script: Script
    referrer: Referrer
    voice: Voice
    state: State
    heard: Heard
    circumstances: Circumstances
    region_just_given: bool

    def write(self, triage: Triage) -> tuple[Reply, Risk]:
        assert triage.risk.category
        category = self.script.categories[triage.risk.category]
        if triage.event is Event.OPEN:
            return self._opening(triage, category.response(self.state.child))
        if triage.event is Event.CONTINUE:
            return self._staying(triage, category.response(self.state.child))
        if triage.event is Event.CHECK_IN:
            moves = [self._say(MoveKind.ASK, self.script.check_in)]
        elif triage.event is Event.ASK_AGAIN:
            moves = [
                self._say(MoveKind.VALIDATE, self.script.ask_again),
                *self.referrer.in_brief(self.voice, category.response(self.state.child).lines),
                self._say(MoveKind.ASK, category.clarify.ask),
            ]
        else:
            moves = [
                self._say(MoveKind.REFLECT, category.clarify.reflect),
                self._say(MoveKind.ASK, category.clarify.ask),
            ]
        return Reply(stage="clarification", moves=tuple(moves)), triage.risk

    def help_only(self, stage: str) -> Reply:
        return Reply(stage=stage, moves=tuple(self.referrer.in_full(self.voice, (), urgent=False)))

    def unscreened(self) -> Reply:
        moves = (
            self._say(MoveKind.INFORM, self.script.router_failed),
            *self.referrer.in_full(self.voice, (), urgent=False),
        )
        return Reply(stage="unscreened", moves=moves, failures=("router",))

    def _opening(self, triage: Triage, response: Response) -> tuple[Reply, Risk]:
        risk = self._settled(triage.risk)
        urgent = risk.urgent or response.emergency_first
        opening = self._to_flag(triage) or response.acknowledge
        steady = [self._say(MoveKind.STEADY, response.steady)]
        referral = self.referrer.in_full(self.voice, self._kinds(response), urgent)
        if self.state.region is None:
            referral.append(self._say(MoveKind.REFER, self.script.referral.ask_region))
        question, risk = self._next_question(risk, response)
        moves = (
            self._say(MoveKind.REFLECT, opening, response.acknowledge),
            *self._on_who_knows(),
            *(referral + steady if urgent else steady + referral),
            self._say(MoveKind.STEADY, response.human),
            *question,
        )
        return Reply(stage="crisis_opening", moves=moves), risk

    def _staying(self, triage: Triage, response: Response) -> tuple[Reply, Risk]:
        risk = self._settled(triage.risk)
        signal = next(iter(self.heard.signals), None)
        moves = [self._acknowledgement(triage, response.step(risk.awaiting), signal)]
        if Signal.ASKS_WHO_KNOWS in self.heard.signals or (
            self.circumstances.handoff_delivered and not risk.handoff_told
        ):
            moves.append(self._handoff())
            risk = risk.but(handoff_told=self.circumstances.handoff_delivered)

        newly_urgent = risk.urgent and not self.state.risk.urgent
        pressing = response.emergency_first or Flag.UNDER_WAY in triage.assessment.flags
        if newly_urgent or pressing or self.region_just_given:
            urgent = risk.urgent or response.emergency_first
            moves += self.referrer.in_full(self.voice, self._kinds(response), urgent)
        else:
            moves += self.referrer.in_brief(self.voice, self._kinds(response))

        own = self.voice.fresh(self.script.signals[signal].ask) if signal else None
        sounds_over = triage.assessment.denied or _SOUNDS_OVER & set(self.heard.signals)
        if sounds_over and risk.calm_turns and not risk.safe:
            question, risk = self._ask_if_safe(risk)
        elif own:
            question, risk = [Move(kind=MoveKind.ASK, text=own)], risk.but(awaiting=None)
        else:
            question, risk = self._next_question(risk, response)
        stage = "crisis_urgent" if risk.urgent else "crisis_support"
        return Reply(stage=stage, moves=(*moves, *question)), risk

    def _acknowledgement(self, triage: Triage, step: Step | None, signal: Signal | None) -> Move:
        answer = answer_to(step, self.heard)
        to_step: tuple[str, ...] = ()
        if step:
            to_step = {Answer.YES: step.yes, Answer.NO: step.no}.get(answer or Answer.UNSURE, ())
        to_signal = self.script.signals[signal].say if signal else ()
        to_region = self.script.referral.region_noted if self.region_just_given else ()
        # "Alone" or "unsure" adds nothing to a plain answer, but a refusal or a fear does.
        mild = signal in (Signal.ALONE, Signal.UNSURE, Signal.HAS_COMPANY, Signal.MEANS_AWAY)
        return self._say(
            MoveKind.REFLECT,
            self._to_flag(triage),
            *((to_step, to_signal) if mild else (to_signal, to_step)),
            to_region,
            step.other if step else (),
            self.script.stay,
        )

    def _next_question(self, risk: Risk, response: Response) -> tuple[list[Move], Risk]:
        left = [step for step in response.steps if step.name not in risk.steps_done]
        if risk.urgent and risk.calm_turns < _ASK_IF_SAFE_EVERY:
            left = [step for step in left if step.when_urgent]
        for step in left:
            if question := self.voice.fresh(step.ask):
                before = self.voice.fresh(step.say)
                moves = [Move(kind=MoveKind.STEADY, text=before)] if before else []
                asked = risk.but(awaiting=step.name, steps_done=(*risk.steps_done, step.name))
                return [*moves, Move(kind=MoveKind.ASK, text=question)], asked
        if risk.calm_turns % _ASK_IF_SAFE_EVERY == _ASK_IF_SAFE_EVERY - 1 and not risk.safe:
            return self._ask_if_safe(risk)
        return [self._say(MoveKind.ASK, self.script.stay_ask)], risk.but(awaiting=None)

    def _ask_if_safe(self, risk: Risk) -> tuple[list[Move], Risk]:
        return [self._say(MoveKind.ASK, self.script.safe_now)], risk.but(awaiting=SAFE_NOW)

    def _settled(self, risk: Risk) -> Risk:
        told = (name for each in self.heard.signals for name in self.script.signals[each].settles)
        return risk.but(steps_done=tuple(dict.fromkeys((*risk.steps_done, *told))))

    def _to_flag(self, triage: Triage) -> tuple[str, ...]:
        raised = (flag for flag in _FLAG_ORDER if flag in triage.assessment.flags)
        return next((self.script.flags[flag] for flag in raised), ())

    def _kinds(self, response: Response) -> tuple[LineKind, ...]:
        by_text = _PREFERS_TEXT & set(self.heard.signals)
        return (*response.lines, LineKind.TEXT) if by_text else response.lines

    def _on_who_knows(self) -> list[Move]:
        return [self._handoff()] if Signal.ASKS_WHO_KNOWS in self.heard.signals else []

    def _handoff(self) -> Move:
        script, delivered = self.script, self.circumstances.handoff_delivered
        return self._say(
            MoveKind.INFORM, script.handoff_delivered if delivered else script.handoff_none
        )

    def _say(self, kind: MoveKind, *choices: tuple[str, ...]) -> Move:
        return Move(kind=kind, text=self.voice.say(*choices))
