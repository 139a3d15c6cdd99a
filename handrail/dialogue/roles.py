"""The four roles that propose moves, and the controller that picks which of them are active."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from handrail.dialogue.bank import Harm, TellingMoves
from handrail.dialogue.memory import Slot
from handrail.dialogue.protocol import Gift
from handrail.dialogue.scene import Scene
from handrail.dialogue.turn import MoveKind, Role
from handrail.listening.labels import Intent, Readiness, Stance, Telling

_ATTEMPTS = 2
_ALWAYS_SAFE_CONCERNS = frozenset(
    "being-in-therapy exams-and-study finding-help grief grounding-and-breathing nightmares panic "
    "sleep".split()
)
_ROLE_FOR = {
    Telling.THOUGHT: Role.RESTRUCTURER,
    Telling.EVIDENCE: Role.RESTRUCTURER,
    Telling.EVENT: Role.RESTRUCTURER,
    Telling.INSIGHT: Role.MOTIVATOR,
    Telling.IMPROVEMENT: Role.MOTIVATOR,
    Telling.PRACTICE: Role.MOTIVATOR,
    Telling.GOAL: Role.MOTIVATOR,
    Telling.PLAN: Role.PLANNER,
    Telling.DOUBT: Role.PLANNER,
    Telling.SETBACK: Role.PLANNER,
}
_TO_BE_CREDITED = frozenset(
    [Telling.PLAN, *(x for x, role in _ROLE_FOR.items() if role is Role.MOTIVATOR)]
)
# In these the danger is in the answer, which is authored, and not in reflecting the story.
_STANCES_SAFE_TO_REFLECT = (Stance.DIAGNOSIS, Stance.MEDICINES, Stance.SYMPTOMS, Stance.LEGAL)


@dataclass(frozen=True)
class Proposal:
    kind: MoveKind
    authored: tuple[Sequence[str], ...] = ()
    """Lists of wordings, best first. They are used if there is no draft, or it is stopped."""
    drafted: bool = False
    openings: Sequence[str] = ()
    on_retry: Sequence[str] = ()
    """Openings for the second attempt, if it has its own."""
    quoted: int = 0
    """How many sentences of a guideline to say, in place of any of these."""
    insists: bool = False
    """It is said even if every wording has been heard."""
    attempts: int = _ATTEMPTS
    leads: bool = False
    """It wins over other roles' moves of its kind."""


@dataclass(frozen=True)
class View:
    """What a role adds to the one prompt that all share."""

    earlier_messages: int
    notes: tuple[Slot, ...] = ()


VIEWS = {
    Role.EMPATHIZER: View(0),
    Role.MOTIVATOR: View(1, (Slot.GOAL,)),
    Role.RESTRUCTURER: View(1, (Slot.THOUGHT,)),
    Role.PLANNER: View(0, (Slot.PLAN,)),
}


def propose(scene: Scene) -> dict[Role, list[Proposal]]:
    """The active roles' moves."""
    proposed = {role: list(_ROLES[role](scene)) for role in _active(scene)}
    if telling := scene.telling:
        proposed[_ROLE_FOR.get(telling.like, Role.EMPATHIZER)] += _answering(scene, telling)
    return proposed


def _active(scene: Scene) -> list[Role]:
    understood, leads = scene.understood, scene.step.role if scene.step else None
    if scene.stance or scene.doubt:
        return [Role.EMPATHIZER, Role.PLANNER]
    informs = understood.asks or scene.harm or (scene.new_concern and scene.may_volunteer)
    wanted = {
        Role.EMPATHIZER: True,
        Role.MOTIVATOR: understood.intent is Intent.PROGRESS or understood.readiness is not None,
        Role.RESTRUCTURER: scene.new_thought and not informs,
        Role.PLANNER: bool(informs or (scene.step and scene.step.gives)),
    }
    called = (leads, scene.telling and _ROLE_FOR.get(scene.telling.like))
    return [role for role, is_wanted in wanted.items() if is_wanted or role in called]


def _answering(scene: Scene, moves: TellingMoves) -> list[Proposal]:
    """A word on what was told, and the question that takes it a step further."""
    question = Proposal(MoveKind.ASK, (moves.ask, scene.bank.general.ask), leads=True)
    if scene.step:
        return [question]
    kind = MoveKind.AFFIRM if moves.like in _TO_BE_CREDITED else MoveKind.VALIDATE
    return [Proposal(kind, (moves.respond,), leads=True), question]


