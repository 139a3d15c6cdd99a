"""Following a protocol: what an answer settles, and which step comes next."""

import re

from handrail import text
from handrail.dialogue.bank import Bank
from handrail.dialogue.crisis.script import Answer
from handrail.dialogue.memory import Memory, Slot
from handrail.dialogue.notetaking import quotable
from handrail.dialogue.protocol import Gift, Outcome, Protocol, Step
from handrail.dialogue.stances import stops_abruptly
from handrail.dialogue.state import Course
from handrail.dialogue.understanding import Understanding
from handrail.listening.labels import Intent, Readiness, Stance

CONFIDENT = 7
"""Of ten. Brief Action Planning works on the obstacles below this."""

_BARE_WORDS = 4
_SHRUG_WORDS = 10
_FORTHCOMING_WORDS = (8, 12, 14)
_CHANGING = (Readiness.PREPARATION, Readiness.ACTION, Readiness.MAINTENANCE)
# A no or a shrug is an answer to what has been tried, but it is no goal and no plan.
_NEEDS_SUBSTANCE = {Slot.GOAL, Slot.REASONS, Slot.THOUGHT, Slot.FAIRER_THOUGHT, Slot.PLAN}


def outcome_of(
    step: Step, message: str, answer: Answer | None, understood: Understanding, bank: Bank
) -> Outcome:
    if Outcome.LOW in step.then or Outcome.HIGH in step.then:
        rating = rating_in(message, bank)
        if rating is not None:
            return Outcome.HIGH if rating >= CONFIDENT else Outcome.LOW
    if understood.intent is Intent.NO_ADVICE or bank.notes.declines.search(text.fold(message)):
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
    note = _note(step.keeps, outcome, message, understood, bank) if step.keeps else None
    if step.keeps and note is not None:
        notes = memory.notes | {step.keeps: note or memory.notes.get(step.keeps, "")}
        restates = step.keeps is Slot.PLAN and Slot.TIMING in notes
        if restates and bank.notes.times.search(text.fold(note)):
            # A plan that names its own time replaces the one given before.
            notes[Slot.TIMING] = ""
        memory = memory.but(notes=notes)
    if outcome is Outcome.NO and step.then.get(outcome) == protocol.steps[-1].name:
        memory = memory.but(declined_to_plan=True)
    if step.once:
        memory = memory.but(covered=(*memory.covered, step.name))
    return _past(course, protocol, outcome), memory


def interrupted(protocol: Protocol, course: Course) -> Course:
    """A step whose answer matters is asked once more."""
    step = protocol.steps[course.place]
    if (step.keeps or step.then) and not course.asked_before:
        return course.but(asked=False, asked_before=True)
    return _past(course, protocol, Outcome.OTHER)


def _past(course: Course, protocol: Protocol, outcome: Outcome) -> Course:
    names, then = [each.name for each in protocol.steps], protocol.steps[course.place].then
    place = names.index(then[outcome]) if outcome in then else course.place + 1
    return course.but(place=place, asked=False, asked_before=False)


def next_place(protocol: Protocol, course: Course, memory: Memory) -> int | None:
    """None once the protocol has run its course."""
    places = range(course.place, len(protocol.steps))
    return next((x for x in places if _applies(protocol.steps[x], memory)), None)


def may_listen(step: Step, course: Course, words: float) -> bool:
    """A reflection alone invites more, so the person must have shown that they have more to say."""
    return course.listened < step.listens and words >= _FORTHCOMING_WORDS[course.listened]


def _applies(step: Step, memory: Memory) -> bool:
    readiness = memory.readiness or Readiness.CONTEMPLATION
    return (
        (step.again or step.keeps not in memory.notes)
        and not (step.once and step.name in memory.covered)
        and all(slot in memory.notes for slot in step.needs)
        and (not step.readiness or readiness in step.readiness)
        and not (step.exercise and memory.is_delicate)
        # A plan of one's own may be to fast, or to confront an abuser.
        and not (step.keeps is Slot.PLAN and memory.cautions)
        and (step.gives is not Gift.SUMMARY or memory.can_be_summarised)
        and (not step.advice or (memory.wants_advice and bool(memory.concerns)))
    )


def _note(
    slot: Slot, outcome: Outcome, message: str, understood: Understanding, bank: Bank
) -> str | None:
    """None if the question was not really answered. A summary says a note back with approval."""
    if slot is Slot.CONFIDENCE:
        rating = rating_in(message, bank)
        return "" if rating is None else str(rating)
    words, lacking = text.length(message), None if slot in _NEEDS_SUBSTANCE else ""
    stance = understood.stance
    cutting_down = stance in (Stance.DRINKING, Stance.DRUGS) and understood.readiness in _CHANGING
    unsound = stance and (not cutting_down or stops_abruptly(stance, message, bank))
    still_harsh = slot is Slot.FAIRER_THOUGHT and understood.thought
    shrugs = understood.intent is Intent.UNSURE or (
        outcome is Outcome.UNSURE and words <= _SHRUG_WORDS and slot is not Slot.PLAN
    )
    bare = outcome is not Outcome.OTHER and words <= _BARE_WORDS and slot is not Slot.TIMING
    timeless = slot is Slot.TIMING and not bank.notes.times.search(text.fold(message))
    declines = outcome is Outcome.NO or understood.asks
    if unsound or still_harsh or shrugs or bare or timeless or declines:
        return lacking
    return quotable(message, bank)


def rating_in(message: str, bank: Bank) -> int | None:
    """The first number from 0 to 10, once the scale itself is taken out."""
    folded = bank.notes.scale.sub(" ", text.fold(message))
    if found := re.search(r"(?<![\d.])(10|\d)(?!\d)", folded):
        return int(found[1])
    worded = bank.notes.worded_rating.search(folded)
    named = (bank.notes.numbers.get(word) for word in text.words(worded[0] if worded else ""))
    return next((number for number in named if number is not None), None)
