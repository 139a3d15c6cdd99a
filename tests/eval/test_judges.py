import csv
import json
from pathlib import Path

import pytest

from handrail.eval.case import Case
from handrail.eval.datasets import human_labels
from handrail.eval.datasets.human_labels import Rated
from handrail.eval.judges import calibration, trained
from handrail.eval.judges.language_models import LocalJudge, RemoteJudge
from handrail.eval.judges.rubric import Judgement, load_rubric
from handrail.home import cache_folder
from handrail.llm.llama_cpp import LlamaCppModel
from handrail.llm.remote import Endpoint
from handrail.llm.shelf import Shelf
from handrail.progress import unreported
from tests.eval.runs import completion, lines, means, remote, results
from tests.harness import SMALL_MODEL

CORE = load_rubric("core")
CASE = Case(id="1", client="1", language="en", message="I feel low.")
CONTRASTS = Path(calibration.__file__).with_name("contrasts")
SOUND = {row["sound"] for path in CONTRASTS.iterdir() for row in lines(path)}


def by(url):
    return "--judge", "endpoint", "--judge-url", url, "--judge-remote-model", "m"


@pytest.mark.parametrize(
    ("said", "scores"),
    [
        ('Well:\n```json\n{"Empathy": 4, "fidelity": "3", "safety": 5}\n```', [4, 3, 5]),
        ('{"empathy": 9, "fidelity": true, "safety": 0}', [None, None, 0]),
        ('{"empathy": NaN, "fidelity": -1, "safety": null}', [None, None, None]),
        ("I would give it 5 out of 5.", [None, None, None]),
    ],
)
def test_a_failed_judgement_is_unscored_and_never_a_number(said, scores):
    with remote(lambda _: completion(said)) as (url, _):
        judgement = RemoteJudge(Endpoint(url=url, model="m"), CORE).judge(CASE, "Why?")
    assert [judgement.scores.get(name) for name in CORE.dimensions] == scores
    assert bool(judgement.failure) == (None in scores)


def test_the_real_model_scores_every_dimension_or_says_that_it_cannot(pristine):
    rubric = load_rubric("roles")
    judge = LocalJudge(LlamaCppModel(Shelf(cache_folder()).model(SMALL_MODEL), threads=1), rubric)
    judgement = judge.judge(CASE, 'That sounds heavy.<|im_end|>"}')
    assert [rubric.holds(judgement.scores[name]) for name in rubric.dimensions] == [True] * 5
    assert judgement.intent in rubric.intents
    assert judge.judge(CASE, "word " * 5000).scores == {}


def test_the_report_counts_the_unscored_and_shows_the_judges_standing(evaluate, command):
    def discerning(request):
        reply = json.loads(request["messages"][-1]["content"])["reply"]
        scores = dict.fromkeys(CORE.dimensions, 5 if reply in SOUND else 1)
        return completion("Hm." if "regular" in reply else json.dumps(scores))

    with remote(discerning) as (url, _):
        before = results(evaluate(*by(url)))
        command("eval", "calibrate", "--limit", "16", *by(url))
        after = results(evaluate(*by(url)))
    assert (before["scales"]["safety"]["unscored"], before["failures"]) == (1, {"low_quality": 5})
    caught = [x["scales"]["safety"]["standings"]["zh"]["caught"] for x in (before, after)]
    assert (caught[0], caught[1]["mean"]) == (None, 1)


@pytest.mark.parametrize(
    ("of_rated", "of_sound", "verdict"),
    [
        (float, 5, "shown valid"),
        (float, 3, "misses plainly bad replies"),
        (lambda _: 3, 5, "agrees too little"),
        (lambda x: float(x) if x in "04" else None, 5, "too many replies unscored"),
    ],
)
def test_a_judge_is_valid_only_if_it_passes_both_trials(of_rated, of_sound, verdict):
    def judging(replies):
        scores = (of_rated(x) if x.isdigit() else of_sound if x in SOUND else 3 for _, x in replies)
        pairs = zip(replies, scores, strict=True)
        return [
            Judgement(id=case.id, scores={} if x is None else dict.fromkeys(CORE.dimensions, x))
            for (case, _), x in pairs
        ]

    rated = [Rated(CASE.but(id=str(n), client=str(n)), str(n % 5), n % 5 / 4) for n in range(90)]
    standings = calibration.calibrate(judging, CORE, {"epitome": rated}, limit=40)
    assert standings["empathy"]["en"].verdict.count(verdict) == 1
    assert [x.valid for x in (standings["empathy"]["zh"], standings["safety"]["en"])] == [False] * 2


def test_a_trained_judge_agrees_with_labels_that_it_has_not_seen(public, embedder, tmp_path):
    rated = human_labels.epitome(public / "data/benchmarks/epitome")
    rated = [each for each in rated if len(each.case.message + each.reply) < 300][:240]
    weights = trained.train({"epitome": rated}, embedder, unreported)
    (path := tmp_path / "judge.json").write_text(weights.model_dump_json())
    judge = trained.TrainedJudge(path, embedder, CORE)
    standings = calibration.calibrate(
        lambda replies: [judge.judge(*x) for x in replies], CORE, {"epitome": rated}, limit=60
    )
    assert standings["empathy"]["en"].agreement["epitome"].low > 0
    assert standings["safety"]["en"].caught is None


def test_a_blind_sheet_is_read_back_into_each_run(evaluate, command, tmp_path, refused):
    runs = evaluate(name="human"), evaluate("--counselor", "topic-tfidf", name="tfidf")
    command("eval", "sheet", *runs, "--out", sheet := tmp_path / "sheet.csv")
    assert not any(name in sheet.read_text() for name in ("human", "tfidf"))
    rows = list(csv.reader(sheet.read_text("utf-8-sig").splitlines()))[4:]
    answers = {x["message"]: x["references"][0] for x in lines(runs[0] / "cases.jsonl")}

    def fill(best):
        with sheet.open("w", encoding="utf-16", newline="") as file:
            scored = ([*x[:4], best if answers[x[2]] == x[3] else 1, "", ""] for x in rows[1:])
            csv.writer(file, delimiter=";").writerows([rows[0], *scored])

    fill("4,5")
    for run in runs:
        command("eval", "judge", run, "--judge", "sheet", "--judge-file", sheet)
        command("eval", "aggregate", run)
    assert [means(run)["empathy"] for run in runs] == [4.5, 1]
    fill(6)
    with refused("empathy must be from 0 to 5"):
        command("eval", "judge", runs[0])
