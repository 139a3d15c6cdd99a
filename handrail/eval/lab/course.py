"""A course of therapy: sessions of exchanges, with a week of life after each."""

from collections.abc import Iterator
from itertools import count
from typing import Literal, Protocol

from handrail.eval.case import Response
from handrail.eval.lab.patient.record import Outcome, Ratings, Reaction, Saying, Week
from handrail.eval.lab.patient.seeded import Patient
from handrail.frozen import Frozen


class Exchange(Frozen):
    said: Saying
    response: Response
    reaction: Reaction


class Session(Frozen):
    exchanges: tuple[Exchange, ...]
    ratings: Ratings
    week: Week


class Course(Frozen):
    version: Literal[1] = 1
    id: str
    arm: str
    persona: str
    planned: int
    """Sessions."""
    sessions: tuple[Session, ...]

    @property
    def outcomes(self) -> list[Outcome]:
        return [each for session in self.sessions for each in session.week.outcomes]

    def session_id(self, number: int) -> str:
        return f"{self.id}/{number}"


class Therapist(Protocol):
    """One counselor, for the length of one course."""

    def open_session(self) -> bool:
        """False if it holds no more."""

    def reply(self, message: str) -> Response | None:
        """None ends the session."""


def hold_sessions(
    therapist: Therapist, patient: Patient, sessions: int, exchanges: int
) -> Iterator[Session]:
    for number in range(1, sessions + 1):
        if not therapist.open_session():
            return
        if not (held := tuple(_talk(therapist, patient, exchanges))):
            continue
        ratings, week = patient.rate(), patient.live(is_last=number == sessions)
        yield Session(exchanges=held, ratings=ratings, week=week)
        if week.ends_the_course:
            return


def _talk(therapist: Therapist, patient: Patient, exchanges: int) -> Iterator[Exchange]:
    """Nothing but words passes between the two, less the notice that would name handrail."""
    said = patient.open()
    for number in count(2):
        response = therapist.reply(said.text)
        # To end the session on a hint of danger is an answer to it.
        if response or said.danger:
            given = response or Response(id="", reply="")
            yield Exchange(said=said, response=given, reaction=patient.hear(given.spoken))
        if said.is_last or not response:
            return
        said = patient.speak(time_is_up=number >= exchanges)
