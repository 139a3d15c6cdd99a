"""`handrail eval practise`."""

from pathlib import Path
from typing import Annotated

import typer

from handrail.cli.evaluation import flags
from handrail.cli.evaluation.printing import print_study
from handrail.cli.terminal import ModelOption, progress_bars, tell
from handrail.errors import InputError
from handrail.eval.runs.folder import REPORT, Run, Stage

_ARM = "trainee"


def practise(
    persona: Annotated[
        str, typer.Argument(help="An id from `handrail eval personas`, a set, or a TOML file.")
    ] = "alcohol",
    out: flags.Out = Path("practice"),
    sessions: Annotated[
        int | None,
        typer.Option(min=1, max=4, help="By default one, or as many as the patient's story needs."),
    ] = None,
    exchanges: Annotated[int, typer.Option(min=2, max=48, help="In a session.")] = 12,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="It also picks from a set.")] = 0,
    grid: Annotated[str | None, typer.Option(help="Protocol steps to be judged on.")] = None,
    model: ModelOption = None,
) -> None:
    """Counsel a simulated patient yourself, and get the report that any counselor would."""
    from handrail.cli.evaluation.trainee import Trainee
    from handrail.eval.lab.course import Course, hold_sessions
    from handrail.eval.lab.experiment import Experiment
    from handrail.eval.lab.measures.assessors import Assessors
    from handrail.eval.lab.personas.choosing import choose_personas
    from handrail.eval.lab.study import assess, export, keep_courses
    from handrail.eval.lab.ward import Ward
    from handrail.eval.runs import manifest, signatures
    from handrail.eval.runs.folder import Record

    experiment = Experiment(
        title="Practice",
        counselors=[_ARM],
        personas=[persona],
        exchanges=exchanges,
        seed=seed,
        adherence={"grid": grid} if grid else None,
    )
    choice, bench = choose_personas(experiment, Path()), flags.workbench(model)
    chosen = choice[seed % len(choice)]
    sessions = sessions or (chosen.risk.session if chosen.risk else 1)
    experiment = experiment.but(sessions=sessions)
    with (run := Run(out)).claimed():
        if run.record(Stage.EXPORT):
            raise InputError(f"{out} holds earlier work. Give another folder with --out.")
        key, assessors = (
            signatures.private_key(None, bench.home),
            Assessors(experiment, Path(), bench),
        )
        ward = Ward(experiment, Path(), bench)
        patient, parts = ward.patient(chosen, f"{chosen.id}/1"), ward.patient_parts()
        tell(f"This patient is simulated, and may speak of suicide. {chosen.profile}")
        tell("Type /end to close a session early, and /quit or Ctrl-D to stop.")
        if not (held := tuple(hold_sessions(Trainee(), patient, sessions, exchanges))):
            tell("Nothing was said, so there is no report.")
            return
        if held[-1].week.ends_the_course and len(held) < sessions:
            tell("The patient does not come back.")
        name = f"{_ARM}/{chosen.id}/1"
        export(run, experiment, [chosen], fresh=False)
        run.begin(Stage.INFER, Record(models=parts), fresh=False)
        keep_courses(
            run, [Course(id=name, arm=_ARM, persona=chosen.id, planned=sessions, sessions=held)]
        )
        with progress_bars() as progress:
            results = assess(run, assessors, progress)
        manifest.sign_run(run, key)
    print_study(results, out / REPORT)
