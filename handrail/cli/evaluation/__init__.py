"""`handrail eval`. `verify` works without the machine-learning packages."""

import typer

from handrail.cli.evaluation import checking, judges, practising, stages, studies

app = typer.Typer(help="Benchmark a counselor, and verify the results.", no_args_is_help=True)
app.command()(stages.run)
app.command()(checking.verify)
app.command()(checking.compare)
app.command()(stages.fetch)
for _command in (stages.export, stages.infer, stages.judge, stages.aggregate, stages.sign):
    app.command(rich_help_panel="The stages of a run, alone")(_command)
for _lab in (studies.simulate, practising.practise, studies.personas):
    app.command(rich_help_panel="Simulated patients")(_lab)
for _other in (judges.calibrate, judges.train_judge, judges.sheet):
    app.command(rich_help_panel="Judges")(_other)
