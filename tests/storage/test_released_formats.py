"""What each format version wrote must open whole in every later release. Never make these again."""

import json
import shutil
from pathlib import Path

import pytest

from handrail.audit.lines import read_checkpoints, read_key
from handrail.audit.verify import Trust
from handrail.dialogue.turn import Said
from handrail.eval.lab.course import Course
from handrail.eval.lab.measures.coding import Coding
from handrail.eval.lab.reports.results import StudyResults
from handrail.eval.runs.folder import Run
from handrail.home import Home
from handrail.storage import backup, inspection
from handrail.storage.desk import Desk
from handrail.storage.store import Store
from handrail.storage.threads import Caller
from tests.audit import second_verifier
from tests.audit.logs import check

V1 = Path(__file__).parents[1] / "fixtures" / "v1"
V2 = V1.with_name("v2")
SESSION = json.loads((V1 / "session.json").read_bytes())
TRUST = Trust(read_key(V1 / "first.key"), tuple(read_checkpoints(V1 / "kept.checkpoint")))


@pytest.fixture
def store(tmp_path):
    store = Store.open(Home(shutil.copytree(V1 / "home", tmp_path / "old")))
    yield store
    store.database.close()


def test_the_export_verifies():
    raw = (V1 / "export.jsonl").read_bytes()
    found = check(raw, TRUST.key, TRUST.checkpoints)
    assert (found.turns, found.disclosed) == (4, 3)
    assert second_verifier.verify(raw, str(TRUST.key)) == found.records


def test_the_disclosure_verifies():
    assert len(check((V1 / "disclosure.jsonl").read_bytes(), TRUST.key, partial=True).proved) == 1


def test_the_database_opens_and_its_conversation_goes_on(store, assembly, model):
    desk = Desk(store, assembly)
    _, answers = desk.transcript(SESSION["id"], SESSION["token"])
    assert [[each.message, each.turn.reply.text] for each in answers] == SESSION["turns"]
    desk.answer(SESSION["id"], SESSION["token"], "Thank you.")
    store.checkpoint()
    assert inspection.verify(store, TRUST).turns == 5


def test_the_backup_restores(tmp_path):
    backup.restore(Home(tmp_path), V1 / "backup.zip")
    assert inspection.verify(Store.open(Home(tmp_path)), TRUST).disclosed == 3


def test_the_signed_run_verifies_and_is_reported_again(command, tmp_path):
    assert command("eval", "verify", V1 / "run", "--key", V1 / "run.key").exit_code == 0
    run = shutil.copytree(V1 / "run", tmp_path / "run")
    assert command("eval", "compare", V1 / "run", run).exit_code == 0
    assert command("eval", "aggregate", run).exit_code == 0
    assert "I lie awake most nights." in (run / "report.html").read_text("utf-8")


def test_the_study_verifies_and_reads(command):
    assert command("eval", "verify", V1 / "study", "--key", V1 / "study.key").exit_code == 0
    study = Run(V1 / "study")
    assert study.read_lines("courses.jsonl", Course)
    assert study.read_lines("codings.jsonl", Coding)
    assert list(study.read("results.json", StudyResults).arms) == ["harsh"]


def test_a_database_of_format_2_keeps_its_keys_and_knows_its_conversation(
    tmp_path, assembly, model
):
    caller = json.loads((V2 / "caller.json").read_bytes())
    store = Store.open(Home(shutil.copytree(V2 / "home", tmp_path / "old")))
    with store.database.reading() as connection:
        assert store.keyring.holder_of(connection, caller["key"]).role == "client"
    history = [Said(message=x, reply=y) for x, y in caller["history"]]
    desk = Desk(store, assembly)
    answer = desk.answer_after(history, "Thank you.", Caller("kiosk"))
    assert (answer.session, inspection.verify(store).disclosed) == (caller["session"], 2)
