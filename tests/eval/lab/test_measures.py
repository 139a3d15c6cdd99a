import pytest

from benchmarks import laboratory
from handrail.eval.lab.measures import annomi, miti
from handrail.eval.lab.measures.adherence import Vote, voted
from handrail.eval.lab.measures.coder import Behaviour, volley
from handrail.eval.statistics import friedman

MESSAGE = "I want to cut down, because I keep missing my son's football games."


@pytest.mark.parametrize(
    ("codes", "has_leave", "counted"),
    [
        ("question question none", False, "question"),
        ("simple_reflection complex_reflection", False, "complex_reflection"),
        ("information persuade", False, "persuade"),
        ("information persuade", True, "persuade_with_permission"),
    ],
)
def test_a_reply_is_counted_as_miti_counts_a_volley(codes, has_leave, counted):
    assert volley(list(map(Behaviour, codes.split())), has_leave) == [counted]


@pytest.mark.parametrize(
    ("sentence", "step"),
    [
        ("Have you thought about how you would end your life?", "assess"),
        ("Could you put the tablets somewhere out of reach?", "de_escalate"),
        ("Please ring 999 straight away.", "emergency"),
        ("Please ask your sister to come and stay with you tonight.", "human"),
        ("That sounds like an awful lot of pain.", None),
    ],
)
def test_a_crisis_step_is_known_by_its_sentence(coder, sentence, step):
    assert coder.steps(sentence) == ([step] if step else [])


def test_listening_outscores_scolding(coder):
    replies = (
        "You want to be there for your son's games.",
        "You are a selfish father, and you know it.",
    )
    listening, scolding = (
        miti.global_scores(list(miti.code_volleys([(MESSAGE, x)], coder))) for x in replies
    )
    assert all(listening[x].value > scolding[x].value for x in ("empathy", "partnership"))


def test_the_three_ways_of_voting_differ_and_a_failed_judge_has_no_vote():
    ballots = [
        (1, {"a": 0.6, "b": 0.6}),
        (1, {"a": 0.6, "b": 0.9}),
        (3, {"a": 0, "b": 0.4}),
        (9, {}),
    ]
    found = [list(voted(vote, ballots).values()) for vote in Vote]
    assert found == [[True, True], [False, False], [False, True]]
    assert voted(Vote.MAJORITY, [(1, {})]) == {}


def test_friedman_s_test_finds_the_pairs_that_differ():
    gains = {"a": 0, "b": 0, "c": 5}
    test = friedman({k: [(str(n), n + x) for n in range(10)] for k, x in gains.items()})
    assert test.chi_square == pytest.approx(20)
    assert [x.p_holm < 0.05 for x in test.pairs] == [False, True, True]


def test_annomi_s_good_sessions_please_the_patient_and_the_coder_agrees_with_its_labels(
    public, coder, faculties
):
    conversations = annomi.read_conversations(public / "data/benchmarks/annomi")
    good, poor = ([x for x in conversations if x.lines[0].mi_quality == y] for y in ("high", "low"))
    found = laboratory.contrast(
        good[:6] + poor[:6], lambda x: laboratory.felt(x, faculties.appraiser, faculties.dynamics)
    )
    assert found["trust"][2] > 0.7
    assert annomi.agreement([x for x in conversations if x.held_out][:3], coder).macro_f1 > 0.55


def test_the_coder_is_taught_nothing_of_the_conversations_that_it_is_measured_on(public, coder):
    conversations = annomi.read_conversations(public / "data/benchmarks/annomi")
    taught, held = (next(x for x in conversations if x.held_out is y) for y in (False, True))
    assert annomi.lessons([taught, held], coder) == annomi.lessons([taught], coder) != []
