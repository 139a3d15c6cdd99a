"""Following a protocol: what an answer settles, and which step comes next."""

import re

from handrail import text
from handrail.dialogue.bank import Bank
from handrail.dialogue.crisis.script import Answer
from handrail.dialogue.memory import Memory, Slot
from handrail.dialogue.notetaking import quotable
from handrail.dialogue.protocol import Outcome, Protocol, Step
from handrail.dialogue.state import Course
from handrail.dialogue.understanding import Understanding
from handrail.listening.labels import Intent, Readiness

CONFIDENT = 7
"""Of ten. Brief Action Planning works on the obstacles below this."""

_BARE_WORDS = 4
# A no or a shrug is an answer to what has been tried, but it is no goal and no plan.
_NEEDS_SUBSTANCE = {Slot.GOAL, Slot.REASONS, Slot.THOUGHT, Slot.FAIRER_THOUGHT, Slot.PLAN}


def outcome_of(
    step: Step, message: str, answer: Answer | None, understood: Understanding, bank: Bank
) -> Outcome:
    if Outcome.LOW in step.then or Outcome.HIGH in step.then:
        rating = _rating(message, bank)
        if rating is not None:
            return Outcome.HIGH if rating >= CONFIDENT else Outcome.LOW
    if understood.intent is Intent.NO_ADVICE:
        return Outcome.NO
    if answer is not Answer.NO and bank.notes.agrees.search(text.fold(message)):
        return Outcome.YES
    if answer:
        return Outcome(answer.value)
    return Outcome.UNSURE if understood.intent is Intent.UNSURE else Outcome.OTHER


def settle(
    protocol: Protocol,
    course: Course,
    memory: Memory,
    outcome: Outcome,
    message: str,
    understood: Understanding,
    bank: Bank,
) -> tuple[Course, Memory]:
    """Note the answer to the step that was asked, and move past it."""
    step = protocol.steps[course.place]
    empty = outcome is not Outcome.OTHER and text.length(message) <= _BARE_WORDS
    empty = empty or understood.intent is Intent.UNSURE or understood.asks
    if step.keeps is Slot.CONFIDENCE:
        rating = _rating(message, bank)
        memory = memory.but(
            notes=memory.notes | {step.keeps: "" if rating is None else str(rating)}
        )
    elif step.keeps and not (step.keeps in _NEEDS_SUBSTANCE and (empty or understood.stance)):
        note = "" if empty or understood.stance else quotable(message, bank)
        memory = memory.but(notes=memory.notes | {step.keeps: note})
    names = [each.name for each in protocol.steps]
    place = names.index(step.then[outcome]) if outcome in step.then else course.place + 1
    return course.but(place=place, asked=False), memory


def next_place(protocol: Protocol, course: Course, memory: Memory, delicate: bool) -> int | None:
    """None once the protocol has run its course."""
    places = range(course.place, len(protocol.steps))
    return next((x for x in places if _applies(protocol.steps[x], memory, delicate)), None)


def _applies(step: Step, memory: Memory, delicate: bool) -> bool:
    readiness = memory.readiness or Readiness.CONTEMPLATION
    return (
        (step.again or step.keeps not in memory.notes)
        and all(slot in memory.notes for slot in step.needs)
        and (not step.readiness or readiness in step.readiness)
        and not (step.exercise and delicate)
        and not (step.advice and not memory.wants_advice)
    )


def _rating(message: str, bank: Bank) -> int | None:
    """The first number from 0 to 10, in figures or else in words."""
    if found := re.search(r"(?<![\d.])(10|\d)(?!\d)", text.fold(message)):
        return int(found[1])
    return next(
        (bank.notes.numbers[x] for x in text.words(message) if x in bank.notes.numbers), None
    )
