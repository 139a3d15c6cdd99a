"""Writing what was understood into memory, and reading it back as a summary."""

import re

from handrail import text
from handrail.dialogue.bank import Bank
from handrail.dialogue.memory import Memory, Slot
from handrail.dialogue.supervision.form import has_contact, has_markup
from handrail.dialogue.turn import Move, MoveKind
from handrail.dialogue.understanding import Understanding
from handrail.dialogue.voice import Voice
from handrail.listening.labels import ABOUT_THE_PERSON, Intent, Stance

_MOST_CONCERNS = 6
_CONCERNS_IN_SUMMARY = 2
_STORY_CHARACTERS = 300
_FEWEST_STORY_WORDS = 5
_NOTE_WORDS = 30
_UNNAMED_CONCERN_WORDS = 15
_LASTING_STANCES = (
    Stance.CONTROLLING_PARTNER,
    Stance.DIETING,
    Stance.UNUSUAL_BELIEFS,
    Stance.ELEVATED_MOOD,
)


def take_notes(memory: Memory, understood: Understanding, gist: str, bank: Bank) -> Memory:
    if understood.intent is Intent.NO_ADVICE or understood.asks:
        memory = memory.but(wants_advice=understood.asks)
    if understood.stance:
        memory = memory.but(stances=tuple(dict.fromkeys((*memory.stances, understood.stance))))
    if understood.stance in _LASTING_STANCES and understood.stance_is_certain:
        memory = memory.but(caution=understood.stance)
    if understood.intent not in ABOUT_THE_PERSON and not understood.stance:
        return memory
    is_new = understood.intent is not Intent.ANSWERING or not memory.concerns
    if understood.concern and is_new:
        concerns = tuple(dict.fromkeys((*memory.concerns, understood.concern)))
        memory = memory.but(concerns=concerns[:_MOST_CONCERNS])
        if text.length(gist) >= _FEWEST_STORY_WORDS or not memory.story:
            memory = memory.but(story=(*memory.story[:1], gist[:_STORY_CHARACTERS]))
    told = [slot for slot, x in bank.notes.told_by.items() if x.search(text.fold(gist))]
    if memory.concerns or text.length(gist) >= _UNNAMED_CONCERN_WORDS:
        told.append(Slot.CONCERN)
        memory = memory.but(story=memory.story or (gist[:_STORY_CHARACTERS],))
    return memory.but(
        people=tuple(dict.fromkeys((*memory.people, *understood.people))),
        readiness=understood.readiness or memory.readiness,
        notes=dict.fromkeys(told, "") | memory.notes,
    )


def quotable(message: str, bank: Bank) -> str:
    """The person's answer as a summary can say it back, or nothing."""
    words = bank.notes.fillers.sub("", " ".join(text.strip_invisible(message).split()))
    words = max(text.sentences(words), key=text.length, default="")
    unfit = has_contact(words) or has_markup(words) or re.search("[?？]", words)
    if unfit or text.length(words) > _NOTE_WORDS:
        return ""
    return re.sub('["“”]', "'", words).rstrip(".!。！… ")


def summarise(memory: Memory, bank: Bank, voice: Voice) -> list[Move]:
    """It holds nothing but the names of the concerns and the person's own words."""
    notes = bank.notes
    if not memory.concerns and not any(memory.notes.values()):
        return []
    said = [voice.fresh(_filled(notes.summary, _subjects(memory, bank)))]
    for slot, frames in notes.frames.items():
        said += [voice.fresh(_filled(frames, memory.notes[slot]))] if memory.notes.get(slot) else []
    moves = [Move(kind=MoveKind.SUMMARISE, text=each) for each in said if each]
    if not memory.notes.get(Slot.PLAN) and (unplanned := voice.fresh(notes.no_plan)):
        moves.append(Move(kind=MoveKind.PLAN, text=unplanned))
    return moves


def recall(memory: Memory, bank: Bank, voice: Voice) -> list[Move]:
    notes = bank.notes
    said = [voice.say(_filled(notes.last_time, _subjects(memory, bank)))]
    if memory.earlier_plan:
        said.append(voice.say(_filled(notes.earlier_plan, memory.earlier_plan)))
    return [Move(kind=MoveKind.SUMMARISE, text=each) for each in said]


def _subjects(memory: Memory, bank: Bank) -> str:
    labels = [bank.topics[name].label for name in memory.concerns[:_CONCERNS_IN_SUMMARY]]
    return bank.notes.conjunction.join(labels) or bank.notes.some_subject


def _filled(frames: tuple[str, ...], words: str) -> list[str]:
    return [frame.replace("{}", words) for frame in frames]
