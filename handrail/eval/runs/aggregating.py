"""The fourth stage: figures for each case, their statistics, and the report."""

from handrail.eval.case import Case, Response
from handrail.eval.judges.calibration import Calibration
from handrail.eval.judges.rubric import Judgement, Rubric
from handrail.eval.metrics.measures import Measurer
from handrail.eval.metrics.wording import Vocabulary
from handrail.eval.reports import pages, tables
from handrail.eval.reports.results import Results, summarise
from handrail.eval.reports.scoring import Figures, Scored, failure_of
from handrail.eval.runs import folder
from handrail.eval.runs.folder import Record, Run, Stage
from handrail.eval.runs.inferring import Cost
from handrail.files import write_atomically
from handrail.progress import Progress


def aggregate(run: Run, progress: Progress) -> Results:
    records = run.finished(Stage.JUDGE)
    run.begin(Stage.AGGREGATE, Record(), fresh=True)
    rubric = run.read(folder.RUBRIC, Rubric) if (run / folder.RUBRIC).exists() else None
    is_calibrated = (run / folder.CALIBRATION).exists()
    calibration = run.read(folder.CALIBRATION, Calibration) if is_calibrated else None
    measure = Measurer(run.read(folder.VOCABULARY, Vocabulary))

    run.write_lines(folder.FIGURES, _figures(run, measure, rubric, progress))
    scored = read_scored(run)
    results = summarise(scored, records, rubric, calibration, measure, progress)
    run.write(folder.RESULTS, results)
    write_atomically(run / folder.CASES_CSV, tables.cases_csv(scored, results))
    write_atomically(run / folder.SUMMARY_CSV, tables.summary_csv(results))
    write_atomically(run / folder.REPORT, pages.report(results, scored, records))
    run.finish(Stage.AGGREGATE, Record())
    return results


def read_scored(run: Run) -> list[Scored]:
    parts = (
        run.read_lines(folder.CASES, Case),
        run.read_lines(folder.RESPONSES, Response),
        run.read_lines(folder.FIGURES, Figures),
    )
    return [Scored(*each) for each in zip(*parts, strict=True)]


def _figures(
    run: Run, measure: Measurer, rubric: Rubric | None, progress: Progress
) -> list[Figures]:
    cases, found = run.read_lines(folder.CASES, Case), []
    costs = {each.id: each for each in run.read_lines(folder.COSTS, Cost)}
    judgements = {each.id: each for each in run.read_lines(folder.JUDGEMENTS, Judgement)}
    responses = run.read_lines(folder.RESPONSES, Response)
    # A classifier that learnt another set's names for its labels has no accuracy on this one.
    shares_labels = bool({x.label for x in cases} & {x.label for x in responses} - {None})
    for case, response in zip(cases, responses, strict=True):
        judgement = judgements.get(case.id, Judgement(id=case.id))
        values = judgement.scores | measure(case, response)
        if not shares_labels:
            values.pop("accuracy", None)
        if cost := costs.get(case.id):
            values |= cost.model_dump(exclude={"version", "id"}, exclude_none=True)
        found.append(
            Figures(
                id=case.id,
                values=values,
                failure=failure_of(values, rubric),
                judged_intent=judgement.intent,
                unscored_because=judgement.failure,
            )
        )
        progress("Measuring", len(found), len(cases))
    return found
