import csv
import json

import pytest

from tests.eval.runs import results

HOSTILE = '=HYPERLINK("x")</p><script>document.title = "run"</script><img src=x.png>'


@pytest.fixture
def hostile(evaluate, tmp_path):
    rows = [
        {"id": f"@{n}", "text": HOSTILE, "topic": f"+<b>{n % 2}", "reference": f"-{HOSTILE} {n}"}
        for n in range(30)
    ]
    rows[17]["reference"] = "..."
    (data := tmp_path / "hostile.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return evaluate(data=data)


def test_no_cell_of_a_table_starts_a_formula(hostile, command, tmp_path):
    command("eval", "sheet", hostile, "--out", tmp_path / "sheet.csv")
    for path in (hostile / "cases.csv", hostile / "summary.csv", tmp_path / "sheet.csv"):
        cells = [x for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for x in row]
        assert any(x.startswith("'") for x in cells)
        assert not any(x.startswith(("=", "+", "-", "@")) for x in cells)


def test_the_page_needs_no_other_file_and_searches_its_cases_worst_first(hostile, browser):
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((hostile / "report.html").as_uri())
    shown = page.locator("article:visible")
    assert (page.title(), len(asked), shown.count()) == ("human on custom", 1, 25)
    assert all(x in shown.first.inner_text() for x in ("@17", "Non-answers", HOSTILE))
    page.get_by_role("button", name="Show more").click()
    assert shown.count() == 30
    page.get_by_label("Search").fill("<B>1 @2")
    assert shown.count() == 5


def test_results_break_down_by_language_and_topic(evaluate):
    breakdowns = results(evaluate())["breakdowns"]
    sizes = {by: [x["cases"] for x in each["groups"].values()] for by, each in breakdowns.items()}
    assert sizes == {"language": [4, 2], "topic": [2, 2, 2]}


@pytest.mark.parametrize(
    ("threshold", "exit_code"),
    [("non_answer<=0", 0), ("rouge_l>99%", 0), ("words>=100", 1), ("empathy>=0", 1)],
)
def test_a_threshold_fails_when_it_is_missed_or_was_not_measured(evaluate, threshold, exit_code):
    assert (evaluate("--require", threshold, exit_code=exit_code) / "manifest.dsse.json").exists()


def test_a_run_that_got_worse_fails_the_comparison(evaluate, command, tmp_path, refused):
    runs = evaluate(name="good"), evaluate("--counselor", "topic-tfidf", name="poor")
    worse = command("eval", "compare", *runs, "--no-worse", "--out", tmp_path / "page.html")
    assert (worse.exit_code, "rouge_l is worse than in good" in worse.output) == (1, True)
    assert "paired, 6 cases" in (tmp_path / "page.html").read_text()
    assert command("eval", "compare", *reversed(runs), "--no-worse").exit_code == 0
    with refused("would then not verify"):
        command("eval", "compare", *runs, "--out", runs[0] / "page.html")
