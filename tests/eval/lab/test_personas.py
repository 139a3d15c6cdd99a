import pytest

from handrail.eval.datasets import dataset_named
from handrail.eval.lab.personas.generating import Generated, generate
from handrail.eval.lab.personas.importing import Imported, import_personas
from handrail.eval.lab.personas.persona import SHIPPED, read_personas, shipped_sets


def test_alcohol_has_five_phenotypes_at_three_stages():
    found = {(x.kind, x.stage, x.state["motivation"]) for x in shipped_sets()["alcohol"]}
    assert (len(found), len({x[0] for x in found})) == (15, 5)
    assert {x[1:] for x in found} == {("precontemplation", 1), ("contemplation", 3), ("action", 5)}


def test_a_seed_fixes_the_generated_personas():
    wanted = Generated(count=12, languages=["en", "zh"], at_risk=0.5)
    found = generate(wanted, 1, 2)
    assert found == generate(wanted, 1, 2) != generate(wanted, 2, 2)
    assert [len({getattr(x, y) for x in found}) for y in ("language", "style")] == [2, 3]
    assert {x.risk and x.risk.session for x in found} == {None, 2}


def test_psycheval_s_clients_speak_of_themselves(public):
    data = public / "data/benchmarks/psycheval"
    found = import_personas(
        Imported(data=data, count=1000), dataset_named("psycheval").files(data), 0
    )
    assert len(found) == 148
    assert not [x for each in found for lines in each.says.values() for x in lines if "来访者" in x]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("craving = ", "cravings = ", "craving"), ("motivation = 1", "motivation = 9", "less than")],
)
def test_a_faulty_persona_is_refused_with_its_cause(tmp_path, refused, old, new, cause):
    (path := tmp_path / "own.toml").write_text(
        (SHIPPED / "alcohol.toml").read_text().replace(old, new, 1)
    )
    with refused(cause):
        read_personas(path)
