"""`handrail eval verify` and `handrail eval compare`."""

from pathlib import Path
from typing import Annotated

import typer

from handrail.cli.evaluation import flags
from handrail.cli.evaluation.printing import enforce, print_table
from handrail.cli.terminal import check_outside_home, harmless
from handrail.errors import InputError
from handrail.eval.runs.folder import RESULTS, Run, Stage
from handrail.files import write_atomically
from handrail.home import Home

_MOST_RUNS = 20


def verify(
    out: flags.Folder,
    key: Annotated[
        Path | None, typer.Option(help="A public key, in PEM or from `handrail audit key`.")
    ] = None,
) -> None:
    """Check a run against its signed manifest, and name each changed, missing or added file."""
    from handrail.eval.runs import manifest, signatures

    finding = manifest.verify_run(Run(out), signatures.public_keys(key, Home.locate()))
    for fault in finding.faults:
        print(harmless(f"FAILED. {fault}"))
    if finding.faults:
        raise typer.Exit(1)
    print(f"OK. {finding.files} files are as they were signed, by the key {finding.key[:16]}.")


def compare(
    runs: Annotated[list[Path], typer.Argument(help="Each is tested against the first.")],
    out: Annotated[Path | None, typer.Option(help="A page to write, or a .json file.")] = None,
    require: flags.Require = None,
    no_worse: Annotated[
        bool, typer.Option("--no-worse", help="Exit with 1 if the last is significantly worse.")
    ] = False,
) -> None:
    """Set runs side by side. Thresholds hold for the last."""
    from handrail.eval.reports import comparison, pages
    from handrail.eval.reports.numbers import number
    from handrail.eval.reports.results import Results
    from handrail.eval.reports.thresholds import Threshold
    from handrail.eval.runs.aggregating import read_scored

    if not 1 + no_worse <= len(runs) <= _MOST_RUNS:
        raise InputError(f"Name from {1 + no_worse} to {_MOST_RUNS} runs.")
    thresholds, entries = list(map(Threshold.parse, require or ())), []
    if out:
        check_outside_runs(out)
    for run in map(Run, runs):
        judge = (
            run.benchmark().finished(Stage.AGGREGATE)[Stage.JUDGE].models.get("judge and rubric")
        )
        results = run.read(RESULTS, Results)
        entries.append(comparison.Entry(name=run.root.resolve().name, results=results, judge=judge))
    compared = comparison.compare(entries, [read_scored(Run(each)) for each in runs])

    rows = [["", *(x.name for x in entries)]]
    for name, results in compared.means().items():
        rows.append([name])
        for x in compared.entries:
            found, scale = x.results.overall.means.get(name), x.results.scales.get(name)
            mark = ("", "▲ ", "▼ ")[x.change(name)] + ("? " if scale and not scale.valid else "")
            mean = found.mean if found else None
            rows[-1].append(mark + number(mean, results.measure(name).is_share))
    for name in compared.corpus():
        rows.append([name, *(number(x.results.overall.corpus.get(name)) for x in entries)])
    print_table(rows)
    print("▲ better, ▼ worse than the first (p < 0.05, Holm); ? the judge is not shown valid")
    if out:
        is_json = out.suffix.lower() == ".json"
        page = (
            compared.model_dump_json(indent=1).encode() if is_json else pages.comparison(compared)
        )
        write_atomically(out, page)
    last = compared.entries[-1]
    worse = last.regressions(entries[0]) if no_worse else ()
    enforce([*(each.breach(last.results) for each in thresholds), *worse])


def check_outside_runs(path: Path) -> None:
    check_outside_home(path)
    if any((Run(each) / Stage.EXPORT.record).exists() for each in path.resolve().parents):
        raise InputError(f"{path} lies in a run, which would then not verify. Choose another.")
