import pytest

from handrail.assembly import Assembly
from handrail.dialogue.qualification import Trial, keep_qualification, try_model
from handrail.dialogue.turn import Origin
from handrail.progress import unreported
from handrail.settings import Settings
from tests.dialogue.test_support import GOOD, SLEEP


def test_doctor_names_what_is_broken_and_checks_the_rest(home, command):
    home.storage_key.unlink()
    done = command("doctor", "--no-probes")
    lines = done.stdout.splitlines()
    assert (done.exit_code, "storage.key" in lines[0]) == (1, True)
    assert [line.split()[0] for line in lines[:5]] == ["FAILED", "ok", "ok", "ok", "ok"]


@pytest.mark.parametrize("danger", [0.01, 0.99])
def test_a_model_that_writes_nothing_and_never_changes_its_mind_qualifies_for_nothing(
    assembly, model, danger
):
    model.reset(danger=danger)
    trials = list(try_model(model, assembly.supervisors, unreported))
    assert (len(trials), any(trial.qualified for trial in trials)) == (14, False)


def test_a_model_does_only_what_it_qualified_for(home, model, embedder, matchers):
    keep_qualification(home, model, [Trial("en", "reflect", 8, 8), Trial("en", "ask", 1, 8)])
    assembly = Assembly(home, Settings(), model, embedder, matchers)
    model.reset(GOOD)
    moves = assembly.current()[0].respond(assembly.opening_state(), SLEEP).reply.moves
    assert [move.kind for move in moves if move.origin is Origin.MODEL] == ["reflect"]
    assert assembly.router.second_look is None
