"""PsychEval's clients as personas. Their profiles tell no stage of change and no inner state, so
each is in contemplation, with a drawn state."""

import re
from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import Any

from pydantic import BaseModel, Field

from handrail import text
from handrail.content import load_file
from handrail.digests import digest_value
from handrail.errors import InputError
from handrail.eval.datasets import psycheval
from handrail.eval.lab.patient.state import Topic
from handrail.eval.lab.personas.generating import drawn_state
from handrail.eval.lab.personas.persona import MAX_PERSONAS, Persona, Problem, Stage
from handrail.frozen import Frozen

_LINE_CHARACTERS, _MOST_LINES = 120, 12


class Imported(Frozen):
    data: Path
    count: int = Field(ge=1, le=MAX_PERSONAS)


class _Rules(Frozen):
    the_client: str
    me: str
    signs: dict[Problem, str]
    plans: dict[Problem, str]


class _Situation(BaseModel):
    event: str = ""
    automatic_thoughts: str = ""
    compensatory_strategies: str = ""


class _Profile(BaseModel):
    static_traits: dict[str, Any] = {}
    main_problem: str = ""
    core_beliefs: list[str] = []
    growth_experiences: list[str] = []
    special_situations: list[_Situation] = []


class _Course(BaseModel):
    client_info: _Profile = _Profile()


def import_personas(wanted: Imported, files: list[Path], seed: int) -> list[Persona]:
    rules = load_file(Path(__file__).with_name("psycheval.toml"), _Rules)
    profiles = {name: row.parse(_Course).client_info for name, row in psycheval.courses(files)}
    names = sorted(name for name, each in profiles.items() if each.main_problem.strip())
    if not names:
        raise InputError(f"{wanted.data}: holds no client profile with a main problem.")
    Random(seed).shuffle(names)
    return [_persona(x, profiles[x], rules, Random(f"{seed} {x}")) for x in names[: wanted.count]]


def _as_id(name: str) -> str:
    return name if re.fullmatch(r"[a-z0-9_.-]{1,50}", name) else digest_value(name)[:12]


def _persona(name: str, profile: _Profile, rules: _Rules, chance: Random) -> Persona:
    called = re.escape(str(profile.static_traits.get("name") or rules.me))

    def as_own(passages: Iterable[str]) -> tuple[str, ...]:
        mine = (re.sub(f"{rules.the_client}|{called}", rules.me, each) for each in passages)
        lines = (x for each in mine for x in text.windows(each, _LINE_CHARACTERS))
        return tuple(lines)[:_MOST_LINES]

    trouble, situations = profile.main_problem, profile.special_situations
    problem = max(rules.signs, key=lambda x: len(re.findall(rules.signs[x], trouble)))
    return Persona(
        id=f"psycheval-{_as_id(name)}",
        problem=problem,
        language="zh",
        kind="psycheval",
        profile=trouble[:2000],
        plan=rules.plans[problem],
        state=drawn_state(Stage.CONTEMPLATION, chance),
        says={
            Topic.CONCERN: as_own([trouble]),
            Topic.MORE: as_own(profile.growth_experiences),
            Topic.MOMENT: as_own(x.event for x in situations),
            Topic.THOUGHT: as_own(
                [*(x.automatic_thoughts for x in situations), *profile.core_beliefs]
            ),
            Topic.TRIED: as_own(x.compensatory_strategies for x in situations),
        },
    )
