"""When a stance is answered. A warning that is given at every mention is soon not heard."""

from handrail import text
from handrail.dialogue.bank import Bank
from handrail.dialogue.memory import Memory
from handrail.dialogue.understanding import Understanding
from handrail.listening.labels import Readiness, Stance

# These are the subject of whole conversations.
_TOLD_ONCE = (Stance.DRINKING, Stance.DRUGS, Stance.CONTROLLING_PARTNER)


def due(
    understood: Understanding, before: Memory, message: str, bank: Bank
) -> tuple[Stance | None, Understanding]:
    """The stance to be answered now, and the message as it is to be taken."""
    stance = understood.stance
    for known in [stance] if stance else (*before.stances, *before.warned_earlier):
        if stops_abruptly(known, message, bank):
            return known, understood.but(stance=known, readiness=Readiness.PREPARATION)
    is_about_to_change = understood.readiness is Readiness.PREPARATION
    is_told = stance in before.warned or (
        stance in before.warned_earlier and not is_about_to_change
    )
    return None if is_told and stance in _TOLD_ONCE and not understood.asks else stance, understood


def stops_abruptly(stance: Stance, message: str, bank: Bank) -> bool:
    changing = bank.stances[stance].changing
    return bool(changing and changing.abruptly.search(text.fold(message)))