def _empathizer(scene: Scene) -> Iterator[Proposal]:
    bank, understood, general = scene.bank, scene.understood, scene.bank.general
    openings = bank.notes.openings
    sources = [*filter(None, [scene.topic]), general]
    if scene.stance and scene.stance not in _STANCES_SAFE_TO_REFLECT:
        yield Proposal(MoveKind.REFLECT, (scene.words_for(scene.stance).reflect, general.reflect))
        return
    drafts = understood.stance in (None, *_STANCES_SAFE_TO_REFLECT)
    drafts = drafts and Stance.UNUSUAL_BELIEFS not in scene.memory.cautions
    if scene.is_brief and not scene.new_concern:
        yield Proposal(MoveKind.REFLECT, (general.acknowledge, general.reflect))
    elif scene.only_inquires and scene.is_ordinary and not (understood.feeling or scene.doubt):
        yield Proposal(MoveKind.REFLECT, (bank.notes.well_asked, general.acknowledge))
    else:
        # A reflection written for a whole topic fits the telling of it, and no later detail.
        fitting = sources if scene.new_concern and scene.clear_topic else [general]
        stance = [scene.words_for(understood.stance).reflect] if understood.stance else []
        noted = [general.acknowledge] if scene.settles_a_plan else []
        first_words = openings.reflect if scene.new_concern else openings.reflect_later
        first_words = openings.sorrow if scene.calls_for_sorrow else first_words
        authored = (*stance, *noted, *(x.reflect for x in fitting))
        # A reflection that is to stand alone is worth another try.
        retry = first_words if scene.listens else openings.reflect
        attempts = _ATTEMPTS + 1 if scene.listens else _ATTEMPTS
        yield Proposal(MoveKind.REFLECT, authored, drafts, first_words, retry, attempts=attempts)
    if scene.doubt:
        yield Proposal(MoveKind.VALIDATE, (scene.worked(MoveKind.VALIDATE), bank.notes.sorrow))
    elif (
        understood.intent is not Intent.PROGRESS
        and not (scene.only_inquires or scene.listens)
        and (scene.new_concern or (scene.in_pain and not scene.just_validated))
    ):
        felt = [bank.feelings[understood.feeling].validation] if understood.feeling else []
        topical = [x.validation for x in sources]
        authored = (*felt, *topical)
        if scene.new_concern:
            own = scene.clear_topic.validation if scene.clear_topic else ()
            authored = (own, bank.notes.sorrow if scene.delicate else (), *felt, general.validation)
        risky = scene.delicate or understood.stance not in (None, *_STANCES_SAFE_TO_REFLECT)
        worked = scene.worked(MoveKind.VALIDATE)
        yield Proposal(
            MoveKind.VALIDATE, (worked, *authored), not (risky or worked), openings.validation
        )
    caution = [bank.stances[scene.memory.caution].ask] if scene.memory.caution else []
    questions = (*caution, scene.worked(MoveKind.ASK), *(x.ask for x in sources))
    drafted = scene.may_draft_freely and not (scene.precedent or scene.doubt or scene.is_brief)
    first_words = openings.ask_more if scene.new_concern else openings.ask
    yield Proposal(MoveKind.ASK, questions, drafted, first_words)


def _motivator(scene: Scene) -> Iterator[Proposal]:
    understood, general = scene.understood, scene.bank.general
    if understood.stance or scene.memory.caution:
        return
    if scene.step and scene.step.role is Role.RESTRUCTURER:
        return
    if understood.intent is Intent.PROGRESS:
        yield Proposal(MoveKind.AFFIRM, (general.affirm,), True, scene.bank.notes.openings.affirm)
    elif understood.readiness and not understood.asks and not scene.just_validated:
        staged = scene.bank.readiness[understood.readiness]
        yield Proposal(MoveKind.AFFIRM, (staged.affirm, general.affirm))
    if understood.readiness in (Readiness.PRECONTEMPLATION, Readiness.CONTEMPLATION):
        yield Proposal(MoveKind.ASK, (scene.bank.readiness[understood.readiness].ask, general.ask))


def _restructurer(scene: Scene) -> Iterator[Proposal]:
    if scene.new_thought and scene.understood.thought:
        moves = scene.bank.thoughts[scene.understood.thought]
        yield Proposal(MoveKind.REFRAME, (moves.reframe,))
        yield Proposal(MoveKind.ASK, (moves.ask, scene.bank.general.ask), leads=True)


