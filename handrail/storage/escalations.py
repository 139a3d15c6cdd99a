"""The review queue, which is also the outbox of the hand-off webhook."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, func, select

from handrail.audit.record import Kind, Receipt, timestamp
from handrail.errors import InputError
from handrail.frozen import Frozen
from handrail.storage import chain
from handrail.storage.schema import escalations

_FIRST_RETRY_SECONDS = 2
_LONGEST_RETRY_SECONDS = 600


class Escalation(Frozen):
    position: int
    """The index of its record in the chain."""
    session: str
    category: str | None
    urgent: bool
    raised_at: str
    acknowledged_at: str | None
    attempts: int
    send_at: str | None
    delivered_at: str | None


def enqueue(
    connection: Connection,
    session: str,
    turn: Receipt,
    category: str | None,
    urgent: bool,
    send: bool,
) -> None:
    receipt = chain.append(connection, Kind.ESCALATION, {"session": session, "about": turn.index})
    now = timestamp(datetime.now(UTC))
    connection.execute(
        escalations.insert().values(
            position=receipt.index,
            session=session,
            category=category,
            urgent=int(urgent),
            raised_at=now,
            attempts=0,
            send_at=now if send else None,
        )
    )


def queue(connection: Connection, acknowledged_too: bool = False) -> list[Escalation]:
    """Urgent ones first, then the oldest."""
    query = escalations.select().order_by(escalations.c.urgent.desc(), escalations.c.position)
    if not acknowledged_too:
        query = query.where(escalations.c.acknowledged_at.is_(None))
    return [Escalation(**row) for row in connection.execute(query).mappings()]


def count_waiting(connection: Connection) -> int:
    waiting = select(func.count()).where(escalations.c.acknowledged_at.is_(None))
    return connection.execute(waiting).scalar_one()


def acknowledge(connection: Connection, position: int, by: str) -> None:
    waiting = (escalations.c.position == position) & escalations.c.acknowledged_at.is_(None)
    now = timestamp(datetime.now(UTC))
    if not connection.execute(
        escalations.update().where(waiting).values(acknowledged_at=now)
    ).rowcount:
        raise InputError(f"No escalation {position} is waiting. See `handrail risk queue`.")
    chain.append(connection, Kind.ACKNOWLEDGEMENT, {"about": position, "by": by})


def was_delivered(connection: Connection, session: str) -> bool:
    delivered = select(escalations.c.position).where(
        escalations.c.session == session, escalations.c.delivered_at.is_not(None)
    )
    return connection.execute(delivered.limit(1)).first() is not None


def next_due(connection: Connection, now: datetime) -> Escalation | None:
    due = escalations.select().where(escalations.c.send_at <= timestamp(now))
    row = connection.execute(due.order_by(escalations.c.send_at).limit(1)).mappings().first()
    return Escalation(**row) if row else None


def claim(connection: Connection, due: Escalation, until: datetime) -> bool:
    """Keeps other replicas from sending it too. False if one of them was first."""
    unclaimed = (escalations.c.position == due.position) & (escalations.c.send_at == due.send_at)
    claimed = escalations.update().where(unclaimed).values(send_at=timestamp(until))
    return bool(connection.execute(claimed).rowcount)


def note_attempt(connection: Connection, sent: Escalation, delivered: bool, now: datetime) -> None:
    """A notice is never given up on: the wait doubles, up to ten minutes."""
    wait = min(_FIRST_RETRY_SECONDS << min(sent.attempts, 20), _LONGEST_RETRY_SECONDS)
    connection.execute(
        escalations.update()
        .where(escalations.c.position == sent.position, escalations.c.delivered_at.is_(None))
        .values(
            attempts=sent.attempts + 1,
            delivered_at=timestamp(now) if delivered else None,
            send_at=None if delivered else timestamp(now + timedelta(seconds=wait)),
        )
    )
