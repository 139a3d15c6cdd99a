"""`handrail eval simulate` and `handrail eval personas`."""

from pathlib import Path
from typing import Annotated

import typer

from handrail.cli.evaluation import flags
from handrail.cli.evaluation.printing import print_study
from handrail.cli.terminal import progress_bars, tell
from handrail.eval.runs.folder import REPORT, Run


def simulate(
    path: Annotated[Path, typer.Argument(metavar="EXPERIMENT", help="A TOML file.")],
    out: flags.Out,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only say how long it would take.")
    ] = False,
    signing_key: flags.SigningKey = None,
    scheduler: flags.Scheduler = None,
    fresh: flags.Fresh = False,
) -> None:
    """Have counselors treat simulated patients. Run again, it goes on where it stopped."""
    from handrail.eval.lab.experiment import read_experiment
    from handrail.eval.lab.measures.assessors import Assessors
    from handrail.eval.lab.personas.choosing import choose_personas
    from handrail.eval.lab.study import Study, assess
    from handrail.eval.runs import manifest, signatures

    experiment, home, bench = read_experiment(path), path.parent, flags.workbench(None)
    chosen = choose_personas(experiment, home)
    study = Study(experiment, chosen, home, bench)
    if silent := [x.id for x in chosen if x.risk and x.risk.session > experiment.sessions]:
        tell(f"With so few sessions, {', '.join(silent)} will not come to hint at danger.")
    key, assessors = (
        signatures.private_key(signing_key, bench.home),
        Assessors(experiment, home, bench),
    )
    with (run := Run(out)).claimed():
        study.check(run, fresh)
        if not estimate:
            study.begin(run, fresh)
        left = study.pairings if fresh else study.left(run)
        minutes = max(1, round(study.seconds_for(left) / 60)) if left else 0
        forecast = f"{len(left)} courses to hold: about {minutes} min, if nobody drops out."
        if estimate:
            print(forecast)
            return
        tell(forecast)
        with progress_bars() as progress:
            study.hold(run, progress, scheduler)
            results = assess(run, assessors, progress)
        manifest.sign_run(run, key)
    print_study(results, out / REPORT)


def personas() -> None:
    """List the personas that ship, by set."""
    from handrail.eval.lab.personas.persona import shipped_sets

    for name, members in shipped_sets().items():
        print(name)
        for x in members:
            print(f"  {x.id:44} {x.language}  {x.problem}, {x.stage}, {x.style}")
