"""Recomputing recorded turns, to show that the log holds what this software says."""

from collections import Counter
from dataclasses import dataclass, field

from handrail.assembly import Assembly
from handrail.audit.record import Kind, Record
from handrail.audit.verify import Trust, Verifier
from handrail.errors import NotReadyError
from handrail.progress import Progress, unreported
from handrail.risk_router.assessment import Route
from handrail.storage import chain
from handrail.storage.conversations import StoredTurn
from handrail.storage.exchange import Exchange
from handrail.storage.inspection import checked
from handrail.storage.store import Store


@dataclass
class Replay:
    agreeing: int = 0
    differing: list[int] = field(default_factory=list)
    """Indexes in the chain."""
    not_replayed: Counter[str] = field(default_factory=Counter)
    """By reason."""


class _NotReplayableError(Exception):
    pass


def replay(store: Store, assembly: Assembly, progress: Progress = unreported) -> Replay:
    result = Replay()
    with store.database.reading() as connection:
        head = chain.head(connection)
        for record, stored in checked(store, connection, Verifier(Trust())):
            if record.kind != Kind.TURN:
                continue
            try:
                if _agrees(assembly, record, stored):
                    result.agreeing += 1
                else:
                    result.differing.append(record.index)
            except _NotReplayableError as reason:
                result.not_replayed[str(reason)] += 1
            progress("Replaying", record.index, head.index if head else 0)
    return result


def _agrees(assembly: Assembly, record: Record, stored: StoredTurn | None) -> bool:
    if stored is None:
        raise _NotReplayableError("erased")
    recorded = record.body["provenance"]
    try:
        counselor, provenance = assembly.at(recorded["index"])
    except NotReadyError:
        raise _NotReplayableError("its index is gone") from None
    if changed := [
        part for part, now in provenance.model_dump().items() if recorded.get(part) != now
    ]:
        raise _NotReplayableError(f"made with a different {', '.join(changed)}")
    exchange = Exchange.model_validate_json(stored.canonical)
    if exchange.turn.reply.failures:
        raise _NotReplayableError(
            f"the {', '.join(exchange.turn.reply.failures)} failed at the time"
        )
    asked_model = not exchange.circumstances.overloaded and (
        counselor.foresee(exchange.state, exchange.message) is not Route.CRISIS
    )
    if asked_model and assembly.settings.model_url:
        raise _NotReplayableError("made with a model server, which need not repeat itself")
    turn = counselor.respond(exchange.state, exchange.message, exchange.circumstances)
    return turn == exchange.turn and turn.assessment.route == record.body["route"]
