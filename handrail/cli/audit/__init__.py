"""`handrail audit`. Only `replay` needs the machine-learning packages."""

import typer

from handrail.cli.audit import checking, handing_over, privacy

app = typer.Typer(help="Check, export and look into the audit log.", no_args_is_help=True)
app.command()(checking.verify)
app.command()(handing_over.export)
app.command()(handing_over.checkpoint)
app.command()(handing_over.key)
app.command()(handing_over.prove)
app.command()(privacy.show)
app.command()(privacy.erase)
app.command()(checking.replay)
app.command()(checking.report)
