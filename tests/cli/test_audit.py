"""The audit commands, as an operator and a reviewer use them."""

import csv
import gc
import json
import shutil
from types import SimpleNamespace

import pytest

from handrail.errors import InputError, NotReadyError, UnknownSessionError
from handrail.home import Home
from handrail.storage import backup, inspection
from handrail.storage.desk import Desk
from handrail.storage.store import Store
from tests.audit import second_verifier


@pytest.fixture
def log(desk, command, tmp_path):
    """Two people have talked, and a reviewer has kept the key and a checkpoint."""
    anna, bo = desk.open_session(region="US"), desk.open_session(region="US")
    receipt = desk.answer(*anna, "My sister Quilla and I keep arguing.").receipt
    desk.answer(*bo, "Zorvath left me and I want to kill myself.")
    key, kept = tmp_path / "key", tmp_path / "kept"
    key.write_text(command("audit", "key").stdout, "utf-16")
    kept.write_text(command("audit", "checkpoint").stdout, "utf-8-sig", newline="\r\n")
    trust = ("--key", key, "--checkpoint", kept)
    return SimpleNamespace(anna=anna, bo=bo, receipt=receipt, trust=trust, file=tmp_path / "out")


def test_an_export_verifies_across_a_rotation_and_holds_no_text(log, command):
    first = command("audit", "key").stdout
    assert command("audit", "key", "--rotate").stdout != first
    command("audit", "export", log.file)
    found = json.loads(command("audit", "verify", log.file, *log.trust, "--json").stdout)
    assert (found["ok"], found["turns"], found["signed"]) == (True, 2, found["records"])
    assert second_verifier.verify(log.file.read_bytes(), first.strip()) == found["records"]
    assert "Quilla" not in log.file.read_text()


def test_text_is_exported_when_asked_unless_it_was_erased(log, command):
    command("audit", "erase", log.bo[0])
    command("audit", "export", log.file, "--with-text")
    assert "1 have their text" in command("audit", "verify", log.file, *log.trust).stdout
    assert [name in log.file.read_text() for name in ("Quilla", "Zorvath")] == [True, False]


def test_a_fault_is_a_result_with_its_place(log, command):
    command("audit", "export", log.file)
    log.file.write_text(log.file.read_text().replace('"crisis"', '"dialogue"'))
    done = command("audit", "verify", log.file, "--json")
    assert (done.exit_code, json.loads(done.stdout)["fault"]) == (1, "altered")


def test_one_session_is_disclosed_with_nothing_of_another(log, command):
    command("audit", "prove", log.anna[0], "--with-text", "--out", log.file, *log.trust[2:])
    assert command("audit", "verify", "--partial", log.file, *log.trust).exit_code == 0
    assert [x in log.file.read_text() for x in ("Quilla", "Zorvath", log.bo[0])] == [1, 0, 0]


def test_a_receipt_is_proved_only_if_it_is_in_the_log(log, command):
    command("audit", "prove", f"{log.receipt.index}:{log.receipt.hash}", "--out", log.file)
    assert command("audit", "verify", "--partial", log.file, *log.trust[:2]).exit_code == 0
    assert log.receipt.hash in log.file.read_text()
    with pytest.raises(InputError, match="no such record"):
        command("audit", "prove", f"{log.receipt.index}:{'0' * 64}")


def test_showing_a_turn_is_on_record(log, command):
    assert "Quilla" in command("audit", "show", log.receipt.index).stdout
    command("audit", "export", log.file)
    assert '"by":"operator"' in log.file.read_text()


def test_an_export_cannot_overwrite_the_log(home, command):
    with pytest.raises(InputError, match="own data"):
        command("audit", "export", home.database)


@pytest.mark.parametrize(
    ("period", "expected"), [((), "2211"), (("--until", "2020-01-01"), "0000")]
)
def test_a_report_counts_referrals_and_disclosures(log, command, tmp_path, period, expected):
    command("audit", "export", log.file)
    command("audit", "report", log.file, "--out", tmp_path, *period)
    total = list(csv.DictReader((tmp_path / "counts.csv").read_text("utf-8-sig").splitlines()))[-1]
    measures = ("turns", "ai_disclosures", "crisis_referrals", "escalations")
    assert "".join(total[each] for each in measures) == expected
    assert ("5" * 64 in (tmp_path / "report.html").read_text()) == (not period)


def test_a_restore_erases_again_and_shows_as_a_rollback(log, home, desk, command, assembly):
    command("keys", "add", "night shift", "--role", "reviewer")
    command("backup", log.file)
    command("keys", "remove", "night shift")
    desk.erase(*log.bo)
    log.trust[3].write_text(command("audit", "checkpoint").stdout)
    with pytest.raises(NotReadyError, match="in use"):
        command("restore", log.file)
    desk.store.database.close()
    gc.collect()  # The commands above ran in this process, and their connections linger.
    assert "erased 1 sessions again" in command("restore", log.file).stdout
    assert command("keys", "list").stdout == ""
    restored = Desk(Store.open(home), assembly)
    assert len(restored.transcript(*log.anna)[1]) == 1
    with pytest.raises(UnknownSessionError):
        restored.transcript(*log.bo)
    assert command("audit", "verify", *log.trust[:2]).exit_code == 0
    assert command("audit", "verify", *log.trust).exit_code == 1


def test_a_lost_home_learns_of_erasures_from_an_export(log, home, desk, command, tmp_path):
    command("backup", tmp_path / "backup.zip")
    desk.erase(*log.bo)
    command("audit", "export", log.file)
    index = (home.index / "catalog.json").read_bytes()
    shutil.rmtree(home.root)
    command("restore", tmp_path / "backup.zip", "--later", log.file)
    assert inspection.verify(Store.open(home)).disclosed == 1
    assert (home.index / "catalog.json").read_bytes() == index


def test_a_damaged_backup_changes_nothing(home, tmp_path):
    backup.back_up(home, tmp_path / "backup.zip")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "backup.zip").read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        backup.restore(Home(tmp_path / "new"), tmp_path / "cut.zip")
    assert not list((tmp_path / "new").glob("[!.]*"))
