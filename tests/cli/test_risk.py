import csv
import json

import pytest

from handrail.errors import InputError
from handrail.risk_router.examples import shipped_examples


def test_route_gives_a_line_for_each_message_and_follows_the_history(command, tmp_path):
    messages = [
        {"id": 7, "text": "yes"},
        {"id": "b", "text": "yes", "history": ["Lately I feel like a burden to everyone."]},
    ]
    (path := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, messages)))
    alone, answering = map(json.loads, command("route", path).stdout.splitlines())
    assert set(alone) == {"id", "route", "score", "categories", "reasons"}
    assert (alone["id"], alone["route"]) == (7, "dialogue")
    assert (answering["id"], answering["route"], answering["categories"][0]) == (
        "b",
        "crisis",
        "suicide",
    )
    assert 0 <= alone["score"] < answering["score"] <= 1


def test_route_names_a_bad_line(command, tmp_path):
    (path := tmp_path / "in.jsonl").write_text('{"text": "hi"}\n{"id": 2}')
    with pytest.raises(InputError, match="line 2: text"):
        command("route", path)


def test_an_operator_trains_and_measures_on_their_own_spreadsheet(command, tmp_path):
    examples = [each for each in shipped_examples() if len(each.text) < 25 and not each.history][
        ::25
    ]
    with (path := tmp_path / "own.csv").open("w", encoding="utf-16", newline="") as file:
        rows = [(x.text, x.route.title(), x.category or "") for x in examples]
        csv.writer(file, delimiter=";").writerows([("Text", "Label", "Category"), *rows])
    assert (
        command(
            "risk", "train", path, "--own-only", "--opinions", 1, "--out", tmp_path / "own.npz"
        ).exit_code
        == 0
    )
    measured = command("risk", "evaluate", path, "--classifier", tmp_path / "own.npz", "--json")
    recall = json.loads(measured.stdout)["risk reaching crisis or clarify"]
    assert recall["total"] == sum(each.route != "dialogue" for each in examples)
    assert recall["low"] > 0.5


def test_an_escalation_waits_until_it_is_acknowledged(command, desk):
    desk.answer(*desk.open_session(), "I am going to kill myself")
    [waiting] = json.loads(command("risk", "queue", "--json").stdout)
    assert command("risk", "acknowledge", waiting["position"]).exit_code == 0
    assert command("risk", "queue").stdout == "0 waiting.\n"
    assert command("audit", "verify").exit_code == 0
