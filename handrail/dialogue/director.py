"""The Director: from the roles' proposals to one reply, under the supervisor's eye."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from handrail.dialogue.drafting import Brief, Drafter
from handrail.dialogue.roles import Proposal
from handrail.dialogue.scene import Scene
from handrail.dialogue.supervision.supervisor import Context, Supervisor
from handrail.dialogue.turn import Move, MoveKind, Origin, Rejection, Role
from handrail.dialogue.voice import Voice

_log = logging.getLogger(__name__)

_ORDER = (
    MoveKind.REFLECT,
    MoveKind.VALIDATE,
    MoveKind.AFFIRM,
    MoveKind.REFRAME,
    MoveKind.INFORM,
    MoveKind.PLAN,
    MoveKind.HELP,
    MoveKind.ASK,
)
# Their wordings stand best first, or from early in a talk to late.
_IN_ORDER = (MoveKind.INFORM, MoveKind.ASK)


@dataclass
class Drafts:
    accepted: dict[MoveKind, str] = field(default_factory=dict)
    rejected: list[Rejection] = field(default_factory=list)
    failures: tuple[str, ...] = ()


def select(proposed: Mapping[Role, Sequence[Proposal]], scene: Scene) -> list[Proposal]:
    """One move of each kind, where a later role has its way. The question is the protocol's."""
    everything = [each for proposals in proposed.values() for each in proposals]
    chosen = {each.kind: each for each in sorted(everything, key=lambda each: each.leads)}
    if wording := scene.wording:
        is_settled = scene.precedent or scene.listens
        drafted = bool(wording.openings) and scene.may_draft_freely and not is_settled
        standing_by = chosen[MoveKind.ASK].authored
        authored = (*standing_by[:-1], wording.ask) if wording.openings else (wording.ask,)
        chosen[MoveKind.ASK] = Proposal(
            MoveKind.ASK, (*authored, standing_by[-1]), drafted, wording.openings
        )
    warm = [chosen[kind] for kind in (MoveKind.VALIDATE, MoveKind.AFFIRM) if kind in chosen]
    for extra in sorted(warm, key=lambda each: not each.leads)[1:]:
        del chosen[extra.kind]
    return [chosen[kind] for kind in _ORDER if kind in chosen]


@dataclass(frozen=True)
class Director:
    supervisor: Supervisor
    drafter: Drafter | None
    """None where the model cannot write this language."""

    def draft(
        self, plan: Sequence[Proposal], brief: Brief, context: Context, voice: Voice
    ) -> Drafts:
        drafts, drafter = Drafts(), self.drafter
        for attempt in range(max(x.attempts for x in plan) if drafter else 0):
            assert drafter
            lacking = {
                x.kind: voice.opening((attempt and x.on_retry) or x.openings, attempt)
                for x in plan
                if x.drafted and attempt < x.attempts
                if x.kind in drafter.kinds and x.kind not in drafts.accepted
            }
            if not lacking:
                break
            try:
                written = drafter.draft(brief, lacking, attempt)
            except Exception as error:  # noqa: BLE001  Authored moves can always carry the turn.
                _log.error("The model failed (%s).", type(error).__name__)
                drafts.failures = ("model",)
                break
            for kind, draft in written.items():
                beside = tuple(drafts.accepted.values())
                reason = self.supervisor.objection(kind, draft, context.but(beside=beside))
                if reason := reason or (None if voice.is_new(draft) else "said before"):
                    drafts.rejected.append(Rejection(kind=kind, text=draft, reason=reason))
                else:
                    drafts.accepted[kind] = voice.note(draft)
        return drafts


def word(proposal: Proposal, drafts: Drafts, quotation: str | None, voice: Voice) -> Move | None:
    """When every wording has been heard, only a question or a warning is said again."""
    kind = proposal.kind
    if proposal.quoted and quotation:
        return Move(kind=kind, text=voice.note(quotation), origin=Origin.GUIDELINE)
    if kind in drafts.accepted:
        return Move(kind=kind, text=drafts.accepted[kind], origin=Origin.MODEL)
    fresh = (voice.fresh(each, kind in _IN_ORDER) for each in proposal.authored)
    wording = next(filter(None, fresh), None)
    if wording is None and (kind is MoveKind.ASK or proposal.insists):
        wording = voice.say(*proposal.authored)
    return Move(kind=kind, text=wording) if wording else None
