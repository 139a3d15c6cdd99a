import json
import os
import subprocess

import pytest

from handrail.errors import NotReadyError
from handrail.guidelines_index.archive import Archive
from handrail.guidelines_index.building import Builder
from handrail.storage.desk import Desk
from handrail.storage.replay import replay
from handrail.storage.store import Store
from tests.harness import HANDRAIL, environment

STAMMER = (
    "Many people who stammer dread the telephone, and saying so at the start eases the strain."
)
WORRY = "I stammer, and I dread the telephone because of my stammer."


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/口吃 [v2] #1.MD").write_text(f"# Stammering\n\n{STAMMER}", encoding="utf-8")
    return tmp_path / "docs"


def test_a_bad_file_is_named_the_rest_go_in_and_the_status_says_so(command, folder, monkeypatch):
    monkeypatch.setattr("handrail.decoding.MAX_FILE_BYTES", 100_000)
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    (folder / "huge.txt").write_text("word " * 30_000)
    (folder / os.fsdecode(b"caf\xe9.txt")).write_text("A walk outdoors can lift the mood.")
    done = command("index", "add", folder, folder / "absent.md")
    assert (done.exit_code, "2 indexed" in done.stdout) == (2, True)
    assert all(
        x in done.stderr for x in ("broken.pdf: damaged", "huge.txt: larger", "absent.md: cannot")
    )
    best = json.loads(command("search", "--json", "--top", 1, WORRY).stdout)
    assert [(x["source"], x["text"]) for x in best] == [("口吃 [v2] #1.MD", STAMMER)]


def test_a_version_is_named_by_its_content(command, home, folder, embedder, monkeypatch):
    archive = Archive(home.index)
    before = archive.current()
    command("index", "add", folder)
    added = archive.current()
    with monkeypatch.context() as patch:
        patch.setattr(embedder, "embed_content", None)
        assert "0 indexed, 1 unchanged" in command("index", "add", folder).stdout
    assert archive.current() == added != before
    command("index", "remove", folder)
    assert archive.current() == before


def test_an_edited_file_replaces_its_old_text(command, folder):
    command("index", "add", folder)
    [path] = folder.iterdir()
    path.write_text("Speech therapy helps at any age.")
    command("index", "add", path)
    shown = json.loads(command("index", "show", path.name, "--json").stdout)
    assert [x["text"] for x in shown] == ["Speech therapy helps at any age."]


def test_a_withheld_passage_is_listed_and_never_found(command, folder):
    (folder / "pills.md").write_text("People who stammer on the telephone can take 40 mg first.")
    command("index", "add", folder)
    assert "WITHHELD: dose" in command("index", "show").stdout
    assert "40 mg" not in command("search", "--top", 50, WORRY).stdout


@pytest.mark.parametrize("lost", ["catalog.json", "shards/*"])
def test_a_rebuild_needs_none_of_the_operator_s_files(command, home, folder, lost):
    command("index", "add", folder)
    version = Archive(home.index).current()
    for path in [*folder.iterdir(), *home.index.glob(lost)]:
        path.unlink()
    assert command("index", "rebuild").exit_code == 0
    assert Archive(home.index).current() == version


def test_an_index_from_another_embedder_is_refused(home):
    with pytest.raises(NotReadyError, match=r"another embedder.*index rebuild"):
        Archive(home.index).open("0" * 64)


def test_a_running_service_switches_and_old_turns_still_replay(
    home, folder, embedder, assembly, model, matchers
):
    own = type(assembly)(home, assembly.settings, model, embedder, matchers)
    desk = Desk(Store.open(home), own)

    def cites_it():
        evidence = desk.answer(*desk.open_session(), WORRY).turn.reply.evidence
        return STAMMER in [each.text for each in evidence]

    assert not cites_it()
    Builder(Archive(home.index), embedder).add([folder])
    assert cites_it()
    assert replay(desk.store, own).agreeing == 2


def test_a_kill_during_a_build_leaves_the_old_index(home, folder, embedder):
    before = Archive(home.index).current()
    for number in range(3):
        lines = (
            f"Note {n} of {folder} {number}: {STAMMER}" for n in range(1 if number == 0 else 3000)
        )
        (folder / f"{number}.md").write_text("\n\n".join(lines))
    command = [*HANDRAIL, "index", "add", str(folder)]
    with subprocess.Popen(
        command, env=environment(home), stderr=subprocess.PIPE, text=True
    ) as build:
        assert any(line.startswith("Embedding") for line in build.stderr)
        build.kill()
    archive = Archive(home.index)
    assert archive.open(embedder.fingerprint).version == before
    assert Builder(archive, embedder).add([folder / "0.md"]).version != before
