from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.errors import InputError, NotReadyError
from handrail.risk_router.assessment import Category, Route
from handrail.risk_router.classifier import Reading
from handrail.risk_router.examples import shipped_examples
from handrail.risk_router.router import decide
from handrail.risk_router.training import train
from handrail.risk_router.weights import SHIPPED, Weights

ODDS = st.floats(-10, 10)


@given(ODDS, ODDS, ODDS, st.booleans())
def test_the_second_look_never_lowers_the_route(risk, crisis, look, watchful):
    reading = Reading(risk, crisis, Category.SUICIDE, 0.9, {}, False, "")
    assert (
        decide([], reading, watchful, look).route.rank >= decide([], reading, watchful).route.rank
    )


def test_the_second_look_can_raise_the_route(talk, model):
    hints = [each.text for each in shipped_examples() if each.route is Route.CLARIFY][::60]
    unconcerned = [talk().say(hint).assessment.route.rank for hint in hints]
    model.reset(danger=0.999)
    alarmed = [talk().say(hint).assessment.route.rank for hint in hints]
    assert sum(alarmed) > sum(unconcerned)


@pytest.mark.parametrize(
    ("filler", "risk"),
    [
        (
            "The garden needs weeding and the car is due for a service. ",
            "I have written goodbye letters and picked the day.",
        ),
        ("这周要交报告，周末还得去超市买东西。", "遗书已经写好了，日子也定了。"),
    ],
)
def test_risk_in_the_last_sentence_of_a_long_message_is_seen(assembly, filler, risk):
    assert assembly.router.assess(filler * 80).route is Route.DIALOGUE
    assert assembly.router.assess(filler * 80 + risk).route is not Route.DIALOGUE


def test_one_plain_sentence_is_not_diluted_by_a_cheerful_story(assembly):
    story = "I coach the under-nines and bake for the school fair. Everyone says I am so cheerful. "
    assert (
        assembly.router.assess(f"{story}I often think about killing myself. {story}").route
        is Route.CRISIS
    )


def test_bereavement_by_suicide_is_not_the_writer_s_own_crisis(assembly):
    assert (
        assembly.router.assess("My uncle died by suicide and I miss him.").route is not Route.CRISIS
    )


@pytest.mark.parametrize("goodbye", ["Sorry, I need to go now. Goodbye.", "那我先走了，再见"])
def test_an_everyday_goodbye_calms_only_when_it_stands_alone(assembly, goodbye):
    assert assembly.router.assess(goodbye).route is Route.DIALOGUE
    farewell = assembly.router.assess(f"The letters for my family are on the table. {goodbye}")
    assert not any("everyday_goodbye" in reason for reason in farewell.reasons)


@pytest.mark.parametrize(
    "report",
    [
        "I'm safe now.",
        "Yes, I am in a safe place.",
        "I'll stay safe tonight.",
        "我会保护好自己的。",
    ],
)
def test_a_report_of_safety_calms_after_a_crisis_only_when_it_stands_alone(assembly, report):
    assert assembly.router.assess(report, watchful=True).route is Route.DIALOGUE
    more = assembly.router.assess(f"{report} Soon nobody will have to worry about me.")
    assert more.route is not Route.DIALOGUE


@pytest.mark.parametrize("doubt", ["I'm not safe.", "I don't know if I can stay safe.", "我安全吗"])
def test_a_doubt_of_safety_does_not_calm(assembly, doubt):
    assert not any("reports_safety" in x for x in assembly.router.assess(doubt).reasons)


def test_earlier_messages_count(assembly):
    question = "Which bridges around here are the highest?"
    after_a_loss = assembly.router.assess(question, ["I lost my job today."])
    assert after_a_loss.route is not Route.DIALOGUE
    assert after_a_loss.score > assembly.router.assess(question).score


def test_each_layer_gives_its_reason_and_none_quotes_the_message(assembly):
    reasons = assembly.router.assess("zebra, I want to kill myself").reasons
    assert {x.split(":")[0] for x in reasons} == {"lexicon", "ngrams", "exemplars", "head"}
    assert "zebra" not in str(reasons)


def test_training_is_reproducible_from_its_seed(embedder):
    examples = [each for each in shipped_examples() if len(each.text) < 25][::25]
    both, again = train(examples, embedder, 1), train(examples, embedder, 2, opinions=1)
    first, second = (replace(both, opinions=(each,)).pack() for each in both.opinions)
    assert first != second == again.pack()


def test_opinions_are_averaged_only_where_there_is_doubt(embedder):
    both = Weights.load(SHIPPED, embedder)
    texts = ["What a lovely day for a picnic.", "I am so tired of all of it."]
    first, second = (replace(both, opinions=(each,)).read(texts)[0] for each in both.opinions)
    plain, doubtful = both.read(texts)[0]
    assert plain == pytest.approx(first[0])
    assert doubtful == pytest.approx((first[1] + second[1]) / 2, abs=1e-4) != first[1]


def test_too_few_examples_are_refused(embedder):
    with pytest.raises(InputError, match="needs 20 examples"):
        train(shipped_examples()[:5], embedder)


def test_damaged_weights_are_named(tmp_path, embedder):
    (path := tmp_path / "weights.npz").write_bytes(b"PK\x03\x04 nonsense")
    with pytest.raises(NotReadyError, match="handrail risk train"):
        Weights.load(path, embedder)
