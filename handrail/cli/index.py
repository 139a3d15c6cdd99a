"""`handrail index` and `handrail search`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.cli.terminal import JsonOption, harmless, locate, progress_bars, tell
from handrail.errors import InputError
from handrail.home import Home

if TYPE_CHECKING:
    from handrail.guidelines_index.archive import Archive
    from handrail.guidelines_index.building import Builder, Outcome

app = typer.Typer(help="Manage the guidelines that replies draw on.", no_args_is_help=True)

_LONGEST_QUERY = 10_000


@app.command()
def add(
    paths: Annotated[list[Path] | None, typer.Argument(help="Files and folders.")] = None,
    starter: Annotated[bool, typer.Option("--starter", help="Add the starter set too.")] = False,
) -> None:
    """Index PDF, DOCX, HTML, Markdown, text and JSON Lines files."""
    if not paths and not starter:
        raise InputError("Name at least one file or folder to index.")
    with _builder() as builder:
        outcome = builder.add(paths or [], starter or not _archive().exists())
    _report(outcome)


@app.command()
def rebuild() -> None:
    """Cut and embed every document again, from the copies that the index keeps."""
    with _builder() as builder:
        outcome = builder.rebuild()
    _report(outcome)


@app.command()
def remove(
    names: Annotated[list[str], typer.Argument(help="File names, paths, folders or `starter`.")],
) -> None:
    """Take documents out of the index. Older versions keep them, for replay."""
    from handrail.guidelines_index import building

    version, count = building.remove(_archive(), names)
    print(f"Index {version[:12]}: {count} removed.")


@app.command("list")
def list_documents(as_json: JsonOption = False) -> None:
    """List the indexed documents."""
    catalog = _archive().catalog()
    if as_json:
        listed = [{"path": origin} | x.model_dump() for origin, x in catalog.documents.items()]
        print(json.dumps({"version": catalog.current, "documents": listed}, ensure_ascii=False))
        return
    print(f"Index {catalog.current}\n{'passages':>8} {'withheld':>8}  document")
    for origin, document in catalog.documents.items():
        print(f"{document.passages:8} {document.withheld:8}  {origin}")


@app.command()
def show(
    name: Annotated[str | None, typer.Argument(help="A file name, path or folder.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show a document's passages or, with no name, every passage that is withheld."""
    from handrail.guidelines_index import building

    archive = _archive()
    documents = archive.catalog().documents
    chosen = building.find(documents, name) if name else dict.fromkeys(documents.values())
    passages = [x for each in chosen for x in archive.shard(each).passages if name or x.hazards]
    if as_json:
        print(json.dumps([x.model_dump(mode="json") for x in passages], ensure_ascii=False))
        return
    for passage in passages:
        mark = f" WITHHELD: {', '.join(passage.hazards)}" if passage.hazards else ""
        print(harmless(f"[{passage.citation}]{mark}\n{passage.text}\n"))
    print(f"{sum(bool(passage.hazards) for passage in passages)} withheld.")


def search(
    query: Annotated[str, typer.Argument(help="What a person might say.")],
    top: Annotated[int, typer.Option(min=1, max=50, help="The most passages to show.")] = 5,
    language: Annotated[str | None, typer.Option(help="The language to prefer.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Search the guidelines as a turn would. Nothing is found for small talk."""
    if not query.strip() or len(query) > _LONGEST_QUERY:
        raise InputError(f"A query must have between 1 and {_LONGEST_QUERY:,} characters.")
    _, settings = locate()
    archive = _archive()
    archive.catalog()
    from handrail.language import detect
    from handrail.listening.ear import Ear
    from handrail.llm.embedder import load_embedder
    from handrail.retrieval.query import QueryMaker
    from handrail.retrieval.retriever import Retriever

    embedder, query = load_embedder(), query.encode(errors="replace").decode()
    index = archive.open(embedder.fingerprint)
    retriever = Retriever(index, QueryMaker(embedder, Ear.load(embedder)), top)
    found = retriever.retrieve(query, (language or detect(query) or settings.language)[:2].lower())
    if as_json:
        print(json.dumps([each.model_dump() for each in found], ensure_ascii=False))
        return
    for each in found:
        print(harmless(f"{each.score:.2f} [{each.citation}]\n{each.text}\n"))
    if not found:
        tell("No passage is relevant enough.")


def _archive() -> "Archive":
    from handrail.guidelines_index.archive import Archive

    return Archive(Home.locate().index)


@contextmanager
def _builder() -> Iterator["Builder"]:
    from handrail.guidelines_index.building import Builder
    from handrail.llm.embedder import load_embedder

    with progress_bars() as progress:
        yield Builder(_archive(), load_embedder(progress), progress)


def _report(outcome: "Outcome") -> None:
    for name in outcome.passed_over:
        tell(f"Passed over {name}: not a document.")
    for failure in outcome.failures:
        tell(f"Not indexed. {failure}")
    counts = f"{outcome.indexed} indexed, {outcome.unchanged} unchanged"
    print(f"Index {outcome.version[:12]}: {counts}, {len(outcome.failures)} failed.")
    raise typer.Exit(2 if outcome.failures else 0)
