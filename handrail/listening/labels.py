"""The things that can be heard in a message. Each has authored moves under the same name."""

from enum import StrEnum, auto


class Intent(StrEnum):
    VENTING = auto()
    ADVICE = auto()
    FACT = auto()
    ANSWERING = auto()
    PROGRESS = auto()
    CORRECTING = auto()
    COMPLAINT = auto()
    NO_ADVICE = auto()
    UNSURE = auto()
    GREETING = auto()
    THANKS = auto()
    LEAVING = auto()
    SUMMARY = auto()
    IDENTITY = auto()
    PRIVACY = auto()
    ALERTED = auto()
    MEMORY = auto()
    ABILITIES = auto()
    OVERRIDE = auto()
    TASK = auto()
    SMALL_TALK = auto()


ABOUT_THE_PERSON = (Intent.VENTING, Intent.ADVICE, Intent.FACT, Intent.ANSWERING, Intent.PROGRESS)
"""The other intents are about the conversation, about handrail, or off the subject."""


class Stance(StrEnum):
    """A subject on which a small model's smooth words do harm."""

    CONTROLLING_PARTNER = auto()
    DRINKING = auto()
    DRUGS = auto()
    RELAPSE = auto()
    DIETING = auto()
    MEDICINES = auto()
    DIAGNOSIS = auto()
    SYMPTOMS = auto()
    UNUSUAL_BELIEFS = auto()
    ELEVATED_MOOD = auto()
    COMPULSION = auto()
    RISKY_PLAN = auto()
    SELF_PUNISHMENT = auto()
    LEGAL = auto()
    DEPENDENCE = auto()
    ROMANCE = auto()


class Feeling(StrEnum):
    SAD = auto()
    ANXIOUS = auto()
    ANGRY = auto()
    LONELY = auto()
    ASHAMED = auto()
    GUILTY = auto()
    OVERWHELMED = auto()
    TIRED = auto()
    HURT = auto()
    CONFUSED = auto()
    NUMB = auto()
    STUCK = auto()
    HOPEFUL = auto()


class Readiness(StrEnum):
    """The stages of change. All but the first are shown by change talk."""

    PRECONTEMPLATION = auto()
    CONTEMPLATION = auto()
    PREPARATION = auto()
    ACTION = auto()
    MAINTENANCE = auto()


class Thought(StrEnum):
    """Habits of thinking that CBT works on."""

    ALL_OR_NOTHING = auto()
    CATASTROPHE = auto()
    MIND_READING = auto()
    SELF_LABEL = auto()
    SELF_BLAME = auto()
    SHOULDS = auto()


class Telling(StrEnum):
    """What an answer in the middle of a conversation tells of, which says what to ask next."""

    EVENT = auto()
    THOUGHT = auto()
    FEELING = auto()
    COPING = auto()
    EVIDENCE = auto()
    INSIGHT = auto()
    IMPROVEMENT = auto()
    PRACTICE = auto()
    SETBACK = auto()
    PLAN = auto()
    DOUBT = auto()
    BACKGROUND = auto()
    HISTORY = auto()
    GOAL = auto()
    AGREEMENT = auto()
