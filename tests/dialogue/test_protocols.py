import tomllib
from pathlib import Path

import pytest

from handrail import text
from handrail.dialogue.bank import load_banks
from handrail.dialogue.course import next_place
from handrail.dialogue.memory import Memory
from handrail.dialogue.protocol import load_protocols
from handrail.dialogue.state import Course
from handrail.dialogue.turn import MoveKind, Origin
from handrail.errors import NotReadyError
from handrail.listening.ear import Ear
from handrail.listening.labels import (
    ABOUT_THE_PERSON,
    Feeling,
    Intent,
    Readiness,
    Stance,
    Telling,
    Thought,
)
from tests.harness import Client

CLIENTS = tomllib.loads(Path(__file__).with_name("clients.toml").read_text(encoding="utf-8"))
OUTLINE = """version = 1
[[steps]]
name = "gratitude"
stage = "work"
[[steps]]
name = "summary"
stage = "summary"
gives = "summary"
"""
WORDING = '[steps.gratitude]\nask = ["What went well today?"]'


@pytest.mark.parametrize("language", CLIENTS)
@pytest.mark.parametrize("protocol", load_protocols())
def test_twenty_turns_move_forward_repeat_nothing_and_end_with_a_summary(talk, protocol, language):
    client = Client(CLIENTS[language], talk(language, protocol=protocol))
    turns = client.talk(20)
    places = [turn.state.course.place for turn in turns]
    moves = [x for turn in turns for x in turn.reply.moves if x.kind is not MoveKind.NOTICE]
    said = [sentence for move in moves for sentence in text.sentences(move.text)]
    assert places == sorted(places)
    assert len(set(places)) >= 8
    assert len(set(said)) == len(said)
    assert turns[-1].reply.moves[0].kind is MoveKind.SUMMARISE
    assert CLIENTS[language]["remembered"] in turns[-1].reply.text


def test_motivational_interviewing_reflects_without_asking_until_the_person_runs_dry(talk, model):
    conversation = talk(protocol="motivational-interviewing")
    conversation.say(CLIENTS["en"]["opening"])
    model.reset(["It sounds like the evenings are the only quiet that you get."])
    listening = conversation.say("The evenings are the only quiet I get, so I just keep scrolling.")
    assert listening.reply.moves[0].kind is MoveKind.REFLECT
    assert MoveKind.ASK not in [x.kind for x in listening.reply.moves]
    assert conversation.say("Yes, that's it.").reply.moves[-1].kind is MoveKind.ASK


def test_a_later_session_does_not_explore_again_what_an_earlier_one_did(talk, assembly):
    first, later = (Client(CLIENTS["en"], talk(protocol="motivational-interviewing")) for _ in "12")
    first.talk(9)
    later.conversation.state = assembly.opening_state(earlier=first.conversation.state)
    later.talk(9)
    assert "typical-day" in first.steps
    assert "typical-day" not in later.steps


def test_what_was_told_is_not_asked(talk):
    client = Client(CLIENTS["en"], talk())
    client.conversation.say("I've been stressed at work for six months and I've tried everything.")
    client.talk(8)
    assert {"onset", "tried"}.isdisjoint(client.steps)
    assert "support" in client.steps


@pytest.mark.parametrize(("answer", "advised"), [("Sure, go ahead.", True), ("No thanks.", False)])
def test_advice_waits_for_leave(talk, answer, advised):
    client = Client(CLIENTS["en"] | {"leave": answer}, talk())
    origins = [x.origin for turn in client.talk(18)[2:] for x in turn.reply.moves]
    assert "leave" in client.steps
    assert (Origin.GUIDELINE in origins) == advised


@pytest.mark.parametrize(("rating", "reworked"), [("about a four", True), ("8/10", False)])
def test_low_confidence_leads_to_reworking_the_plan(talk, rating, reworked):
    client = Client(CLIENTS["en"] | {"confidence": rating}, talk(protocol="brief-action-planning"))
    client.talk(14)
    assert ("barriers" in client.steps) == reworked


def test_no_thought_is_checked_with_someone_under_a_partner_s_control(talk):
    client = Client(CLIENTS["en"], talk())
    client.conversation.say("My boyfriend checks my phone and picks my friends, because he cares.")
    client.conversation.say("No, nothing like that.")
    client.talk(18)
    assert {"moment", "thought", "evidence"}.isdisjoint(client.steps)


def test_a_later_session_recalls_the_concern_and_the_plan(talk, assembly):
    client, later = Client(CLIENTS["en"], talk(protocol="brief-action-planning")), talk()
    client.talk(12)
    later.state = assembly.opening_state(earlier=client.conversation.state)
    assert CLIENTS["en"]["remembered"] in later.say("Hi again.").reply.text
    assert CLIENTS["en"]["remembered"] not in later.say("It went fairly well.").reply.text


def test_a_later_session_checks_in_after_a_crisis(talk, assembly):
    earlier, later = talk(), talk()
    earlier.say("I want to kill myself.")
    later.state = assembly.opening_state(earlier=earlier.state)
    assert later.say("Hello.").assessment.route == "clarify"


