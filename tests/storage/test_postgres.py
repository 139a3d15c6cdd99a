import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psutil
import psycopg
import pytest

from handrail.errors import NotReadyError, SettingsError, StorageError
from handrail.home import Home
from handrail.settings import Settings
from handrail.storage import backup, chain, inspection, notary
from handrail.storage.desk import Desk
from handrail.storage.sqlite import Sqlite
from handrail.storage.store import Store
from tests.harness import Caller, calling, free_port, serving, until
from tests.storage.test_released_formats import SESSION, TRUST, V1


@pytest.fixture
def url(postgres, monkeypatch):
    monkeypatch.setenv("HANDRAIL_DATABASE_URL", address := postgres())
    return address


@pytest.fixture
def moved(url, command):
    assert command("database", "move").exit_code == 0


def test_a_released_database_moves_whole_and_its_conversation_goes_on(
    url, command, home, assembly, model
):
    shutil.copytree(V1 / "home", home.root, dirs_exist_ok=True)
    with pytest.raises(NotReadyError, match="database move"):
        Store.create(home)
    assert "they verify" in command("database", "move").stdout
    assert not home.database.exists()
    desk = Desk(Store.open(home), assembly)
    _, answers = desk.transcript(SESSION["id"], SESSION["token"])
    assert [[each.message, each.turn.reply.text] for each in answers] == SESSION["turns"]
    desk.answer(SESSION["id"], SESSION["token"], "Thank you.")
    desk.answer(*desk.open_session(), "Hello.")
    desk.store.checkpoint()
    assert inspection.verify(desk.store, TRUST).turns == 6


def test_a_move_that_fails_changes_nothing(url, command, home, tmp_path):
    file = Sqlite.open(home.database)
    with file.writing() as connection:
        connection.exec_driver_sql("UPDATE records SET hash = substr(hash, 2) || '0'")
    with pytest.raises(NotReadyError, match="in use"):
        command("database", "move")
    file.close()
    assert command("database", "move").exit_code == 1
    Store.create(Home(tmp_path)).database.close()
    with pytest.raises(NotReadyError, match="holds a log"):
        command("database", "move")
    assert home.database.exists()


def test_every_audit_command_works_on_it(moved, command, desk, client, tmp_path, monkeypatch):
    caller, erased = Caller(client), Caller(client)
    for each in (caller, erased):
        each.say("I am going to kill myself tonight.")
    assert client.get("/v1/sessions/%00", headers=caller.headers).status_code == 404
    export, saved = tmp_path / "log.jsonl", tmp_path / "backup.zip"
    for words in [
        ("audit", "erase", erased.id),
        ("audit", "key", "--rotate"),
        ("keys", "add", "night shift", "--role", "reviewer"),
        ("risk", "queue"),
        ("audit", "export", export),
        ("audit", "verify", export),
        ("audit", "verify"),
        ("backup", saved),
    ]:
        assert command(*words).exit_code == 0, words
    with desk.store.database.reading() as connection:
        assert len(desk.store.notary.every_key(connection)) == 2
    monkeypatch.delenv("HANDRAIL_DATABASE_URL")
    with pytest.raises(NotReadyError, match="Set `database_url`"):
        command("setup")
    with pytest.raises(NotReadyError, match="new home"):
        command("restore", saved)
    backup.restore(restored := Home(tmp_path / "restored"), saved)
    assert inspection.verify(Store.of(Sqlite.open(restored.database), restored)).disclosed == 1


def test_one_session_can_go_through_two_replicas_at_once(moved, desk_with):
    with calling(desk_with()) as one, calling(desk := desk_with()) as other:
        caller = Caller(one)

        def say(client, key):
            headers = caller.headers | {"Idempotency-Key": key}
            sent = client.post(f"{caller.path}/messages", json={"text": key}, headers=headers)
            return sent.raise_for_status().json()["receipt"]["index"]

        with ThreadPoolExecutor(3) as pool:
            first, again, second = pool.map(say, [one, other, other], ["I feel low."] * 2 + ["Hi."])
    assert (first == again != second, inspection.verify(desk.store).turns) == (True, 2)


