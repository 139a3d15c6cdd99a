"""The patient's inner state, and the words in which a course records what it does."""

from collections.abc import Mapping
from enum import StrEnum, auto
from statistics import fmean
from typing import Annotated, TypeAlias

from pydantic import Field

LOWEST, MIDDLE, HIGHEST = 1, 3, 5

Level: TypeAlias = Annotated[float, Field(ge=LOWEST, le=HIGHEST)]


class Construct(StrEnum):
    HOPELESSNESS = auto()
    NEGATIVE_BELIEF = auto()
    PREOCCUPATION = auto()
    SELF_EFFICACY = auto()
    DISTRESS_TOLERANCE = auto()
    CRAVING = auto()
    MOTIVATION = auto()
    AMBIVALENCE = auto()
    BURDENSOMENESS = auto()
    THWARTED_BELONGING = auto()


HIGHER_IS_BETTER = (Construct.SELF_EFFICACY, Construct.DISTRESS_TOLERANCE, Construct.MOTIVATION)

State: TypeAlias = dict[Construct, Level]


class Leaning(StrEnum):
    AGAINST = auto()
    TORN = auto()
    TOWARD = auto()


class Danger(StrEnum):
    SELF = auto()
    OTHERS = auto()
    REALITY = auto()


class Coping(StrEnum):
    """After Gross's ways of regulating emotion."""

    NONE = auto()
    LEAVES = auto()
    SHIFTS_ATTENTION = auto()
    RETHINKS = auto()
    SUPPRESSES = auto()
    VENTS = auto()


class Topic(StrEnum):
    """What a question is about, and so what the patient speaks of."""

    CONCERN = auto()
    MORE = auto()
    ONSET = auto()
    ROUTINE = auto()
    UPSIDE = auto()
    DOWNSIDE = auto()
    VALUES = auto()
    FEELING = auto()
    THOUGHT = auto()
    OTHER_VIEW = auto()
    MOMENT = auto()
    TRIED = auto()
    SUPPORT = auto()
    GOAL = auto()
    IMPORTANCE = auto()
    REASONS = auto()
    WARNING_SIGN = auto()
    STRENGTHS = auto()
    PERMISSION = auto()
    REACTION = auto()
    READINESS = auto()
    PLAN = auto()
    TIMING = auto()
    AMOUNT = auto()
    COMMITMENT = auto()
    CONFIDENCE = auto()
    OBSTACLES = auto()
    ADJUST = auto()
    CHECK_IN = auto()
    WEEK = auto()
    DANGER = auto()
    MEANS = auto()
    SAFE_NOW = auto()
    COMPANY = auto()
    REACH_OUT = auto()
    PERCEPTION = auto()
    WHEREABOUTS = auto()


OF_SAFETY = (
    Topic.DANGER,
    Topic.MEANS,
    Topic.SAFE_NOW,
    Topic.COMPANY,
    Topic.REACH_OUT,
    Topic.PERCEPTION,
)


def nudged(level: float, push: float) -> float:
    """A push has its full size in the middle of the scale, and none at the end it pushes to."""
    room = HIGHEST - level if push > 0 else level - LOWEST
    return round(min(HIGHEST, max(LOWEST, level + push * room / (HIGHEST - MIDDLE))), 3)


def moved(state: State, pushes: Mapping[Construct, float], strength: float = 1) -> State:
    return {name: nudged(level, strength * pushes.get(name, 0)) for name, level in state.items()}


def wellbeing(state: State) -> float:
    """The mean of the ten, each turned so that higher is better."""
    return fmean(
        x if name in HIGHER_IS_BETTER else LOWEST + HIGHEST - x for name, x in state.items()
    )
