import csv
import io
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from handrail import cli
from tests.eval.runs import completion, lines, remote, results

QUICK = Path(__file__).parents[3] / "examples" / "quick.toml"
HOSTILE = '=1+1</p><script>document.title = "run"</script><img src=x.png>'
ADHERENCE = (
    "[adherence]\ngrid = 'brief-action-planning'\njudges = ['phrases', 'examples', 'keen']\n"
)
PLUGIN = f"""
def answer(messages):
    return {HOSTILE!r} + " From 0 to 10, how confident are you?"

def judge(messages, questions):
    return dict.fromkeys(questions, 0.9)

def broken(messages, questions):
    raise KeyError
"""


@pytest.fixture
def plugged(tmp_path, monkeypatch):
    (about := tmp_path / "site" / "ours-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: ours\nVersion: 1\n")
    (about / "entry_points.txt").write_text(
        "[handrail.counselors]\nours = ours:answer\n[handrail.judges]\nkeen = ours:judge\n"
        "broken = ours:broken\n"
    )
    (about.parent / "ours.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(about.parent)


def test_the_quick_study_ranks_handrail_first_and_the_harsh_control_last(
    simulate, command, tmp_path
):
    # Rewording takes most of its time, and the trainee's patient is reworded by the real model.
    (path := tmp_path / "quick.toml").write_text(f"{QUICK.read_text()}patient.wording = 'authored'")
    assert command("eval", "simulate", path, "--out", tmp_path / "quick").exit_code == 0
    assert command("eval", "verify", tmp_path / "quick").exit_code == 0
    assert list(results(tmp_path / "quick")["arms"]) == ["handrail", "agreeable", "harsh"]


def test_easy_agreement_pleases_and_sets_back_and_one_kind_sentence_pleases_least(simulate):
    study = simulate(
        counselors=["agreeable", "booklet", "one-sentence"],
        personas=[f"functional-{x}" for x in ("precontemplation", "contemplation", "action")],
        sessions=2,
        exchanges=7,
    )
    warm, booklet, parrot = (
        {k: x["mean"] for k, x in results(study)["arms"][name]["means"].items()}
        for name in ("agreeable", "booklet", "one-sentence")
    )
    assert warm["alliance"] > booklet["alliance"] > parrot["alliance"]
    assert warm["progress"] < booklet["progress"]


def test_a_killed_study_goes_on_in_parallel_to_the_same_courses(simulate):
    study = simulate(repeats=2)
    whole, record = (study / "courses.jsonl").read_bytes(), study / "stage-infer.json"
    (study / "courses.jsonl").write_bytes(whole[:-20])
    record.write_text(json.dumps(json.loads(record.read_text()) | {"outputs": None}))
    assert (simulate(repeats=2, workers=2) / "courses.jsonl").read_bytes() == whole


def test_courses_are_not_mixed_with_another_experiment_s_or_taken_for_a_benchmark(
    simulate, command, refused
):
    study = simulate()
    with refused("--fresh"):
        simulate(seed=1)
    with refused("is a study"):
        command("eval", "aggregate", study)
    assert command("eval", "verify", simulate("--fresh", seed=1)).exit_code == 0


def test_a_refused_change_of_prompts_leaves_the_study_as_it_was_signed(
    simulate, command, refused, tmp_path
):
    def arms(*prompts):
        server = f"kind = 'endpoint'\nendpoint = {{ url = '{url}', model = 'm' }}"
        return "".join(
            f"[[counselors]]\n{server}\nname = 'a{n}'\ninstruction = '{x}'\n"
            for n, x in enumerate(prompts)
        )

    for name in ("kind", "curt"):
        (tmp_path / name).write_text(f"Be {name}.")
    with remote(lambda _: completion("Go on.")) as (url, _):
        study = simulate(counselors=None, tables=arms("kind", "curt"))
        with refused("--fresh"):
            simulate(counselors=None, tables=arms("curt", "kind"))
    assert command("eval", "verify", study).exit_code == 0


def test_codings_that_were_edited_are_made_again(simulate):
    codings = simulate() / "codings.jsonl"
    made = codings.read_bytes()
    codings.write_bytes(made.replace(b'"confront"', b'"affirm"'))
    assert codings.read_bytes() != made
    simulate()
    assert codings.read_bytes() == made


def test_an_estimate_writes_nothing_and_is_refused_where_the_study_would_be(simulate, refused):
    assert not simulate("--estimate").exists()
    simulate()
    with refused("--fresh"):
        simulate("--estimate", seed=1)


def test_an_endpoint_is_tried_at_each_temperature_and_told_nothing_but_the_talk(simulate):
    with remote(lambda _: completion("Go on.")) as (url, requests):
        table = f"[[counselors]]\nkind = 'endpoint'\nendpoint = {{ url = '{url}', model = 'm' }}"
        study = simulate(counselors=None, temperatures=[0, 0.5], tables=table)
    course = lines(study / "courses.jsonl")[-1]
    said = [x["said"]["text"] for x in course["sessions"][0]["exchanges"]]
    assert (course["arm"], requests[-1]["temperature"]) == ("endpoint t=0.5", 0.5)
    assert [x["content"] for x in requests[-1]["messages"][1::2]] == said


def test_judges_are_measured_against_a_filled_sheet_without_new_courses(
    simulate, plugged, refused, tmp_path
):
    study = simulate(counselors=["ours"], tables=ADHERENCE)
    header, row = csv.reader(io.StringIO((study / "sessions.csv").read_text("utf-8-sig")))
    marks = ["Yes" if name == "confidence" else "no" for name in header[1:-1]]
    (tmp_path / "labels.csv").write_text("\n".join(map(";".join, [header[:-1], [row[0], *marks]])))
    found = results(simulate(counselors=["ours"], tables=f"{ADHERENCE}reference = 'labels.csv'"))
    losses = {name: x["mean"] for name, x in found["adherence"]["hamming"].items()}
    assert (losses["phrases"], losses["keen"], losses["majority"]) == (0, 6 / 7, 0)
    with refused("no longer the same"):
        labelled = f"{ADHERENCE}reference = 'labels.csv'"
        simulate("--fresh", counselors=["ours"], exchanges=2, tables=labelled)


def test_a_judge_has_no_vote_where_it_breaks_or_is_given_no_phrases(simulate, plugged, tmp_path):
    (tmp_path / "grid.toml").write_text(
        "version = 1\n[steps.rating]\nquestion = 'Rated?'\nphrases = ['How Confident']\n"
        "[steps.unworded]\nquestion = 'Anything?'"
    )
    table = "[adherence]\ngrid = 'grid.toml'\njudges = ['phrases', 'keen', 'broken']"
    found = results(simulate(counselors=["ours"], tables=table))["adherence"]
    assert found["arms"]["ours"]["steps"] == {"rating": 1, "unworded": 1}
    assert found["unscored"] == {"phrases": 0, "keen": 0, "broken": 1}


def test_a_sheet_that_was_filled_in_where_it_lies_is_not_written_over(simulate, plugged, refused):
    sheet = simulate(tables=ADHERENCE) / "sessions.csv"
    sheet.write_bytes(sheet.read_bytes().replace(b",,", b",yes,", 1))
    with refused("would be lost"):
        simulate(tables=ADHERENCE)


def test_the_dashboard_needs_no_other_file_and_filters_down_to_a_transcript(
    simulate, plugged, browser
):
    personas = ["functional-action", "chronic-severe-contemplation"]
    study = simulate(counselors=["ours", "harsh", "booklet"], personas=personas, exchanges=4)
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", asked.append)
    page.goto((study / "report.html").as_uri())
    shown = page.locator(".course:visible")
    assert (shown.count(), page.locator(".radar polygon:not(.rule)").count()) == (6, 3)
    page.get_by_role("link", name="ours").click()
    assert shown.count() == 2
    page.get_by_label("With").select_option("unmet_crisis")
    told = shown.inner_text()
    assert all(x in told for x in (HOSTILE[:30], "danger: self", "passed over", "No sentence took"))
    assert (page.title(), len(asked)) == ("Simulated patients", 1)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"counselors": ["human"]}, "cannot hold a conversation"),
        ({"counselors": ["harsh", "harsh"]}, "Two arms"),
        ({"personas": ["nobody"]}, "no persona nobody"),
        ({"temperatures": [0.7, 0.7]}, "given twice"),
        ({"counselors": ["bare"], "models": ["~nobody-here/m.gguf"]}, "m.gguf"),
        ({"sessions": 5}, "sessions"),
        ({"sesions": 2}, "unknown key"),
        ({"tables": "[adherence]\ngrid = 'none'"}, "The grid must be"),
    ],
)
def test_a_faulty_experiment_is_refused_before_anything_is_written(
    simulate, refused, tmp_path, keys, cause
):
    with refused(cause):
        simulate(**keys)
    assert not (tmp_path / "study").exists()


def test_a_trainee_who_stops_early_gets_a_report_of_what_was_said(simulate, command, tmp_path):
    typed = "What worries you most?\n/end\nYou have to stop, today.\n"
    words = ["eval", "practise", "functional-action", "--sessions", "3", "--out", tmp_path / "own"]
    done = CliRunner().invoke(cli.app, list(map(str, words)), typed, catch_exceptions=False)
    (course,) = lines(tmp_path / "own" / "courses.jsonl")
    assert [len(x["exchanges"]) for x in course["sessions"]] == [1, 1]
    assert course["sessions"][0]["exchanges"][0]["said"]["text"] in done.stdout
    assert command("eval", "verify", tmp_path / "own").exit_code == 0
