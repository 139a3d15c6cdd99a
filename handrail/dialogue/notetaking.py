"""Writing what was understood into memory, and reading it back as a summary."""

import re

from handrail import text
from handrail.dialogue.bank import Bank
from handrail.dialogue.memory import DELICATE_CONCERNS, Memory, Slot
from handrail.dialogue.supervision.form import has_markup
from handrail.dialogue.turn import Move, MoveKind
from handrail.dialogue.understanding import Understanding
from handrail.dialogue.voice import Voice
from handrail.listening.labels import ABOUT_THE_PERSON, Intent, Stance

_MOST_CONCERNS = 6
_CONCERNS_IN_SUMMARY = 2
_STORY_CHARACTERS = 300
_FEWEST_STORY_WORDS = 5
_FEWEST_NOTE_WORDS, _NOTE_WORDS = 3, 30
_QUESTION_OR_CONTACT = re.compile(r"[?@]|(?:\d[ ()-]*){7}|://|www\.|\w\.(?:com|org|net|gov|cn)")
_UNNAMED_CONCERN_WORDS = 15
_BRIEF_ANSWER_WORDS = 25
_NO_NEW_TROUBLE = (Intent.ANSWERING, Intent.PROGRESS)
_HABITS = frozenset("drinking drugs gambling screen-habits smoking".split())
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
        memory = memory.but(cautions=tuple(dict.fromkeys((*memory.cautions, understood.stance))))
    if (harm := understood.clear_harm) and bank.harms[harm].fitting:
        memory = memory.but(harms=tuple(dict.fromkeys((*memory.harms, harm))))
    is_theirs = understood.intent in (*ABOUT_THE_PERSON, Intent.CORRECTING) or understood.stance
    if not is_theirs:
        return memory
    if understood.concern:
        memory = _with_concern(memory, understood.concern, understood, gist)
    told = [slot for slot, x in bank.notes.told_by.items() if x.search(text.fold(gist))]
    if memory.concerns or text.length(gist) >= _UNNAMED_CONCERN_WORDS:
        told.append(Slot.CONCERN)
        memory = memory.but(story=memory.story or (gist[:_STORY_CHARACTERS],))
    habits = _HABITS.intersection(memory.concerns)
    of_another_habit = bool(habits) and understood.concern in _HABITS - habits
    return memory.but(
        people=tuple(dict.fromkeys((*memory.people, *understood.people))),
        readiness=(None if of_another_habit else understood.readiness) or memory.readiness,
        notes=dict.fromkeys(told, "") | memory.notes,
    )


def _with_concern(memory: Memory, concern: str, understood: Understanding, gist: str) -> Memory:
    intent = understood.intent
    is_short = intent is not Intent.CORRECTING and text.length(gist) < _UNNAMED_CONCERN_WORDS
    is_brief = understood.telling is not None and text.length(gist) < _BRIEF_ANSWER_WORDS
    answers = intent in _NO_NEW_TROUBLE or (is_brief and intent is not Intent.CORRECTING)
    in_passing = (
        answers and bool(memory.concerns) and not (memory.inherited and intent is Intent.VENTING)
    )
    is_faint = bool(memory.concerns) and not understood.concern_is_clear and is_short
    if (in_passing or is_faint) and concern not in DELICATE_CONCERNS:
        return memory
    replaces = intent is Intent.CORRECTING or (memory.inherited and not in_passing)
    if replaces and concern not in memory.concerns[:1]:
        lasting = DELICATE_CONCERNS | (_HABITS if intent is not Intent.CORRECTING else set())
        staying = (each for each in memory.concerns if each in lasting)
        memory = memory.but(concerns=(concern, *staying), story=())
        if memory.inherited:
            # A week's news can sound like a new concern, and must not bring old questions back.
            covered = () if understood.concern_is_clear else memory.covered
            memory = memory.but(notes={}, readiness=None, covered=covered)
    concerns = tuple(dict.fromkeys((*memory.concerns, concern)))
    kept = [x for n, x in enumerate(concerns) if n < _MOST_CONCERNS or x in DELICATE_CONCERNS]
    story = memory.story
    if not story or (text.length(gist) >= _FEWEST_STORY_WORDS and not in_passing):
        story = (*story[:1], gist[:_STORY_CHARACTERS])
    return memory.but(concerns=tuple(kept), story=story, inherited=memory.inherited and in_passing)


def quotable(message: str, bank: Bank) -> str:
    """The person's answer as a summary can say it back, or nothing."""
    said = text.sentences(
        bank.notes.fillers.sub("", " ".join(text.strip_invisible(message).split()))
    )
    words = next((x for x in said if text.length(x) >= _FEWEST_NOTE_WORDS), text.join(said))
    unfit = has_markup(words) or _QUESTION_OR_CONTACT.search(text.fold(words))
    if unfit or text.length(words) > _NOTE_WORDS:
        return ""
    return re.sub('["“”]', "'", words).rstrip(".!。！… ")


def summarise(memory: Memory, bank: Bank, voice: Voice) -> list[Move]:
    """It holds nothing but the names of the concerns and the person's own words."""
    notes = bank.notes
    if not memory.can_be_summarised:
        return []
    said = [voice.say(_filled(notes.summary, _subjects(memory, bank)))]
    for slot, frames in notes.frames.items():
        said += [voice.say(_filled(frames, memory.notes[slot]))] if memory.notes.get(slot) else []
    moves = [Move(kind=MoveKind.SUMMARISE, text=each) for each in said]
    lacks_a_step = not (memory.declined_to_plan or Slot.PLAN in memory.notes)
    if lacks_a_step and (unplanned := voice.fresh(notes.no_plan)):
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
