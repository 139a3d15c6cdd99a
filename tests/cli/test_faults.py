import shutil
import subprocess
import sys

import pytest

from handrail.home import Home
from tests.harness import environment, run


def overwrite(path):
    path.write_bytes(b"nonsense" * 1000)


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        (lambda home: home.database.unlink(), ["database", "missing", "handrail setup"]),
        (lambda home: overwrite(home.database), ["database", "damaged", "handrail setup"]),
        (lambda home: home.database.write_bytes(b""), ["database", "damaged", "handrail setup"]),
        (lambda home: home.storage_key.unlink(), ["storage.key", "backup"]),
        (lambda home: shutil.rmtree(home.index), ["index", "missing", "handrail setup"]),
        (
            lambda home: overwrite(home.index / "catalog.json"),
            ["damaged", "handrail index rebuild"],
        ),
        (lambda home: home.settings.write_text("modle = 1"), ["Unknown key 'modle'"]),
    ],
)
def test_what_is_broken_is_named_with_the_way_to_mend_it(home, harm, named):
    harm(home)
    done = run(home, "chat")
    assert done.returncode == 2
    assert all(words in done.stderr for words in named), done.stderr
    assert "Traceback" not in done.stderr


def test_setup_mends_the_index_and_keeps_the_key(home, command):
    key, catalog = home.storage_key.read_bytes(), (home.index / "catalog.json").read_bytes()
    overwrite(next((home.index / "shards").iterdir()))
    assert command("setup").exit_code == 0
    assert home.storage_key.read_bytes() == key
    assert (home.index / "catalog.json").read_bytes() == catalog


def test_a_home_that_was_never_set_up_does_not_verify(tmp_path):
    assert run(Home(tmp_path), "audit", "verify").returncode == 2


def test_verifying_imports_no_machine_learning_package(home):
    command = [sys.executable, "-X", "importtime", "-m", "handrail", "audit", "verify"]
    done = subprocess.run(
        command, env=environment(home), capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlalchemy" in imported
    assert not imported & {"numpy", "torch", "llama_cpp", "fastapi"}
