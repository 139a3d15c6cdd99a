"""Which turns get the language model, when more people write than it can answer."""

import math
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any

from handrail.dialogue.counselor import Counselor
from handrail.dialogue.state import State
from handrail.dialogue.turn import Circumstances, Turn
from handrail.errors import OverloadedError
from handrail.risk_router.assessment import Route
from handrail.settings import Settings
from handrail.storage.queueing import Queue

# Authored turns take their turn too, so that a crowd of them leaves the cores free for screening.
_AUTHORED_WAITING = 128
_HISTORIES_WAITING = 16
# A person who may be in danger is better asked now than with a second look in a minute.
_FLAGGED_SECONDS = 15
_TOO_MANY = "Too many people are writing just now. Send it again soon."


class Dispatcher:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        workers = settings.model_slots if settings.model_url else 1
        self.for_model = Queue[Turn]("model", workers, settings.queue_size)
        self._authored = Queue[Turn]("authored", 1, _AUTHORED_WAITING)
        self._histories = Queue[State]("histories", 1, _HISTORIES_WAITING)
        self._draining = Future[None]()

    def screened(self, follow: Callable[[], State]) -> State:
        """Long histories are screened one at a time, since each takes a core for seconds."""
        if not (job := self._histories.offer(follow)):
            raise OverloadedError(_TOO_MANY)
        return job.result()

    def drain(self) -> None:
        """From now on no turn waits for the model. One that it has begun is finished."""
        if not self._draining.done():
            self._draining.set_result(None)

    def respond(
        self,
        counselor: Counselor,
        state: State,
        message: str,
        circumstances: Circumstances,
        hurried: Future[None],
    ) -> tuple[Turn, Circumstances]:
        """Also the circumstances in which the turn was really taken."""
        respond = partial(counselor.respond, state, message)
        route = counselor.foresee(state, message)
        if route is Route.CRISIS:
            return respond(circumstances), circumstances
        is_flagged = route is Route.CLARIFY
        if not (hurried.done() or self._draining.done()):
            job = self.for_model.offer(partial(respond, circumstances), first=is_flagged)
            if job and self._waited_for(job, hurried, is_flagged):
                return job.result(), circumstances

        circumstances = circumstances.but(overloaded=True)
        if not (is_flagged or hurried.done()):
            refuses = self._settings.overload == "refuse"
            if refuses or not (job := self._authored.offer(partial(respond, circumstances))):
                raise OverloadedError(_TOO_MANY)
            _first_of([job, hurried])
            if not job.cancel():
                return job.result(), circumstances
        return respond(circumstances), circumstances

    def _waited_for(self, job: Future[Turn], hurried: Future[None], is_flagged: bool) -> bool:
        """A turn is a pure function, so one that is under way can simply be abandoned."""
        settings = self._settings
        patience = min(settings.queue_seconds, _FLAGGED_SECONDS if is_flagged else math.inf)
        _first_of([job, hurried, self._draining], patience)
        if job.cancel():
            return False
        _first_of([job, hurried], settings.model_timeout if settings.model_url else None)
        return job.done()


def _first_of(futures: list[Future[Any]], seconds: float | None = None) -> None:
    wait(futures, seconds, FIRST_COMPLETED)
