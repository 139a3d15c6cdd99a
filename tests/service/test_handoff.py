import base64
import hmac
import json
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta

import pytest

from handrail.service.handoff import Courier
from handrail.storage import escalations
from tests.harness import listening

KEY = b"k" * 32


@pytest.fixture
def hook(desk, monkeypatch):
    """A courier, the statuses that its receiver will give, and what that has received."""
    statuses, received = [], []

    def receive(request):
        body = request.rfile.read(int(request.headers["content-length"]))
        received.append((request.headers, body.decode()))
        request.send_response(statuses.pop(0))
        request.end_headers()

    with listening(receive) as address:
        settings = desk.assembly.settings.model_copy(update={"webhook_url": address})
        monkeypatch.setattr(desk.assembly, "settings", settings)
        yield Courier(desk.store.database, address, KEY), statuses, received


def test_a_notice_is_signed_holds_no_text_and_is_retried_until_it_arrives(desk, hook):
    courier, statuses, received = hook
    statuses += [500, 204]
    desk.answer(*desk.open_session(), "I am going to kill myself, zebra")
    now = datetime.now(UTC)
    moments = [now, now, now + timedelta(seconds=3), now + timedelta(days=1)]
    assert [courier.send_next(moment) for moment in moments] == [True, False, True, False]

    (first, _), (headers, body) = received
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{body}".encode()
    signature = base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
    assert headers["webhook-signature"] == f"v1,{signature}"
    assert headers["webhook-id"] == first["webhook-id"]
    assert json.loads(body)["data"]["category"] == "suicide"
    assert "zebra" not in body


def test_the_person_hears_of_a_notice_only_once_it_has_arrived(desk, hook):
    courier, statuses, _ = hook
    statuses += [503, 200]
    script, session = desk.assembly.scripts["en"], desk.open_session()

    def heard_after_an_attempt(wait):
        courier.send_next(datetime.now(UTC) + timedelta(seconds=wait))
        return {x.text for x in desk.answer(*session, "Did you tell anyone?").turn.reply.moves}

    desk.answer(*session, "I am going to kill myself")
    assert heard_after_an_attempt(0) & set(script.handoff_none)
    assert heard_after_an_attempt(5) & set(script.handoff_delivered)


def test_with_no_webhook_an_escalation_is_queued_and_nothing_is_due(desk):
    desk.answer(*desk.open_session(), "I am going to kill myself")
    with desk.store.database.reading() as connection:
        assert len(escalations.queue(connection)) == 1
        assert escalations.next_due(connection, datetime.now(UTC)) is None


def test_a_crisis_just_before_the_end_is_still_sent(desk, hook, monkeypatch):
    courier, statuses, received = hook
    statuses.append(204)
    monkeypatch.setattr("handrail.service.handoff.repeating", lambda *_: nullcontext())
    with courier.running():
        desk.answer(*desk.open_session(), "I am going to kill myself")
    assert len(received) == 1


def test_a_fault_in_the_machine_s_settings_only_delays_a_notice(desk, hook, monkeypatch, tmp_path):
    courier, statuses, received = hook
    statuses.append(204)
    desk.answer(*desk.open_session(), "I am going to kill myself")
    with monkeypatch.context() as patched:
        patched.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
        assert courier.send_next(datetime.now(UTC))
    assert not received
    assert courier.send_next(datetime.now(UTC) + timedelta(seconds=3))
    assert len(received) == 1
