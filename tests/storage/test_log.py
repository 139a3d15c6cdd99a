import json
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from handrail.audit.faults import BrokenChainError, Fault
from handrail.errors import NotReadyError
from handrail.storage import chain, inspection, schema
from handrail.storage.replay import replay
from handrail.storage.sqlite import Sqlite
from handrail.storage.store import Store

DRAFT = "You keep turning the argument over long after it ends."


@pytest.fixture
def session(desk):
    """Records 2 and 3 are its turns."""
    session = desk.open_session()
    desk.answer(*session, "I keep thinking about an argument with a friend.")
    desk.answer(*session, "It was about money.")
    return session


def execute(home, statement):
    with closing(sqlite3.connect(home.database)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_a_turn_s_record_names_what_made_it_and_holds_no_text(desk, session):
    with desk.store.database.reading() as connection:
        _, canonical, _ = list(chain.rows(connection))[2]
    hashes = json.loads(canonical)["body"]["provenance"]
    assert all(
        len(hashes[x]) == 64
        for x in ("code", "model", "index", "classifier", "content", "settings")
    )
    assert b"argument" not in canonical


@pytest.mark.parametrize(
    ("statement", "index", "fault"),
    [
        ("UPDATE records SET canonical = replace(canonical, 'dialogue', 'x')", 2, Fault.ALTERED),
        ("DELETE FROM records WHERE position = 1", 1, Fault.MISPLACED),
        ("DELETE FROM records WHERE position = 3", 3, Fault.MISPLACED),
        ("DELETE FROM records", 0, Fault.MISPLACED),
        ("DELETE FROM checkpoints", 0, Fault.UNSIGNED),
        ("DELETE FROM turns WHERE position = 3", 3, Fault.CONTENT_MISSING),
        ("INSERT INTO holders VALUES ('x', 'y', 'client')", 3, Fault.NOT_IN_EFFECT),
        ("DELETE FROM sessions", 2, Fault.CONTENT_MISSING),
        (
            "UPDATE turns SET sealed_content = (SELECT sealed_content FROM turns LIMIT 1)",
            3,
            Fault.CONTENT_ALTERED,
        ),
    ],
)
def test_tampering_is_caught_and_placed(home, desk, session, statement, index, fault):
    assert inspection.verify(desk.store).turns == 2
    execute(home, statement)
    with pytest.raises(BrokenChainError) as raised:
        inspection.verify(desk.store)
    assert (raised.value.index, raised.value.fault) == (index, fault)


def test_verify_exits_with_1_on_a_broken_chain(home, session, command):
    execute(home, "DELETE FROM records WHERE position = 1")
    done = command("audit", "verify")
    assert (done.exit_code, "Record 1" in done.stdout) == (1, True)


def test_erasing_leaves_no_key_in_the_files_and_the_chain_verifies(home, desk, session, command):
    [(sealed_key,)] = execute(home, "SELECT sealed_key FROM session_keys")
    assert command("audit", "erase", session[0]).exit_code == 0
    assert not any(sealed_key in path.read_bytes() for path in home.root.glob("handrail.db*"))
    assert inspection.verify(desk.store).disclosed == 0


def test_replay_finds_a_turn_that_comes_out_differently(desk, session, model):
    assert replay(desk.store, desk.assembly).agreeing == 2
    model.reset([DRAFT])
    assert replay(desk.store, desk.assembly).differing == [2]


def test_an_erased_turn_is_not_counted_as_agreeing(desk, session):
    desk.erase(*session)
    result = replay(desk.store, desk.assembly)
    assert (result.agreeing, result.not_replayed) == (0, {"erased": 2})


def test_a_turn_from_another_model_is_not_counted_as_agreeing(session, command):
    done = command("audit", "replay")
    assert done.stdout.startswith("0 agree, 0 differ, 2 not replayed.")
    assert "different model, settings" in done.stdout


def test_the_migrations_lead_to_the_schema(desk):
    with desk.store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_database_from_a_newer_release_is_refused(home):
    execute(home, "UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(NotReadyError, match="newer release"):
        Sqlite.open(home.database)


def test_a_lost_key_is_never_replaced_while_there_is_a_log(home, session):
    home.storage_key.unlink()
    with pytest.raises(NotReadyError, match="backup"):
        Store.create(home)
