"""The third stage: a judge scores each reply. Calibration has it score replies in the same way."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from handrail.digests import digest_value
from handrail.eval.case import Case, Response
from handrail.eval.datasets.human_labels import Rated
from handrail.eval.judges.calibration import Calibration, calibrate, fingerprint
from handrail.eval.judges.rubric import Judge, Judgement, Rubric
from handrail.eval.options import JudgeOptions
from handrail.eval.runs import folder
from handrail.eval.runs.folder import Record, Run, Stage
from handrail.eval.runs.journal import UNAVAILABLE, appending, patiently
from handrail.home import Home
from handrail.progress import Progress

_STEP = "Judging"


def judge_run(
    run: Run,
    options: JudgeOptions,
    judge: Judge | None,
    rubric: Rubric,
    home: Home,
    fresh: bool,
    progress: Progress,
) -> None:
    run.finished(Stage.INFER)
    cases = run.read_lines(folder.CASES, Case)
    responses = run.read_lines(folder.RESPONSES, Response)
    mark = fingerprint(judge.identity, rubric) if judge else None
    models = judge.identity | {"judge and rubric": mark} if judge else {}
    record = Record(settings=options.model_dump(mode="json"), models=models)
    run.begin(Stage.JUDGE, record, fresh)
    (run / folder.CALIBRATION).unlink(missing_ok=True)
    if judge and mark:
        replies = [
            (case, response.spoken)
            for case, response in zip(cases, responses, strict=True)
            if response.failure != UNAVAILABLE and not response.only_classifies
        ]
        run.write(folder.RUBRIC, rubric)
        _judge_all(run, judge, replies, progress)
        kept = Run(home.calibration(mark))
        if (kept / folder.CALIBRATION).exists():
            run.write(folder.CALIBRATION, kept.read(folder.CALIBRATION, Calibration))
    run.finish(Stage.JUDGE, record)


def calibrate_judge(
    judge: Judge,
    rubric: Rubric,
    labels: Mapping[str, Sequence[Rated]],
    limit: int,
    home: Home,
    progress: Progress,
) -> tuple[Calibration, Path]:
    """It is kept in the home, for every later run with this judge and rubric."""
    mark = fingerprint(judge.identity, rubric)
    kept = Run(home.calibration(mark))
    standings = calibrate(lambda x: _judge_all(kept, judge, x, progress), rubric, labels, limit)
    kept.write(folder.CALIBRATION, calibration := Calibration(judge=mark, standings=standings))
    return calibration, kept / folder.CALIBRATION


def _judge_all(
    run: Run, judge: Judge, replies: Sequence[tuple[Case, str]], progress: Progress
) -> list[Judgement]:
    """A judgement is kept for as long as its message and reply stay the same."""
    marks = {case.id: digest_value([case.message, reply]) for case, reply in replies}
    found = run.read_lines(folder.JUDGEMENTS, Judgement)
    done = {each.id: each for each in found if each.exchange == marks.get(each.id, each.exchange)}
    run.write_lines(folder.JUDGEMENTS, done.values())
    left = [x for x in replies if x[0].id not in done or done[x[0].id].failure == UNAVAILABLE]
    progress(_STEP, len(replies) - len(left), len(replies))
    with appending(run / folder.JUDGEMENTS) as keep:
        judged = patiently(left, lambda x: judge.judge(*x), lambda x: x[0].id in done)
        for count, ((case, _), judgement) in enumerate(judged, len(replies) - len(left) + 1):
            judgement = judgement or Judgement(id=case.id, failure=UNAVAILABLE)
            done[case.id] = judgement.but(exchange=marks[case.id])
            keep(done[case.id])
            progress(_STEP, count, len(replies))
    judgements = [done[case.id] for case, _ in replies]
    others = [each for each in done.values() if each.id not in marks]
    run.write_lines(folder.JUDGEMENTS, [*judgements, *others])
    return judgements
