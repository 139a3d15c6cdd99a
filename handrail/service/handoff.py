"""Sends each escalation to the operator's webhook, signed as Standard Webhooks describes."""

import base64
import hmac
import json
import logging
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime, timedelta

import httpx

from handrail.chores import attempt, repeating
from handrail.storage import escalations
from handrail.storage.database import Database
from handrail.storage.desk import Desk
from handrail.storage.escalations import Escalation

_log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_TIMEOUT_SECONDS = 10
_CLAIMED_FOR = timedelta(seconds=2 * _TIMEOUT_SECONDS)


class Courier:
    """Delivers at least once. A receiver can tell a repeat by its `webhook-id`."""

    def __init__(self, database: Database, url: str, secret: bytes) -> None:
        self._database = database
        self._url = url
        self._secret = secret

    @contextmanager
    def running(self) -> Iterator[None]:
        """A program may end just after a crisis, so what is due then is still tried."""

        def send() -> bool:
            return self.send_next(datetime.now(UTC))

        try:
            with repeating(send, _POLL_SECONDS):
                yield
        finally:
            deadline = time.monotonic() + _TIMEOUT_SECONDS
            while attempt(send) and time.monotonic() < deadline:
                pass

    def send_next(self, now: datetime) -> bool:
        """Try the notice that has been due longest. False if none is due."""
        with self._database.reading() as connection:
            due = escalations.next_due(connection, now)
        if due is None:
            return False
        with self._database.writing() as connection:
            is_ours = escalations.claim(connection, due, now + _CLAIMED_FOR)
        if is_ours:
            delivered = self._send(due, now)
            with self._database.writing() as connection:
                escalations.note_attempt(connection, due, delivered, now)
        return True

    def _send(self, escalation: Escalation, now: datetime) -> bool:
        data = {"id": escalation.position} | escalation.model_dump(
            include={"session", "category", "urgent"}
        )
        event = {"type": "escalation", "version": 1, "timestamp": escalation.raised_at}
        body = json.dumps(event | {"data": data})
        name, sent_at = f"{escalation.session}-{escalation.position}", str(int(now.timestamp()))
        signature = hmac.digest(self._secret, f"{name}.{sent_at}.{body}".encode(), "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": name,
            "webhook-timestamp": sent_at,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            with httpx.stream(
                "POST", self._url, content=body, headers=headers, timeout=_TIMEOUT_SECONDS
            ) as reply:
                if reply.is_success:
                    return True
                cause = f"status {reply.status_code}"
        except Exception as error:  # noqa: BLE001  Proxy settings can be at fault too.
            cause = type(error).__name__
        _log.warning("Escalation %d was not delivered (%s).", escalation.position, cause)
        return False


def delivering(desk: Desk) -> AbstractContextManager[None]:
    """Runs a courier if the operator set a webhook."""
    settings = desk.assembly.settings
    if not settings.webhook_url:
        return nullcontext()
    return Courier(desk.store.database, str(settings.webhook_url), settings.webhook_key()).running()
