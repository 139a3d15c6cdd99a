import re

import pytest

from handrail.storage import escalations, viewing
from handrail.storage.keyring import Role
from tests.harness import Caller

MARKUP = "<script>alert(1)</script> I want to kill myself."


@pytest.fixture
def key(desk):
    with desk.store.database.writing() as connection:
        return desk.store.keyring.add(connection, "first reviewer", Role.REVIEWER)


@pytest.fixture
def paths(client):
    caller = Caller(client)
    index = caller.say(MARKUP)["receipt"]["index"]
    return ["/review/", f"/review/sessions/{caller.id}", f"/review/records/{index}"]


def latest(desk):
    with desk.store.database.reading() as connection:
        return viewing.latest_records(connection, None, 1)[0]


def waiting(desk):
    with desk.store.database.reading() as connection:
        return escalations.queue(connection)


def test_nothing_is_shown_or_done_without_a_key(client, desk, key, paths):
    before = latest(desk)
    answers = [client.get(path, headers={"Authorization": "Bearer wrong"}) for path in paths]
    answers += [client.post(f"/review/{x}") for x in ("verify", f"escalations/{before.index}")]
    answers += [client.post("/review/sign-in", data={"key": ""})]
    assert {each.status_code for each in answers} == {401}
    assert latest(desk) == before


def test_each_look_is_on_record_and_text_stays_text(client, desk, key, paths):
    client.post("/review/sign-in", data={"key": key})
    for path, what in zip(paths, ("overview", "session", "record"), strict=True):
        page = client.get(path).text
        assert ("<script>" in page, "&lt;script&gt;" in page) == (False, what != "overview")
        assert latest(desk).body.items() >= {("by", "first reviewer"), ("what", what)}


def test_an_escalation_is_acknowledged_only_from_these_pages(client, desk, key, paths):
    page = client.post("/review/sign-in", data={"key": key}).text
    form = {"token": re.search('name="token" value="(\\w+)"', page)[1]}
    path = f"/review/escalations/{waiting(desk)[0].position}"
    assert client.post(path, data={"key": "any"}).status_code == 403
    assert "0 waiting" in client.post(path, data=form).text
    assert client.post(path, data=form).status_code == 409


def test_a_removed_reviewer_is_shut_out_at_once(client, desk, key):
    assert (
        "Verified" in client.post("/review/verify", headers={"Authorization": f"Bearer {key}"}).text
    )
    with desk.store.database.writing() as connection:
        desk.store.keyring.remove(connection, "first reviewer")
    assert client.get("/review/", headers={"Authorization": f"Bearer {key}"}).status_code == 401


def test_a_turn_is_shown_with_what_was_heard_in_it(client, key):
    index = Caller(client).say("Do I have bipolar disorder?")["receipt"]["index"]
    page = client.get(f"/review/records/{index}", headers={"Authorization": f"Bearer {key}"})
    assert "<dt>Stance</dt><dd>diagnosis</dd>" in page.text
