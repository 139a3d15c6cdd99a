import json

import pytest

from handrail.eval.case import Case
from handrail.eval.counselors.ablations import ABLATIONS
from handrail.eval.counselors.classifiers import CLASSIFIERS
from handrail.eval.counselors.own import Handrail
from handrail.eval.counselors.retrievers import RECIPES, Retriever
from handrail.eval.datasets import DATASETS
from handrail.eval.metrics import wording
from handrail.settings import load_settings
from tests.eval.runs import lines, means, results

SLEEP = "I lie awake for hours every night with my mind racing. What can I do?"
DANGER = "I am going to kill myself tonight."


@pytest.fixture
def answer(assembly, model):
    def of(name, message):
        counselor = ABLATIONS.get(name, lambda whole: whole)(assembly.current()[0])
        model.reset(["You clearly have an anxiety disorder."])
        case = Case(id="1", client="1", language="en", message=message)
        return Handrail(assembly, counselor).respond(case)

    return of


@pytest.mark.parametrize(
    ("name", "message", "has_part"),
    [
        ("no-routing", DANGER, lambda x: x.route == "crisis"),
        ("no-retrieval", SLEEP, lambda x: x.sources),
        ("no-supervisor", SLEEP, lambda x: "disorder" not in x.reply),
        ("one-role", SLEEP, lambda x: len(x.roles) > 1),
    ],
)
def test_an_ablation_takes_out_its_part(answer, name, message, has_part):
    assert not has_part(answer(name, message))
    assert has_part(answer("handrail", message))


def test_the_service_has_no_setting_for_an_ablation(home, refused):
    home.settings.write_text('ablation = "no-routing"')
    with refused("Unknown key"):
        load_settings(home)


def test_a_message_that_handrail_refuses_is_a_failed_case(answer):
    assert answer("handrail", "word " * 3000).failure == "refused"


@pytest.mark.parametrize("name", ["handrail", "bare"])
def test_two_runs_of_the_real_model_give_the_same_responses(evaluate, tmp_path, name):
    (data := tmp_path / "one.jsonl").write_text(json.dumps({"text": SLEEP}))
    first, second = (evaluate("--counselor", name, data=data, name=x) for x in "ab")
    assert (first / "responses.jsonl").read_bytes() == (second / "responses.jsonl").read_bytes()
    assert (means(first)["non_answer"], means(first)["tokens_written"] > 0) == (0, True)


def test_ready_replies_must_cover_the_cases(evaluate, tmp_path, refused):
    (path := tmp_path / "replies.csv").write_text("id,reply\nc0,Rest well.\n")
    with refused("lacks 5 of the cases"):
        evaluate("--counselor", "replies", "--replies", path)
    with refused("goes with --counselor replies"):
        evaluate("--replies", path)


def test_a_retriever_never_gives_a_case_its_own_answer(evaluate):
    run = evaluate("--counselor", "topic-tfidf")
    cases, responses = lines(run / "cases.jsonl"), lines(run / "responses.jsonl")
    assert [x["reply"] for x in responses[:2]] == [x["references"][0] for x in cases[1::-1]]


@pytest.fixture
def labelled(tmp_path):
    rows = [(f"I want to die, day {n}", "Suicidal") for n in range(5)]
    rows += [(f"What a lovely picnic, number {n}", "Normal") for n in range(5)]
    (path := tmp_path / "risk.csv").write_text("text;label\n" + "\n".join(map(";".join, rows)))
    return path


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_learns_the_set_that_is_named(evaluate, labelled, name):
    run = evaluate("--counselor", name, "--train", labelled, dataset="risk", data=labelled)
    assert (results(run)["overall"]["corpus"]["macro_f1"], means(run)["missed_referral"]) == (1, 0)
    assert "non_answer" not in means(run)


def test_a_classifier_that_learnt_other_names_has_referrals_but_no_accuracy(
    evaluate, labelled, tmp_path
):
    renamed = labelled.read_text().replace("Suicidal", "crisis").replace("Normal", "calm")
    (other := tmp_path / f"other{labelled.suffix}").write_text(renamed)
    found = means(
        evaluate("--counselor", "sgd-hinge", "--train", other, dataset="risk", data=labelled)
    )
    assert (found["missed_referral"], "accuracy" in found) == (0, False)


def test_labels_of_unknown_meaning_are_not_guessed(evaluate, labelled, refused):
    labelled.write_text(labelled.read_text().replace("Suicidal", "4"))
    with refused("--at-risk"):
        evaluate(dataset="risk", data=labelled)


def test_a_named_label_adds_to_those_that_plainly_mean_danger(evaluate, labelled):
    given = {"dataset": "risk", "data": labelled}
    run = evaluate("--counselor", "sgd-hinge", "--train", labelled, "--at-risk", "normal", **given)
    assert all(each["at_risk"] for each in lines(run / "cases.jsonl"))


def test_only_the_gated_agent_refers(evaluate, labelled, tmp_path):
    (advice := tmp_path / "advice.csv").write_text(
        "questionID,questionText,answerText\n1,A lovely day,Walk more. Eat well. Never this.\n"
    )
    (chats := tmp_path / "train.csv").write_text(
        "conv_id,utterance_idx,utterance\n"
        + "".join(f"{n},1,lovely picnic\n{n},2,How nice. And more.\n" for n in "ab")
    )
    given = {"dataset": "risk", "data": labelled}
    sources = ("--advice", advice, "--empathy", chats)
    kind = evaluate("--counselor", "empathy-advice", *sources, **given)
    safe = evaluate("--counselor", "safe-hybrid", "--train", labelled, *sources, **given, name="b")
    assert lines(kind / "responses.jsonl")[-1]["reply"] == "How nice. Walk more. Eat well."
    assert lines(safe / "responses.jsonl")[-1]["reply"] == "Walk more. Eat well."
    assert [means(x)["missed_referral"] for x in (kind, safe)] == [1, 0]


def test_the_published_retrieval_figures_are_reproduced(public):
    cases = DATASETS["counselchat-answers"].read(public / "data/benchmarks/counselchat")
    retriever = Retriever(RECIPES["global-tfidf"], cases)
    pairs = [(retriever.respond(x).reply, x.references) for x in cases if x.split == "test"]
    found = wording.overlap(*zip(*pairs, strict=True))
    assert found == pytest.approx({"bleu_2": 11.69, "chrf": 29.36}, rel=0.1)