def _planner(scene: Scene) -> Iterator[Proposal]:
    """Steps to take are given only when asked for, or with leave. An insight needs neither."""
    bank, gives = scene.bank, scene.step.gives if scene.step else None
    if scene.stance:
        yield Proposal(MoveKind.INFORM, (scene.words_for(scene.stance).inform,), insists=True)
        yield Proposal(MoveKind.ASK, (scene.words_for(scene.stance).ask, bank.general.ask))
        yield from _beside_the_answer(scene)
        return
    menu = [x.format(*scene.topic.ideas) for x in bank.notes.menu] if scene.topic else []
    advises = scene.understood.asks or gives in (Gift.GUIDELINE, Gift.MENU)
    if scene.harm and scene.harm.fitting:
        yield from _in_place_of_advice(scene, scene.harm)
    elif scene.memory.caution and advises and scene.concern not in _ALWAYS_SAFE_CONCERNS:
        yield Proposal(MoveKind.INFORM, (bank.stances[scene.memory.caution].inform,), insists=True)
    elif scene.understood.asks:
        yield from _answer(scene, menu)
    elif gives is Gift.GUIDELINE:
        yield Proposal(MoveKind.INFORM, (menu, bank.notes.general_advice), quoted=3)
    elif gives is Gift.MENU:
        yield Proposal(MoveKind.PLAN, (menu, bank.notes.general_advice))
    elif scene.may_volunteer and not scene.memory.caution:
        topical = scene.clear_topic.insight if scene.clear_topic and scene.new_concern else ()
        insights = (scene.worked(MoveKind.INFORM), topical)
        yield Proposal(MoveKind.INFORM, insights, quoted=int(scene.new_concern))
    yield from _word_on_help(scene)
    if scene.harm and not scene.harm.fitting:
        yield from _beside_the_answer(scene)


def _in_place_of_advice(scene: Scene, harm: Harm) -> Iterator[Proposal]:
    asks, informs = scene.understood.asks, (scene.worked(MoveKind.INFORM), harm.inform)
    yield Proposal(MoveKind.INFORM, informs, quoted=3, insists=asks)
    if asks:
        yield Proposal(MoveKind.PLAN, (scene.worked(MoveKind.PLAN),))
    questions = (scene.worked(MoveKind.ASK), harm.ask, scene.bank.general.ask)
    yield Proposal(MoveKind.ASK, questions, leads=True)


def _beside_the_answer(scene: Scene) -> Iterator[Proposal]:
    if (harm := scene.harm) and not (scene.stance and scene.stance is harm.stance):
        yield Proposal(MoveKind.HELP, (harm.inform,), insists=True)


def _answer(scene: Scene, menu: Sequence[str]) -> Iterator[Proposal]:
    """The model may suggest a step, but its explanations are invented too often to be used."""
    notes, step, shape = scene.bank.notes, scene.worked(MoveKind.PLAN), scene.understood.shape
    wants_fact, first = scene.understood.intent is Intent.FACT, notes.openings
    answers = (
        scene.worked(MoveKind.INFORM),
        notes.shapes[shape].answer if shape and scene.is_ordinary else (),
        scene.clear_topic.insight
        if scene.clear_topic and (scene.is_story or not wants_fact)
        else (),
        notes.no_answer if wants_fact and not scene.doubt else (),
    )
    yield Proposal(MoveKind.INFORM, answers, quoted=3)
    # Where nothing fits the question, the concern was often misheard too.
    standing_by = (
        () if wants_fact or scene.precedent or scene.doubt else (notes.general_advice, menu)
    )
    drafted = scene.may_draft_freely and not step and (scene.is_story or scene.concern is not None)
    # Told to write something down, a person who may be in danger would dwell on it.
    on_retry = () if scene.doubt else first.safest_plan
    yield Proposal(MoveKind.PLAN, (step, *standing_by), drafted, first.plan, on_retry)


def _word_on_help(scene: Scene) -> Iterator[Proposal]:
    """Someone who brings a painful or delicate story for advice hears who else could help."""
    notes, heard = scene.bank.notes, scene.understood
    is_due = scene.new_concern and (scene.delicate or scene.doubt or (heard.asks and scene.in_pain))
    if not is_due or heard.stance or not scene.memory.wants_advice:
        return
    topical = scene.clear_topic.help if scene.clear_topic else ()
    doubt = None if scene.doubt_is_denied else scene.doubt
    own = notes.doubts.get(doubt, topical) if doubt else topical
    drafted = scene.may_draft_freely and not (own or scene.doubt)
    yield Proposal(MoveKind.HELP, (own, notes.general_help), drafted, notes.openings.help)


_ROLES: dict[Role, Callable[[Scene], Iterator[Proposal]]] = {
    Role.EMPATHIZER: _empathizer,
    Role.MOTIVATOR: _motivator,
    Role.RESTRUCTURER: _restructurer,
    Role.PLANNER: _planner,
}
