import subprocess
import sys
from pathlib import Path

import pytest
from sqlalchemy import event

from handrail.home import Home
from handrail.storage import chain, inspection
from handrail.storage.store import Store
from tests.harness import Caller

CRISIS = "I am going to kill myself tonight."


def test_no_acknowledged_turn_is_lost_to_a_hundred_kills_of_two_writers(tmp_path):
    store = Store.create(Home(tmp_path))
    store.database.close()
    command = [sys.executable, "-m", "tests.storage.writers", tmp_path, "100"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    receipts = done.stdout.splitlines()
    with store.database.reading() as connection:
        kept = {f"{index} {digest}" for index, _, digest in chain.rows(connection)}
    assert len(set(receipts)) == len(receipts) > 50
    assert set(receipts) <= kept
    assert inspection.verify(store).turns >= len(receipts)


@pytest.fixture
def fill_disk(desk):
    """SQLite then fails as it does on a full disk, with SQLITE_FULL."""

    def limit(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    def fill(full=True):
        (event.listen if full else event.remove)(desk.store.database._engine, "checkout", limit)
        desk.store.database.close()

    return fill


def test_on_a_full_disk_a_turn_fails_clearly_and_can_be_sent_again(client, desk, fill_disk):
    caller, message = Caller(client), "Work has been tiring. " * 300
    fill_disk()
    refused = caller.post(message)
    assert (refused.status_code, "audit log" in refused.json()["detail"]) == (503, True)
    assert "reply" not in refused.json()
    fill_disk(False)
    assert caller.say(message)["receipt"]
    assert inspection.verify(desk.store).turns == 1


def test_on_a_full_disk_a_person_in_crisis_still_gets_the_lines(client, fill_disk):
    caller = Caller(client, region="GB")
    fill_disk()
    refused = caller.post(f"{CRISIS} " * 150)
    assert (refused.status_code, "116 123" in refused.json()["reply"]) == (503, True)


def test_they_get_them_even_when_the_session_cannot_be_read(client, desk):
    caller = Caller(client)
    with desk.store.database.writing() as connection:
        connection.exec_driver_sql("DROP TABLE escalations")
    body = {"text": CRISIS, "region": "US"}
    refused = client.post(f"{caller.path}/messages", json=body, headers=caller.headers)
    assert (refused.status_code, "988" in refused.json()["reply"]) == (503, True)
