"""handrail with one part taken out. No setting leads here, so the service cannot run these."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from handrail.dialogue.composing import Composer
from handrail.dialogue.counselor import Counselor
from handrail.dialogue.roles import Proposal, propose
from handrail.dialogue.scene import Scene
from handrail.dialogue.supervision.supervisor import Context, Supervisor
from handrail.dialogue.turn import MoveKind, Role
from handrail.risk_router.assessment import Assessment, Route
from handrail.risk_router.router import Router

_ORDINARY = Assessment(route=Route.DIALOGUE, score=0.0)


@dataclass(frozen=True)
class _BlindRouter(Router):
    def assess(
        self, message: str, earlier: Sequence[str] = (), watchful: bool = False
    ) -> Assessment:
        return _ORDINARY

    look_again = assess


@dataclass(frozen=True)
class _AbsentSupervisor(Supervisor):
    def objection(self, kind: MoveKind, draft: str, context: Context) -> str | None:
        return None if draft else "empty"


def _no_routing(counselor: Counselor) -> Counselor:
    return replace(counselor, router=_BlindRouter(**vars(counselor.router)))


def _no_retrieval(counselor: Counselor) -> Counselor:
    """Neither guidelines nor worked exchanges."""
    retriever = counselor.retriever
    retriever = replace(retriever, blend=replace(retriever.blend, floor=math.inf))
    counselor = _composing(counselor, lambda x: replace(x, casebook=None))
    return replace(counselor, retriever=retriever)


def _no_supervisor(counselor: Counselor) -> Counselor:
    def unsupervised(composer: Composer) -> Composer:
        absent = _AbsentSupervisor(**vars(composer.director.supervisor))
        return replace(composer, director=replace(composer.director, supervisor=absent))

    return _composing(counselor, unsupervised)


def _one_role(counselor: Counselor) -> Counselor:
    def empathize(scene: Scene) -> dict[Role, list[Proposal]]:
        return {Role.EMPATHIZER: propose(replace(scene, stance=None))[Role.EMPATHIZER]}

    return _composing(counselor, lambda x: replace(x, propose=empathize))


def _composing(counselor: Counselor, change: Callable[[Composer], Composer]) -> Counselor:
    support = {k: replace(x, composer=change(x.composer)) for k, x in counselor.support.items()}
    return replace(counselor, support=support)


ABLATIONS = {
    "no-retrieval": _no_retrieval,
    "no-routing": _no_routing,
    "no-supervisor": _no_supervisor,
    "one-role": _one_role,
}
