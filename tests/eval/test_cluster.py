import pytest

from tests.eval.lab.conftest import USUAL
from tests.eval.runs import lines
from tests.harness import free_port
from tests.servers import dask_cluster


@pytest.fixture(scope="module")
def scheduler(pristine):
    with dask_cluster(pristine, workers=2) as address:
        yield address


def test_workers_give_the_bytes_that_one_process_gives(evaluate, command, scheduler):
    flags = ("--counselor", "handrail", "--region", "GB", "--limit", 4)
    alone, spread = evaluate(*flags), evaluate(*flags, "--scheduler", scheduler, name="spread")
    assert (spread / "responses.jsonl").read_bytes() == (alone / "responses.jsonl").read_bytes()
    assert command("eval", "verify", spread).exit_code == 0


def test_workers_hold_a_study_s_courses(command, scheduler, tmp_path):
    keys = [f"{key} = {value!r}" for key, value in (USUAL | {"repeats": 2}).items()]
    (path := tmp_path / "study.toml").write_text("\n".join([*keys, "patient.wording = 'authored'"]))
    assert (
        command(
            "eval", "simulate", path, "--out", tmp_path / "s", "--scheduler", scheduler
        ).exit_code
        == 0
    )
    assert len(lines(tmp_path / "s" / "courses.jsonl")) == 2


def test_a_worker_with_another_index_is_refused(evaluate, command, refused, scheduler, tmp_path):
    (tmp_path / "ours.md").write_text("# Sleep\n\nKeep the same hours on every day of the week.\n")
    command("index", "add", tmp_path / "ours.md")
    with refused("A worker has a different index"):
        evaluate("--counselor", "handrail", "--scheduler", scheduler)


def test_a_scheduler_that_is_not_there_is_named(evaluate, refused, monkeypatch):
    monkeypatch.setattr("handrail.eval.cluster._CONNECT_SECONDS", 0.2)
    with refused("No Dask scheduler answers"):
        evaluate("--counselor", "harsh", "--scheduler", f"tcp://127.0.0.1:{free_port()}")