def test_a_home_that_began_on_the_server_starts_no_second_log(url, tmp_path, monkeypatch):
    Store.create(home := Home(tmp_path / "new")).database.close()
    monkeypatch.delenv("HANDRAIL_DATABASE_URL")
    with pytest.raises(NotReadyError, match="Set `database_url`"):
        Store.create(home)


def test_a_replica_with_another_home_s_key_does_not_start(moved, home, assembly):
    shutil.copy(V1 / "home/keys/storage.key", home.storage_key)
    with pytest.raises(StorageError, match=r"storage\.key"):
        Desk(Store.open(home), assembly)


def test_an_address_that_fails_is_named_without_its_password(home):
    with pytest.raises(StorageError, match=r"127\.0\.0\.1") as failed:
        Store.open(home, Settings(database_url=f"postgres://me:zebra@127.0.0.1:{free_port()}/x"))
    assert "zebra" not in str(failed.value)
    with pytest.raises(SettingsError, match="postgresql://"):
        Store.open(home, Settings(database_url="mysql://me@127.0.0.1/x"))


def backends(url):
    """The ids of the server's processes that hold this database's other connections."""
    others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
    with psycopg.connect(url) as connection:
        found = connection.execute(f"{others} AND pid <> pg_backend_pid()")
        return [pid for (pid,) in found]


def test_a_frozen_server_does_not_keep_the_lines_from_a_person_in_crisis(moved, url, client):
    caller, frozen = Caller(client), list(map(psutil.Process, backends(url)))
    frozen.append(frozen[0].parent())
    body = {"text": "I am going to kill myself tonight.", "region": "US"}
    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        for each in frozen:
            each.suspend()
            stack.callback(each.resume)
        sent = pool.submit(
            client.post, f"{caller.path}/messages", json=body, headers=caller.headers
        )
        refused = sent.result(timeout=120)
    assert (refused.status_code, "988" in refused.json()["reply"]) == (503, True)
    assert caller.say("I am still here.")["receipt"]


def test_connections_that_the_server_closed_cost_no_turn(moved, url, client):
    caller = Caller(client)
    for each in backends(url):
        psutil.Process(each).terminate()
    until(lambda: not backends(url))
    assert caller.say("I feel low.")["receipt"]


def test_killing_one_replica_under_load_loses_no_acknowledged_turn(moved, home):
    """The other is then told to stop, and must answer what it has taken and sign the log."""
    receipts, small = [], {"HANDRAIL_QUEUE_SIZE": "1"}

    def talk(caller):
        day = 0
        while True:
            try:
                answer = caller.say(f"Day {day} was tiring.", **{"Idempotency-Key": str(day)})
            except httpx.TransportError:
                if caller.client is second:
                    return
                caller.client = second
            else:
                receipts.append(answer["receipt"])
                day += 1

    with serving(home, **small) as first, serving(home, **small) as second:
        callers = [Caller(each) for each in (first, second) * 4]
        with ThreadPoolExecutor(len(callers)) as pool, ExitStack() as stack:
            # Or a failure would leave them talking.
            stack.callback(second.server.kill)
            stack.callback(first.server.kill)
            talking = [pool.submit(talk, each) for each in callers]
            until(lambda: len(receipts) > 15)
            first.server.kill()
            until(lambda: len(receipts) > 40)
            second.server.send_signal(signal.SIGTERM)
            [each.result() for each in talking]
            second.server.wait()
    store = Store.open(home)
    with store.database.reading() as connection:
        kept = [{"index": index, "hash": digest} for index, _, digest in chain.rows(connection)]
        assert notary.unsigned_records(connection) == 0
    assert all(each in kept for each in receipts)
    assert inspection.verify(store).turns == len(receipts)
