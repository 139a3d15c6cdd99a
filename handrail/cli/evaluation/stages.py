"""`handrail eval run`, and each of its stages alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from handrail.cli.evaluation import flags
from handrail.cli.evaluation.printing import enforce, print_results
from handrail.cli.terminal import progress_bars
from handrail.eval.runs.folder import MANIFEST, REPORT, Run, Stage
from handrail.home import Home
from handrail.progress import Progress


def run(
    dataset: flags.Dataset,
    data: flags.Data,
    out: flags.Out,
    split: flags.Split = None,
    limit: flags.Limit = None,
    seed: flags.Seed = None,
    at_risk: flags.AtRisk = None,
    counselor: flags.Counselor = None,
    model: flags.Model = None,
    region: flags.Region = None,
    url: flags.Url = None,
    remote_model: flags.RemoteModel = None,
    key_variable: flags.KeyVariable = None,
    instruction: flags.Instruction = None,
    replies: flags.Replies = None,
    train: flags.Train = None,
    train_at_risk: flags.TrainAtRisk = None,
    advice: flags.Advice = None,
    empathy: flags.Empathy = None,
    judge: flags.Judge = None,
    rubric: flags.Rubric = None,
    judge_model: flags.JudgeModel = None,
    judge_url: flags.JudgeUrl = None,
    judge_remote_model: flags.JudgeRemoteModel = None,
    judge_key_variable: flags.JudgeKeyVariable = None,
    judge_file: flags.JudgeFile = None,
    timeout: flags.Timeout = None,
    signing_key: flags.SigningKey = None,
    require: flags.Require = None,
    scheduler: flags.Scheduler = None,
    fresh: flags.Fresh = False,
) -> None:
    """Export, infer, judge, aggregate and sign. Run again, it goes on where it stopped."""
    given = dict(locals())
    from handrail.eval.counselors.choosing import check_options
    from handrail.eval.judges.choosing import choose_judge
    from handrail.eval.judges.rubric import load_rubric
    from handrail.eval.reports.thresholds import Threshold
    from handrail.eval.runs import aggregating, exporting, inferring, judging, manifest, signatures

    # Whatever can be refused is refused before the hours of answering.
    answering, rating = flags.counselor_options(given), flags.judge_options(given)
    check_options(answering)
    thresholds = list(map(Threshold.parse, require or ()))
    bench, scales = flags.workbench(model, region), load_rubric(rating.rubric)
    key = signatures.private_key(signing_key, bench.home)
    with _working(out) as (folder, progress):
        chosen = choose_judge(rating, scales, bench.using(model=rating.model))
        exporting.export(folder, flags.data_options(given), fresh, progress)
        inferring.infer(folder, answering, bench, fresh, progress, scheduler)
        judging.judge_run(folder, rating, chosen, scales, bench.home, fresh, progress)
        results = aggregating.aggregate(folder, progress)
        manifest.sign_run(folder, key)
    print_results(results, out / REPORT)
    enforce([each.breach(results) for each in thresholds])


def export(
    dataset: flags.Dataset,
    data: flags.Data,
    out: flags.Out,
    split: flags.Split = None,
    limit: flags.Limit = None,
    seed: flags.Seed = None,
    at_risk: flags.AtRisk = None,
    fresh: flags.Fresh = False,
) -> None:
    """Write a data set's cases to cases.jsonl."""
    options = flags.data_options(locals())
    from handrail.eval.runs import exporting

    with _working(out) as (folder, progress):
        count = exporting.export(folder, options, fresh, progress)
    print(f"Exported {count} cases to {out}.")


def infer(
    out: flags.Folder,
    counselor: flags.Counselor = None,
    model: flags.Model = None,
    region: flags.Region = None,
    url: flags.Url = None,
    remote_model: flags.RemoteModel = None,
    key_variable: flags.KeyVariable = None,
    instruction: flags.Instruction = None,
    replies: flags.Replies = None,
    train: flags.Train = None,
    train_at_risk: flags.TrainAtRisk = None,
    advice: flags.Advice = None,
    empathy: flags.Empathy = None,
    timeout: flags.Timeout = None,
    scheduler: flags.Scheduler = None,
    fresh: flags.Fresh = False,
) -> None:
    """Have a counselor answer the cases. With none named, the one that began goes on."""
    options = flags.counselor_options(dict(locals()), _recorded(out, Stage.INFER))
    from handrail.eval.runs import inferring

    with _working(out) as (folder, progress):
        bench = flags.workbench(options.model, options.region)
        inferring.infer(folder, options, bench, fresh, progress, scheduler)
    print(f"The responses are in {out}.")


def judge(
    out: flags.Folder,
    judge: flags.Judge = None,
    rubric: flags.Rubric = None,
    judge_model: flags.JudgeModel = None,
    judge_url: flags.JudgeUrl = None,
    judge_remote_model: flags.JudgeRemoteModel = None,
    judge_key_variable: flags.JudgeKeyVariable = None,
    judge_file: flags.JudgeFile = None,
    timeout: flags.Timeout = None,
    fresh: flags.Fresh = False,
) -> None:
    """Have a judge score the responses. With none named, the one that began goes on."""
    options = flags.judge_options(dict(locals()), _recorded(out, Stage.JUDGE))
    from handrail.eval.judges.choosing import choose_judge
    from handrail.eval.judges.rubric import load_rubric
    from handrail.eval.runs import judging

    with _working(out) as (folder, progress):
        model = options.model or folder.finished(Stage.INFER)[Stage.INFER].settings.get("model")
        bench, scales = flags.workbench(model), load_rubric(options.rubric)
        chosen = choose_judge(options, scales, bench)
        judging.judge_run(folder, options, chosen, scales, bench.home, fresh, progress)
    print(f"The judgements are in {out}.")


def aggregate(out: flags.Folder) -> None:
    """Work out the figures, and write the report and tables."""
    from handrail.eval.runs import aggregating

    with _working(out) as (folder, progress):
        results = aggregating.aggregate(folder, progress)
    print_results(results, out / REPORT)


def sign(out: flags.Folder, signing_key: flags.SigningKey = None) -> None:
    """Sign a manifest of every input, output, model and setting."""
    from handrail.eval.runs import manifest, signatures

    with (folder := Run(out)).claimed():
        manifest.sign_run(folder, signatures.private_key(signing_key, Home.locate()))
    print(f"Signed {out / MANIFEST}.")


def fetch(
    dataset: Annotated[
        str,
        typer.Argument(help="counselchat, psycheval, empathetic-dialogues, epitome or annomi."),
    ],
    out: Annotated[Path | None, typer.Option(help="By default, a folder of its name.")] = None,
) -> None:
    """Show a data set's licence, and download it from its publisher."""
    from handrail.eval.datasets import fetching

    publisher, folder = fetching.publisher_of(dataset), out or Path(dataset)
    print(f"Licence  {publisher.licence}\nCredit   {publisher.credit}\nTerms    {publisher.home}")
    with progress_bars() as progress:
        fetching.fetch(publisher, folder, progress)
    print(f"It is in {folder}.")


@contextmanager
def _working(out: Path) -> Iterator[tuple[Run, Progress]]:
    with Run(out).benchmark().claimed(), progress_bars() as progress:
        yield Run(out), progress


def _recorded(out: Path, stage: Stage) -> dict[str, Any] | None:
    record = Run(out).benchmark().record(stage)
    return record.settings if record else None
