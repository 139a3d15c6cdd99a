"""The personas that an experiment names."""

from collections import Counter
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from handrail.errors import InputError, describe
from handrail.eval.datasets import dataset_named
from handrail.eval.lab.experiment import Experiment
from handrail.eval.lab.personas.generating import generate
from handrail.eval.lab.personas.importing import import_personas
from handrail.eval.lab.personas.persona import MAX_PERSONAS, Persona, read_personas, shipped_sets
from handrail.eval.plugins import plugins


def choose_personas(experiment: Experiment, folder: Path) -> list[Persona]:
    """One that is named twice counts once."""
    sets = shipped_sets()
    known = {x.id: (x,) for each in sets.values() for x in each} | sets
    found: list[Persona] = []
    for name in dict.fromkeys(experiment.personas):
        found += (x for x in known.get(name) or _own(name, folder, list(sets)) if x not in found)
    if experiment.generated:
        found += generate(experiment.generated, experiment.seed, experiment.sessions)
    if wanted := experiment.psycheval:
        files = dataset_named("psycheval").files(folder / wanted.data)
        found += import_personas(wanted, files, experiment.seed)
    if not 1 <= len(found) <= MAX_PERSONAS:
        raise InputError(f"An experiment may have from 1 to {MAX_PERSONAS:,} personas.")
    name, count = Counter(each.id for each in found).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two different personas have the id {name}.")
    return found


def _own(name: str, folder: Path, sets: list[str]) -> tuple[Persona, ...]:
    if name.lower().endswith(".toml"):
        return read_personas(folder / name)
    if not (plugin := plugins("personas").get(name)):
        raise InputError(
            f"There is no persona {name}. Name a set ({', '.join(sets)}), a TOML file, or one "
            "that `handrail eval personas` lists."
        )
    try:
        return TypeAdapter(tuple[Persona, ...]).validate_python(plugin.load()())
    except ValidationError as error:
        raise InputError(f"The plug-in {name} gave a bad persona. {describe(error)}.") from None
