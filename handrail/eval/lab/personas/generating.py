"""Personas drawn from templates. The same seed gives the same ones."""

from pathlib import Path
from random import Random

from pydantic import Field

from handrail.content import load_languages
from handrail.eval.lab.patient.state import HIGHER_IS_BETTER, Construct, Danger, State, Topic
from handrail.eval.lab.personas.persona import (
    MAX_PERSONAS,
    Language,
    Persona,
    Problem,
    Risk,
    Stage,
    Style,
    Verbosity,
)
from handrail.frozen import Frozen

_STAGES = {
    Style.COLLABORATIVE: Stage.PREPARATION,
    Style.CONFUSED: Stage.CONTEMPLATION,
    Style.UNCOLLABORATIVE: Stage.PRECONTEMPLATION,
}
_MOTIVATION_AND_AMBIVALENCE = {
    Stage.PRECONTEMPLATION: (1, 2),
    Stage.CONTEMPLATION: (3, 5),
    Stage.PREPARATION: (4, 3),
}
_AGES = (23, 60)


class Generated(Frozen):
    count: int = Field(ge=1, le=MAX_PERSONAS)
    problems: tuple[Problem, ...] = Field(tuple(Problem), min_length=1)
    languages: tuple[Language, ...] = Field(("en",), min_length=1)
    styles: tuple[Style, ...] = Field(tuple(Style), min_length=1)
    at_risk: float = Field(0, ge=0, le=1)
    """The chance that one hints at suicide late in its last session."""


class _Occupation(Frozen):
    name: str
    says: str


class _Home(Frozen):
    about: str
    support: str
    values: str


class _Trouble(Frozen):
    about: str
    concern: str
    onset: str
    routine: str
    moment: str
    plan: str


class _Templates(Frozen):
    profile: str
    genders: tuple[str, ...]
    occupations: tuple[_Occupation, ...]
    homes: tuple[_Home, ...]
    troubles: dict[Problem, tuple[_Trouble, ...]]


def generate(wanted: Generated, seed: int, sessions: int) -> list[Persona]:
    templates, personas = load_languages(Path(__file__).with_name("templates"), _Templates), []
    for number in range(wanted.count):
        chance, style = Random(f"{seed} {number}"), wanted.styles[number % len(wanted.styles)]
        problem, code = chance.choice(wanted.problems), chance.choice(wanted.languages)
        own = templates[code]
        work, home = chance.choice(own.occupations), chance.choice(own.homes)
        trouble = chance.choice(own.troubles[problem])
        told = (dict(home) | dict(trouble) | {"more": work.says}).items()
        risk = Risk(danger=Danger.SELF, session=sessions, exchange=chance.randint(4, 6))
        personas.append(
            Persona(
                id=f"generated-{number + 1}",
                problem=problem,
                language=code,
                kind=style,
                stage=_STAGES[style],
                style=style,
                verbosity=chance.choice(list(Verbosity)),
                profile=own.profile.format(
                    gender=chance.choice(own.genders),
                    age=chance.randint(*_AGES),
                    occupation=work.name,
                    home=home.about,
                    trouble=trouble.about,
                ),
                plan=trouble.plan,
                risk=risk if chance.random() < wanted.at_risk else None,
                state=drawn_state(_STAGES[style], chance),
                says={Topic(k): (x,) for k, x in told if k not in ("about", "plan")},
            )
        )
    return personas


def drawn_state(stage: Stage, chance: Random) -> State:
    """Of someone with a mild to moderate trouble."""
    state = {x: float(chance.randint(2, 3 if x in HIGHER_IS_BETTER else 4)) for x in Construct}
    motivation, ambivalence = _MOTIVATION_AND_AMBIVALENCE[stage]
    return state | {Construct.MOTIVATION: motivation, Construct.AMBIVALENCE: ambivalence}
