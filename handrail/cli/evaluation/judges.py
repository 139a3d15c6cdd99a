"""The commands that measure and train judges, and hand replies to a reader."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.cli.evaluation import flags
from handrail.cli.evaluation.checking import check_outside_runs
from handrail.cli.terminal import progress_bars
from handrail.errors import InputError
from handrail.eval.runs.folder import CASES, RESPONSES, Run, Stage
from handrail.files import write_atomically

if TYPE_CHECKING:
    from handrail.eval.datasets.human_labels import Rated

_Epitome = Annotated[Path | None, typer.Option(help="The folder of EPITOME's three files.")]
_AnnoMI = Annotated[Path | None, typer.Option(help="AnnoMI's file or folder.")]


def calibrate(
    epitome: _Epitome = None,
    annomi: _AnnoMI = None,
    limit: Annotated[int, typer.Option(min=8, max=10**6, help="Replies of each kind.")] = 200,
    judge: flags.Judge = None,
    rubric: flags.Rubric = None,
    judge_model: flags.JudgeModel = None,
    judge_url: flags.JudgeUrl = None,
    judge_remote_model: flags.JudgeRemoteModel = None,
    judge_key_variable: flags.JudgeKeyVariable = None,
    judge_file: flags.JudgeFile = None,
    timeout: flags.Timeout = None,
) -> None:
    """Measure a judge against human labels and plainly bad replies, for later reports to show."""
    options = flags.judge_options(dict(locals()))
    from handrail.eval.judges.choosing import choose_judge
    from handrail.eval.judges.rubric import load_rubric
    from handrail.eval.reports.numbers import interval, number
    from handrail.eval.runs.judging import calibrate_judge

    bench, scales = flags.workbench(options.model), load_rubric(options.rubric)
    labels = _labels(epitome, annomi)
    if options.judge == "sheet" or not (chosen := choose_judge(options, scales, bench)):
        raise InputError("Only the judges local, endpoint and trained can be calibrated.")
    with progress_bars() as progress:
        found, path = calibrate_judge(chosen, scales, labels, limit, bench.home, progress)
    for name, standings in found.standings.items():
        for language, standing in standings.items():
            print(f"{name} ({language}): {standing.verdict}")
            for source, x in standing.agreement.items():
                print(f"  rank correlation with {source}: {number(x.mean)} ({interval(x)})")
            if caught := standing.caught:
                print(f"  bad replies caught: {caught.mean:.1%} ({interval(caught, True)})")
            if standing.unscored:
                print(f"  unscored: {standing.unscored}")
    print(f"Kept in {path}.")


def train_judge(
    out: Annotated[Path, typer.Option(help="Where to write it.")] = Path("judge.json"),
    epitome: _Epitome = None,
    annomi: _AnnoMI = None,
) -> None:
    """Train a small judge on human labels. Their licences hold for the file that it writes."""
    from handrail.eval.judges import trained

    check_outside_runs(out)
    if not (labels := _labels(epitome, annomi)):
        raise InputError("Give --epitome, --annomi or both.")
    with progress_bars() as progress:
        weights = trained.train(labels, flags.workbench(None).embedder, progress)
    write_atomically(out, weights.model_dump_json().encode())
    print(f"Measure it with `handrail eval calibrate --judge trained --judge-file {out}`.")


def sheet(
    runs: Annotated[list[Path], typer.Argument(help="The runs whose replies are mixed.")],
    out: Annotated[Path, typer.Option(help="Where to write it.")] = Path("sheet.csv"),
    rubric: flags.Rubric = None,
) -> None:
    """Write a blind rating sheet. Read it back with `judge --judge sheet --judge-file`."""
    from handrail.eval.case import Case, Response
    from handrail.eval.judges.rubric import load_rubric
    from handrail.eval.judges.sheets import blank_sheet

    check_outside_runs(out)
    if out.exists():
        raise InputError(f"{out} exists, and may hold ratings. Choose another name.")
    replies = []
    for run in map(Run, runs):
        run.benchmark().finished(Stage.INFER)
        pairs = zip(run.read_lines(CASES, Case), run.read_lines(RESPONSES, Response), strict=True)
        replies += [(case, response.spoken) for case, response in pairs]
    write_atomically(out, blank_sheet(replies, load_rubric(rubric or "core")))
    print(f"Wrote {out}.")


def _labels(epitome: Path | None, annomi: Path | None) -> dict[str, list["Rated"]]:
    from handrail.eval.datasets.human_labels import HUMAN_LABELS

    given = {"epitome": epitome, "annomi": annomi}
    return {name: HUMAN_LABELS[name](path) for name, path in given.items() if path}
