"""The `handrail` command.

Commands import what they need when they run, so that `handrail audit verify` starts quickly
and works without the machine-learning packages.
"""

import io
import logging
import os
import sys
from typing import Annotated

import typer

from handrail import __version__
from handrail.cli import (
    audit,
    backup,
    chat,
    database,
    doctor,
    evaluation,
    index,
    keys,
    risk,
    serve,
    setup,
)
from handrail.errors import HandrailError

app = typer.Typer(
    help="A local-first, deterministic and audited counseling service.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(setup.setup)
app.command()(setup.bundle)
app.command()(doctor.doctor)
app.command()(serve.serve)
app.command()(chat.chat)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(risk.route)
app.command()(index.search)
app.add_typer(index.app, name="index")
app.add_typer(risk.app, name="risk")
app.add_typer(keys.app, name="keys")
app.add_typer(database.app, name="database")
app.add_typer(audit.app, name="audit")
app.add_typer(evaluation.app, name="eval")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"handrail {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)


def main() -> None:
    # By default OpenMP threads spin for milliseconds while they wait for each other. If another
    # program takes one of the cores, that makes a turn many times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="handrail")
    except HandrailError as error:
        _refuse(str(error))
    except OSError as error:
        _refuse(f"{error.filename or 'A file'}: {error.strerror or error}.")
    except ModuleNotFoundError as error:
        _refuse(f"This command needs {error.name}. Install handrail with its `service` extra.")


def _refuse(reason: str) -> None:
    print(f"handrail: {reason}", file=sys.stderr)
    sys.exit(2)
