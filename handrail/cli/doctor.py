"""`handrail doctor`."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from handrail.cli.terminal import ModelOption, locate, progress_bars
from handrail.errors import HandrailError

Found = TypeVar("Found")


def doctor(
    probes: Annotated[bool, typer.Option(help="Try the model, and keep what it may do.")] = True,
    model: ModelOption = None,
) -> None:
    """Check the installation, and find which jobs the model can do in each language."""
    home, settings = locate(model=model)
    from handrail.assembly import Assembly
    from handrail.dialogue.qualification import keep_qualification, try_model
    from handrail.guidelines_index.archive import Archive
    from handrail.llm.choosing import load_model
    from handrail.llm.embedder import load_embedder, load_matchers
    from handrail.storage import inspection
    from handrail.storage.store import Store

    log = _check("database, keys and log", lambda: inspection.verify(Store.open(home)))
    loaded = _check("model", lambda: load_model(settings))
    embedder = _check("embedder", load_embedder)
    index = embedder and _check("index", lambda: Archive(home.index).open(embedder.fingerprint))
    if not (loaded and embedder):
        raise typer.Exit(1)
    assembly = _check(
        "settings and content", lambda: Assembly(home, settings, loaded, embedder, load_matchers())
    )
    if not settings.region:
        print("note    No `region` is set, so a person in crisis is first asked where they are.")
    if assembly and probes:
        with progress_bars() as progress:
            trials = list(try_model(loaded, assembly.supervisors, progress))
        for trial in trials:
            verdict = "qualified" if trial.qualified else "not qualified"
            print(f"{trial.language:7} {trial.job:12} {trial.passed} of {trial.tried}  {verdict}")
        keep_qualification(home, loaded, trials)
        print("From the next start the model does only what it qualified for.")
    raise typer.Exit(0 if log and index and assembly else 1)


def _check(name: str, attempt: Callable[[], Found]) -> Found | None:
    try:
        found = attempt()
    except HandrailError as error:
        print(f"FAILED  {name}: {error}")
        return None
    print(f"ok      {name}")
    return found
