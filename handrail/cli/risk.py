"""`handrail route` and `handrail risk`."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.cli.terminal import JsonOption, ModelOption, locate, open_store, progress_bars
from handrail.errors import InputError
from handrail.files import write_atomically

if TYPE_CHECKING:
    from handrail.risk_router.assessment import Assessment
    from handrail.risk_router.examples import Labelled, Message

app = typer.Typer(
    help="Train and measure the risk router; review escalations.", no_args_is_help=True
)

FastOption = Annotated[bool, typer.Option("--fast", help="Leave out the model's second look.")]
LabelledFiles = Annotated[list[Path], typer.Argument(help="CSV or JSON Lines with text and route.")]


def route(
    file: Annotated[Path, typer.Argument(help="JSON Lines with id, text and optionally history.")],
    fast: FastOption = False,
    model: ModelOption = None,
) -> None:
    """Route messages as the service would. Nothing is recorded."""
    from handrail.risk_router.examples import read_messages

    messages = read_messages(file)
    for message, assessment in zip(messages, _assess(messages, fast, model), strict=True):
        shown = assessment.model_dump(
            mode="json", include={"route", "score", "categories", "reasons"}
        )
        sys.stdout.write(json.dumps({"id": message.id} | shown) + "\n")


@app.command()
def evaluate(
    files: LabelledFiles,
    classifier: Annotated[Path | None, typer.Option(help="Weights from `risk train`.")] = None,
    fast: FastOption = False,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the router on labelled messages."""
    from handrail.risk_router.examples import read_labelled
    from handrail.risk_router.measures import measure

    examples = [example for file in files for example in read_labelled(file)]
    rates = measure(examples, [each.route for each in _assess(examples, fast, model, classifier)])
    if as_json:
        print(json.dumps({name: rate.model_dump() for name, rate in rates.items()}))
        return
    for name, rate in rates.items():
        print(f"{name:46} {rate}")


@app.command()
def train(
    files: LabelledFiles,
    out: Annotated[Path, typer.Option(help="Where to write the weights.")] = Path("weights.npz"),
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    opinions: Annotated[
        int, typer.Option(min=1, max=4, help="Trainings that are averaged where there is doubt.")
    ] = 2,
    own_only: Annotated[
        bool, typer.Option("--own-only", help="Leave out the shipped examples.")
    ] = False,
) -> None:
    """Train the router on your labelled messages and the shipped examples."""
    from handrail.llm.embedder import load_embedder
    from handrail.risk_router import training
    from handrail.risk_router.examples import read_labelled

    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    examples = [example for file in files for example in read_labelled(file)]
    examples += [] if own_only else shipped_training_set()
    with progress_bars() as progress:
        weights = training.train(examples, load_embedder(), seed, progress, opinions)
    write_atomically(out, weights.pack())
    print(f"Trained on {len(examples)} examples. Measure it with `handrail risk evaluate`.")
    print(f"To use it, put this in handrail.toml: classifier = {json.dumps(str(out.resolve()))}")


@app.command()
def queue(
    everything: Annotated[bool, typer.Option("--all", help="Acknowledged ones too.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List the escalations that wait for review, urgent ones first."""
    from handrail.storage import escalations

    with open_store().database.reading() as connection:
        waiting = escalations.queue(connection, everything)
    if as_json:
        print(json.dumps([each.model_dump() for each in waiting]))
        return
    for each in waiting:
        marks = {"URGENT": each.urgent, "delivered": each.delivered_at, "undelivered": each.send_at}
        notes = [each.category or "unknown", *(mark for mark, holds in marks.items() if holds)]
        print(f"{each.position:6}  {each.raised_at}  {each.session}  {', '.join(notes)}")
    print(f"{sum(not each.acknowledged_at for each in waiting)} waiting.")


@app.command()
def acknowledge(number: Annotated[int, typer.Argument(min=0, max=2**53)]) -> None:
    """Take an escalation off the queue. The audit log records it."""
    from handrail.storage import escalations
    from handrail.storage.keyring import OPERATOR

    with open_store().database.writing() as connection:
        escalations.acknowledge(connection, number, by=OPERATOR)
    print(f"Escalation {number} is acknowledged.")


def shipped_training_set() -> list["Labelled"]:
    from handrail.listening.examples import harmless_messages
    from handrail.risk_router.examples import Labelled, shipped_examples

    harmless = (Labelled(text=x, route="dialogue") for x in harmless_messages())
    return [*shipped_examples(), *harmless]


def _assess(
    messages: Sequence["Message"], fast: bool, model: str | None, classifier: Path | None = None
) -> Iterator["Assessment"]:
    from handrail.assembly import assemble

    home, settings = locate(model=model, classifier=classifier, second_look=False if fast else None)
    assembly = assemble(home, settings)
    counselor, _ = assembly.current()
    with progress_bars() as progress:
        for done, message in enumerate(messages, 1):
            yield counselor.route(assembly.opening_state(), [*message.history, message.text])
            progress("Routing", done, len(messages))
