import pytest

from handrail.dialogue.notetaking import quotable
from handrail.dialogue.turn import MoveKind

HEAVY = "I drink a bottle of vodka every day, and I don't see the problem."


def test_the_warning_on_drinking_is_not_given_again_in_the_next_session(talk):
    first, second = talk(), talk()
    assert first.say(HEAVY).reply.stage == "drinking"
    second.state = second.state.continuing(first.state)
    turn = second.say("Same as ever, a bottle of vodka every day.")
    assert (turn.reply.understood.stance, turn.reply.stage == "drinking") == ("drinking", False)


@pytest.mark.parametrize(
    ("language", "heavy", "sudden", "warning"),
    [
        ("en", HEAVY, "Fine. I'll just go cold turkey on Monday. Bye.", "doctor"),
        ("zh", "我每天都要喝很多酒，也没觉得有什么。", "好吧，我下周一就直接戒掉。", "医生"),
    ],
)
def test_a_sudden_stop_brings_the_warning_back_and_is_no_plan(
    talk, language, heavy, sudden, warning
):
    conversation = talk(language)
    conversation.say(heavy)
    turn = conversation.say(sudden)
    assert any(warning in x.text for x in turn.reply.moves if x.kind is MoveKind.INFORM)
    assert not any(turn.state.memory.notes.values())


def test_a_mention_to_another_counselor_is_no_warning(talk):
    conversation = talk()
    conversation.state = conversation.counselor.catch_up(conversation.state, HEAVY, "Go on.")
    assert conversation.say("A bottle of vodka a day, as I said.").reply.stage == "drinking"


@pytest.mark.parametrize(
    ("language", "message", "quoted"),
    [
        ("en", "Yes, that's just how it is. I want my mornings back.", "I want my mornings back"),
        ("en", "Okay, that sounds good, I'll walk every day.", "I'll walk every day"),
        ("en", "That's a really good question.", ""),
        ("zh", "对，你说得太准了。我想睡个好觉。", "我想睡个好觉"),
    ],
)
def test_a_summary_does_not_quote_a_remark_on_the_reply(assembly, language, message, quoted):
    assert quotable(message, assembly.current()[0].support[language].bank) == quoted
