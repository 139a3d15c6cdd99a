import random
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from handrail.audit.record import Kind
from handrail.errors import StorageError, UnknownSessionError
from handrail.home import Home
from handrail.settings import Settings
from handrail.storage import inspection, notary, viewing
from handrail.storage.desk import Desk
from handrail.storage.housekeeping import erase_idle, housekeeping
from handrail.storage.schema import session_keys, sessions
from handrail.storage.store import Store
from tests.harness import CannedAssembly


@pytest.fixture
def store(tmp_path):
    store = Store.create(Home(tmp_path))
    yield store
    store.database.close()


def unsigned(store):
    with store.database.reading() as connection:
        return notary.unsigned_records(connection)


def test_a_checkpoint_is_made_by_count(store):
    desk = Desk(store, CannedAssembly(checkpoint_records=4))
    session = desk.open_session()
    assert [desk.answer(*session, "hi") and unsigned(store) for _ in range(4)] == [2, 3, 0, 1]
    assert "no checkpoint covers" in inspection.verify(store).not_established[1]


def test_a_checkpoint_is_made_by_time(store):
    with housekeeping(store, Settings(checkpoint_seconds=0.01)):
        for _ in range(2):
            store.note(Kind.ACCESS, {})
            assert any(not unsigned(store) for _ in range(100_000))


def test_a_checkpoint_is_made_at_shutdown(store):
    with housekeeping(store, Settings()):
        store.note(Kind.ACCESS, {})
    assert not unsigned(store)


def test_only_idle_sessions_expire(store):
    desk = Desk(store, CannedAssembly())
    session, now = desk.open_session(), datetime.now(UTC)
    desk.answer(*session, "hi")
    assert erase_idle(store, 30, now + timedelta(days=29)) == 0
    assert erase_idle(store, 30, now + timedelta(days=31)) == 1
    with pytest.raises(UnknownSessionError):
        desk.transcript(*session)
    assert inspection.verify(store).disclosed == 0


def test_a_change_of_index_while_running_is_on_record_before_its_first_turn(store):
    assembly = CannedAssembly()
    desk = Desk(store, assembly)
    session = desk.open_session()
    assembly.provenance = assembly.provenance.but(index="new")
    index = desk.answer(*session, "hi").receipt.index
    record = viewing.show_record(store, index - 1, by="test").record
    assert (record.kind, record.body["changed"]) == ("change", ["index"])


def test_no_erased_key_stays_in_the_files_of_a_busy_database(store, tmp_path):
    chance, conversations = random.Random(0), store.conversations
    with store.database.writing() as connection:
        ids = [conversations.open(connection, b"")[0] for _ in range(400)]
        keys = dict(zip(ids, connection.scalars(select(session_keys.c.sealed_key)), strict=True))
        for each in chance.choices(ids, k=800):
            grown = sessions.update().values(sealed_state=bytes(chance.randrange(1500)))
            connection.execute(grown.where(sessions.c.id == each))
    store.database.scrub()
    with store.database.writing() as connection:
        for each in (erased := chance.sample(ids, 200)):
            conversations.erase(connection, each, by="operator")
    store.database.scrub()
    files = b"".join(path.read_bytes() for path in tmp_path.glob("handrail.db*"))
    assert {each for each in ids if keys[each] not in files} == set(erased)


def test_a_past_rewritten_without_the_storage_key_is_never_signed(store):
    store.note(Kind.ACCESS, {})
    store.checkpoint()
    with store.database.writing() as connection:
        connection.exec_driver_sql("DELETE FROM checkpoints WHERE size > 1")
    with pytest.raises(StorageError, match="altered"):
        store.checkpoint()
