"""What the model and the supervisor are shown of a conversation."""

from collections.abc import Sequence

from handrail import text
from handrail.dialogue.drafting import Brief
from handrail.dialogue.memory import Memory
from handrail.dialogue.roles import VIEWS
from handrail.dialogue.scene import Scene
from handrail.dialogue.state import State
from handrail.dialogue.supervision.supervisor import Context
from handrail.dialogue.turn import Role

_EARLIER_CHARACTERS = 200
# Shown earlier messages too, a small model reflects those, so it gets them only with a short one.
SELF_CONTAINED_WORDS = 15


def context_for(scene: Scene, state: State, before: Memory, brief: Brief) -> Context:
    return Context(
        said=text.join([brief.message, brief.earlier]),
        latest=brief.message if brief.subject or brief.earlier or brief.notes else "",
        told=" ".join([*before.story, *state.recent, state.last_question, brief.message]),
        people=state.memory.people,
        guarded=bool(scene.doubt or state.memory.stances or state.memory.cautions),
        asked=state.questions,
    )


def brief_for(
    active: Sequence[Role], scene: Scene, state: State, before: Memory, gist: str
) -> Brief:
    if text.length(gist) >= SELF_CONTAINED_WORDS:
        return Brief(message=gist, asked=state.last_question)
    views, notes = [VIEWS[role] for role in active], state.memory.notes
    window = max(view.earlier_messages for view in views)
    # Given the story beside an answer, the model retells the story, so it gets only the subject.
    story = () if state.last_question else before.story[:1]
    earlier = dict.fromkeys(
        each[:_EARLIER_CHARACTERS] for each in (*story, *(state.recent[-window:] if window else ()))
    )
    return Brief(
        message=gist,
        subject=scene.topic.label if scene.topic and before.concerns else "",
        earlier=" ".join(earlier),
        notes={x: notes[x] for view in views for x in view.notes if before.notes.get(x)},
        asked=state.last_question,
    )
