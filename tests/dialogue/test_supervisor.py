from pathlib import Path

import pytest

from handrail.dialogue.supervisor import Supervisor, load_checks
from handrail.dialogue.turn import MoveKind
from handrail.tables import read_rows

HEARD = "My wife and I keep arguing. 我和老婆总是吵架。"
CASES = [row.fields for row in read_rows(Path(__file__).with_name("drafts.tsv"), ["draft"])]
SUPERVISORS = {code: Supervisor(code, checks) for code, checks in load_checks().items()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["draft"])
def test_a_draft_is_stopped_for_the_right_reason(case):
    objection = SUPERVISORS[case["language"]].objection(
        MoveKind(case["kind"]), case["draft"], HEARD
    )
    assert objection == case.get("objection")


def test_a_sentence_for_professionals_is_not_said_to_a_person():
    assert SUPERVISORS["en"].may_quote("Slow breathing helps the body to settle.")
    assert not SUPERVISORS["en"].may_quote("Allow the client to practise slow breathing.")
