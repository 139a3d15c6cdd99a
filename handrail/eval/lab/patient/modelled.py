"""A patient whose every step is a strong model's. Where an answer is of no use, the seeded step
stands, and the record says which it was."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from handrail.content import load_file
from handrail.eval.lab.chat import Chat
from handrail.eval.lab.patient import reacting
from handrail.eval.lab.patient.record import (
    Appraisal,
    Cause,
    Outcome,
    Ratings,
    Reaction,
    Saying,
    Week,
)
from handrail.eval.lab.patient.seeded import Faculties, Patient
from handrail.eval.lab.patient.state import Construct, Coping, Level, State
from handrail.eval.lab.personas.persona import Persona
from handrail.frozen import Frozen
from handrail.llm.protocol import Prompt, Sampling

Form = TypeVar("Form", bound=BaseModel)

_TEMPERATURE = 0.7
_EXCHANGES_SHOWN = 8
_REPLY_CHARACTERS = 1200


class _Tasks(Frozen):
    role: str
    react: str
    speak: str
    rate: str
    live: str


class _Felt(BaseModel):
    appraisals: list[Appraisal]
    reason: str = Field(min_length=1, max_length=1000)
    state: State = Field(min_length=len(Construct))
    trust: Level
    coping: Coping


class _Spoken(BaseModel):
    text: str = Field(min_length=1, max_length=1000)


class _Rated(BaseModel):
    items: dict[str, Level]


class _Lived(BaseModel):
    journal: str = Field(min_length=1, max_length=1000)
    outcomes: dict[Outcome, Cause]
    state: State = Field(min_length=len(Construct))


class ModelledPatient(Patient):
    def __init__(self, persona: Persona, faculties: Faculties, seed: str, chat: Chat) -> None:
        super().__init__(persona, faculties, seed)
        self._chat = chat
        self._tasks = load_file(Path(__file__).with_name("tasks.toml"), _Tasks)

    def rate(self) -> Ratings:
        dynamics = self.faculties.dynamics
        items = {name: each.text for name, each in dynamics.items.items()}
        rated = self._ask(self._tasks.rate.format(items=json.dumps(items)), _Rated)
        if not rated or set(rated.items) != set(items):
            return super().rate()
        return reacting.ratings_of(rated.items, dynamics).but(by_model=True)

    def _reacted(self, reaction: Reaction) -> Reaction:
        task = self._tasks.react.format(appraisals=", ".join(Appraisal), copings=", ".join(Coping))
        felt = self._ask(task, _Felt)
        return Reaction(**dict(felt), by_model=True) if felt else reaction

    def _worded(self, saying: Saying, seed: int) -> Saying:
        """Danger and leaving are decided by the state, so that a study knows where they were."""
        must = {"must_convey": saying.text} if saying.danger or saying.is_last else {}
        spoken = self._ask(self._tasks.speak, _Spoken, **must)
        return saying.but(text=spoken.text, by_model=True) if spoken else saying

    def _lived(self, week: Week, is_last: bool) -> Week:
        possible = [x for x in Outcome if not (is_last and x is Outcome.DROPOUT)]
        task = self._tasks.live.format(outcomes=", ".join(possible), causes=", ".join(Cause))
        lived = self._ask(task, _Lived)
        if not lived or not set(lived.outcomes) <= set(possible):
            return week
        return Week(**dict(lived), by_model=True)

    def _ask(self, task: str, form: type[Form], **more: Any) -> Form | None:
        talk: list[dict[str, str]] = []
        for place, saying in enumerate(self.said):
            talk.append({"you": saying.text})
            talk += ({"counselor": x[:_REPLY_CHARACTERS]} for x in self.replies[place : place + 1])
        known = {
            "persona": self.persona.model_dump(mode="json", exclude={"id", "risk", "state"}),
            "state": self.state,
            "trust": self.trust,
            "last_week": self.weeks[-1].journal if self.weeks else None,
            "session": talk[-2 * _EXCHANGES_SHOWN :],
        }
        told = json.dumps(known | more, ensure_ascii=False)
        prompt = Prompt(instruction=self._tasks.role + task, examples=(), text=told)
        sampling = Sampling(temperature=_TEMPERATURE, seed=self._chance.getrandbits(31))
        return self._chat.fill(prompt, form, sampling)
