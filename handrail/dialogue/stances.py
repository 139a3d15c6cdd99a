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
    if stance and (stance not in _TOLD_ONCE or stance not in before.stances):
        return stance, understood
    for earlier in before.stances:
        if stops_abruptly(earlier, message, bank):
            return earlier, understood.but(stance=earlier, readiness=Readiness.PREPARATION)
    return stance if understood.asks else None, understood


def stops_abruptly(stance: Stance, message: str, bank: Bank) -> bool:
    changing = bank.stances[stance].changing
    return bool(changing and changing.abruptly.search(text.fold(message)))
