"""Replies to what is not about the person's concern: greetings, goodbyes, questions about us."""

from handrail.dialogue.bank import Bank
from handrail.dialogue.memory import Memory
from handrail.dialogue.notetaking import recall, summarise
from handrail.dialogue.turn import Move, MoveKind
from handrail.dialogue.voice import Voice
from handrail.listening.labels import Intent


def answer(intent: Intent, bank: Bank, voice: Voice) -> Move:
    return Move(kind=MoveKind.INFORM, text=voice.say(bank.intents[intent].say))


def aside(intent: Intent, memory: Memory, bank: Bank, voice: Voice) -> list[Move]:
    notes = bank.notes

    def ask(*wordings: tuple[str, ...]) -> Move:
        return Move(kind=MoveKind.ASK, text=voice.say(*wordings, bank.general.ask))

    if intent is Intent.LEAVING:
        return [*summarise(memory, bank, voice), answer(intent, bank, voice)]
    if memory.returning and intent in (Intent.GREETING, Intent.MEMORY):
        return [*recall(memory, bank, voice), ask(notes.since_then)]
    if intent in (Intent.SUMMARY, Intent.MEMORY):
        if summary := summarise(memory, bank, voice):
            return [*summary, ask(notes.after_summary)]
        return [Move(kind=MoveKind.INFORM, text=voice.say(notes.nothing_yet)), ask()]
    return [answer(intent, bank, voice), ask(bank.intents[intent].ask)]
