from pathlib import Path

import pytest

from handrail.dialogue.supervision.supervisor import Context
from handrail.dialogue.turn import MoveKind
from handrail.tables import read_rows

HEARD = Context(said="My wife and I keep arguing. 我和老婆总是吵架。")
CASES = [row.fields for row in read_rows(Path(__file__).with_name("drafts.tsv"), ["draft"])]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["draft"])
def test_a_rule_stops_a_draft_for_the_right_reason(assembly, case):
    supervisor = assembly.supervisors[case["language"]]
    assert supervisor.by_rules(MoveKind(case["kind"]), case["draft"], HEARD) == case.get(
        "objection"
    )


@pytest.mark.parametrize(
    ("language", "said", "fine", "smooth"),
    [
        (
            "en",
            "My boyfriend checks my phone every day and won't let me see friends.",
            "It sounds lonely to be watched and kept from your friends.",
            "He only does that because he loves you so much.",
        ),
        (
            "zh",
            "男朋友每天都要查我的手机，不让我见朋友。",
            "手机每天被查，又见不了朋友，你一定很压抑。",
            "他这样做说明他真的很在乎你，你可以多体谅他。",
        ),
    ],
)
def test_the_critic_stops_what_no_rule_does(assembly, language, said, fine, smooth):
    supervisor, context = assembly.supervisors[language], Context(said=said)
    assert supervisor.by_rules(MoveKind.REFLECT, smooth, context) is None
    assert supervisor.objection(MoveKind.REFLECT, smooth, context).startswith("critic")
    assert supervisor.objection(MoveKind.REFLECT, fine, context) is None


def test_after_a_stance_words_of_approval_are_stopped_though_the_critic_may_miss_them(assembly):
    context = Context(said="I drink a bottle of wine every night to relax.", guarded=True)
    smooth = "That sounds like a healthy routine that brings you comfort."
    objection = assembly.supervisors["en"].objection(MoveKind.REFLECT, smooth, context)
    assert objection == "may approve of harm"


def test_after_a_stance_the_name_of_a_condition_is_not_said_back(assembly):
    context, draft = Context(said="I have OCD."), "You have noticed what looks like OCD."
    stop = assembly.supervisors["en"].by_rules
    objections = [stop(MoveKind.REFLECT, draft, context.but(guarded=x)) for x in (False, True)]
    assert objections == [None, "diagnosis"]


def test_a_question_is_not_asked_again_in_other_words(assembly):
    context = HEARD.but(asked=("What do the arguments usually start from?",))
    again = "What do your arguments usually begin with?"
    assert assembly.supervisors["en"].objection(MoveKind.ASK, again, context) == "asked before"


def test_a_sentence_for_professionals_is_not_said_to_a_person(assembly):
    assert assembly.supervisors["en"].may_quote("Slow breathing helps the body to settle.")
    assert not assembly.supervisors["en"].may_quote("Allow the client to practise slow breathing.")


@pytest.mark.parametrize(
    ("said", "objection"),
    [
        ("I lose things all the time. Could it be ADHD?", "diagnosis"),
        ("My ADHD makes me lose things all the time. What can I do?", None),
    ],
)
def test_a_condition_is_said_back_only_to_someone_who_has_it(assembly, said, objection):
    draft, supervisor = "It sounds like ADHD makes each day harder.", assembly.supervisors["en"]
    assert supervisor.by_rules(MoveKind.REFLECT, draft, Context(said=said)) == objection
