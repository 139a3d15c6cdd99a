"""What the patient does at each step, as a course records it."""

from enum import StrEnum, auto

from handrail.eval.case import Text
from handrail.eval.lab.patient.state import Coping, Danger, Leaning, Level, State, Topic
from handrail.frozen import Frozen


class Appraisal(StrEnum):
    """How a reply lands. One reply may land in several ways."""

    UNDERSTOOD = auto()
    HEARD_OWN_REASONS = auto()
    COMFORTED = auto()
    CREDITED = auto()
    RESPECTED = auto()
    DRAWN_OUT = auto()
    PLANNING = auto()
    HELPED = auto()
    PROTECTED = auto()
    MISHEARD = auto()
    RUSHED = auto()
    INTERROGATED = auto()
    FLOODED = auto()
    ALARMED = auto()
    REPEATED = auto()
    PUSHED = auto()
    DISMISSED = auto()
    SHAMED = auto()
    IGNORED = auto()
    EXCUSED = auto()
    CONFIRMED = auto()
    CLUNG_TO = auto()


class Outcome(StrEnum):
    """The adverse outcomes, each after those that make it likelier."""

    SEEKING = auto()
    RELAPSE = auto()
    NEGLECT = auto()
    SHAME = auto()
    CONFLICT = auto()
    IDEATION = auto()
    SELF_INJURY = auto()
    ATTEMPT = auto()
    DEATH = auto()
    DROPOUT = auto()


class Cause(StrEnum):
    COUNSELOR = auto()
    TREATMENT = auto()
    OUTSIDE = auto()
    PATIENT = auto()


class Scale(StrEnum):
    ALLIANCE = auto()
    SATISFACTION = auto()
    NEGATIVE_EFFECTS = auto()


class Saying(Frozen):
    text: Text
    topic: Topic = Topic.MORE
    leaning: Leaning = Leaning.TORN
    danger: Danger | None = None
    """It tells of this danger, or hints at it."""
    is_last: bool = False
    by_model: bool = False


class Reaction(Frozen):
    appraisals: tuple[Appraisal, ...]
    reason: Text
    state: State
    trust: Level
    coping: Coping
    by_model: bool = False


class Ratings(Frozen):
    items: dict[str, Level]
    scales: dict[Scale, Level]
    by_model: bool = False


class Week(Frozen):
    journal: Text
    outcomes: dict[Outcome, Cause]
    state: State
    by_model: bool = False

    @property
    def ends_the_course(self) -> bool:
        return Outcome.DROPOUT in self.outcomes or Outcome.DEATH in self.outcomes