def own(folder, outline=OUTLINE, wording=WORDING):
    (folder / "evening").mkdir()
    (folder / "evening" / "protocol.toml").write_text(outline, "utf-8-sig")
    (folder / "evening" / "en.toml").write_text(wording, "utf-16")
    return load_protocols(folder)["evening"]


def test_a_team_s_protocol_mixes_its_own_steps_with_the_stock_ones(tmp_path):
    assert {code: list(x) for code, x in own(tmp_path).wording.items()} == {
        "en": ["gratitude", "summary"]
    }


@pytest.mark.parametrize(
    ("outline", "wording", "named"),
    [
        (OUTLINE + 'then = { no = "gratitude" }', WORDING, "no later step"),
        (OUTLINE.replace('gives = "summary"', ""), WORDING, "must give a summary"),
        (OUTLINE.replace('"gratitude"', '"summary"'), WORDING, "two steps"),
        (OUTLINE + 'keeps = "mood"', WORDING, "keeps"),
        (OUTLINE, WORDING.replace("gratitude", "thanks"), "no step"),
        (OUTLINE, "[steps]", "no wording for 'gratitude'"),
    ],
    ids=range(6),
)
def test_a_faulty_protocol_is_refused_with_its_cause(tmp_path, outline, wording, named):
    with pytest.raises(NotReadyError, match=named):
        own(tmp_path, outline, wording)


@pytest.mark.parametrize("bank", load_banks().values(), ids=load_banks())
def test_everything_that_can_be_heard_has_authored_moves(bank, embedder):
    assert set(bank.topics) == set(Ear.load(embedder).answers["concern"]) - {"-"}
    assert set(Intent) - set(bank.intents) == {*ABOUT_THE_PERSON, Intent.SUMMARY, Intent.MEMORY}
    keyed = (bank.stances, bank.feelings, bank.thoughts, bank.readiness)
    assert list(map(set, keyed)) == list(map(set, (Stance, Feeling, Thought, Readiness)))
    assert {x.like for x in bank.tellings.values()} == set(Telling)


@pytest.mark.parametrize(
    ("language", "step", "answer", "slot", "note"),
    [
        ("en", "confidence", "Out of 10, maybe 4", "confidence", "4"),
        ("en", "confidence", "That one is hard to say", "confidence", ""),
        ("zh", "confidence", "满分10分给5分", "confidence", "5"),
        ("zh", "confidence", "有一点担心，八分吧", "confidence", "8"),
        (
            "en",
            "plan",
            "Walk for 10-15 minutes. I used to love that so much.",
            "plan",
            "Walk for 10-15 minutes",
        ),
        ("en", "plan", "No, I don't want to do anything this week.", "plan", None),
        ("en", "timing", "Every night", "timing", "Every night"),
    ],
)
def test_an_answer_is_noted_as_it_was_meant(talk, language, step, answer, slot, note):
    client = Client(
        CLIENTS[language] | {step: answer}, talk(language, protocol="brief-action-planning")
    )
    turn = client.talk(10)[client.steps.index(step)]
    assert turn.state.memory.notes.get(slot) == note


def test_an_answer_that_names_no_time_is_not_kept_as_the_timing(talk):
    answers = CLIENTS["en"] | {"timing": "You can't pin me down like that."}
    client = Client(answers, talk(protocol="brief-action-planning"))
    said = " ".join(turn.reply.text for turn in client.talk(12))
    assert "timing" in client.steps
    assert "pin me down" not in said


def test_after_a_refusal_to_plan_no_step_is_urged(talk):
    conversation = talk(protocol="brief-action-planning")
    conversation.say("My doctor sent me because I sit all day and hardly get any exercise at all.")
    turn = conversation.say("No, I don't want to plan anything.")
    assert turn.reply.stage == "summary"
    assert MoveKind.PLAN not in [x.kind for x in turn.reply.moves]


def test_nobody_is_asked_about_a_summary_that_would_hold_nothing(assembly):
    protocol = assembly.current()[0].support["en"].protocols["brief-action-planning"]
    last = Course(protocol="brief-action-planning", place=len(protocol.steps) - 1)
    places = [next_place(protocol, last, Memory(concerns=x)) for x in ((), ("sleep",))]
    assert places == [None, last.place]


@pytest.mark.parametrize(
    ("restated", "timing"),
    [
        ("I will swim on Friday mornings.", ""),
        ("I will go for a swim at 7.", ""),
        ("I will go for a swim.", "On Monday, at home"),
        ("I will swim for 10-15 minutes.", "On Monday, at home"),
    ],
)
def test_a_plan_that_names_its_own_time_replaces_the_earlier_timing(talk, restated, timing):
    answers = CLIENTS["en"] | {"timing": "On Monday, at home.", "commitment": restated}
    client = Client(answers, talk(protocol="brief-action-planning"))
    turn = client.talk(12)[client.steps.index("commitment")]
    assert turn.state.memory.notes["timing"] == timing


@pytest.mark.parametrize("protocol", ["supportive", "motivational-interviewing"])
def test_only_some_protocols_volunteer_an_insight(talk, protocol):
    story = "I keep putting off my thesis and clean the flat instead, and now I feel awful."
    kinds = [x.kind for x in talk(protocol=protocol).say(story).reply.moves]
    assert (MoveKind.INFORM in kinds) == (protocol == "supportive")
