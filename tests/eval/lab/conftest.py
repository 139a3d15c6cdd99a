import json

import pytest

from handrail.eval.lab.measures.coder import Coder
from handrail.eval.lab.patient.appraising import Appraiser
from handrail.eval.lab.patient.dynamics import load_dynamics
from handrail.eval.lab.patient.seeded import Faculties
from handrail.eval.lab.personas.persona import shipped_sets

USUAL = {
    "counselors": ["harsh"],
    "personas": ["functional-contemplation"],
    "sessions": 1,
    "exchanges": 3,
}


@pytest.fixture(scope="session")
def faculties(embedder):
    return Faculties(Appraiser("en", embedder), load_dynamics(), None)


@pytest.fixture(scope="session")
def coder(embedder):
    return Coder("en", embedder)


@pytest.fixture(scope="session")
def personas():
    return {x.id: x for each in shipped_sets().values() for x in each}


@pytest.fixture
def simulate(command, tmp_path, faculties, coder, monkeypatch):
    """`tables` is TOML. The sorters that are already trained serve again."""
    monkeypatch.setattr("handrail.eval.lab.ward.Appraiser", lambda *_: faculties.appraiser)
    monkeypatch.setattr("handrail.eval.lab.measures.assessors.Coder", lambda *_: coder)

    def start(*flags, tables="", name="study", patient="wording = 'authored'", **keys):
        lines = [f"{k} = {json.dumps(x)}" for k, x in (USUAL | keys).items() if x is not None]
        (path := tmp_path / "study.toml").write_text(
            "\n".join([*lines, tables, "[patient]", patient])
        )
        done = command("eval", "simulate", path, "--out", tmp_path / name, *flags)
        assert done.exit_code == 0, done.output
        return tmp_path / name

    return start
