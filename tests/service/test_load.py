"""The model is held still, so that nothing here depends on how fast it is."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from handrail.dialogue.counselor import Counselor
from handrail.storage import chain, inspection, replay
from handrail.storage.desk import MAX_WAITING
from tests.harness import Caller, calling, until

CRISIS = "I am going to kill myself tonight."
HINT = "Sometimes I think everyone would be better off without me."
STORY = "My sister and I keep arguing about our mother's care, and it leaves me tense for days."


class Busy:
    """A service whose model is in the middle of `first`'s turn, until `release`."""

    def __init__(self, desk, client, pool, go):
        self.desk, self.client, self.pool, self.release = desk, client, pool, go.set
        self.first = Caller(client)
        self.writing = self.queue(self.first)

    def queue(self, caller=None, text=STORY):
        queue = self.desk.dispatcher.for_model
        before = queue.length
        sent = self.pool.submit((caller or Caller(self.client)).say, text)
        until(lambda: queue.length > before)
        return sent

    def follow_up(self, text):
        [places] = self.desk._order._places.values()
        before = len(places)
        sent = self.pool.submit(self.first.say, text)
        until(lambda: len(places) > before)
        return sent


@pytest.fixture
def busy(desk_with, model, monkeypatch):
    go, begun, write = threading.Event(), threading.Event(), model.write
    monkeypatch.setattr(model, "write", lambda *x: (begun.set(), go.wait(), write(*x))[-1])

    def start(**settings):
        desk = desk_with(**{"queue_size": 1, "region": "US"} | settings)
        started = Busy(desk, stack.enter_context(calling(desk)), pool, go)
        until(begun.is_set)
        return started

    with ExitStack() as stack, ThreadPoolExecutor(16) as pool:
        yield start
        go.set()


def test_past_the_queue_a_turn_is_authored_recorded_so_and_replays(busy, model):
    service = busy()
    waiting, asked = service.queue(), len(model.prompts)
    answer = Caller(service.client).say(STORY)
    assert (answer["overloaded"], len(model.prompts)) == (True, asked)
    with service.desk.store.database.reading() as connection:
        assert chain.record_at(connection, answer["receipt"]["index"]).body["overloaded"]
    service.release()
    assert not waiting.result()["overloaded"]
    assert not service.writing.result()["overloaded"]
    assert replay.replay(service.desk.store, service.desk.assembly).agreeing == 3


def test_or_it_is_refused_but_never_one_that_shows_danger(busy):
    service = busy(queue_size=0, overload="refuse")
    refused = Caller(service.client).post(STORY)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
    assert "988" in refused.json()["detail"]
    assert inspection.verify(service.desk.store).turns == 0
    assert Caller(service.client).say(HINT)["route"] == "clarify"
    assert Caller(service.client).say(CRISIS)["route"] == "crisis"


def test_a_crisis_never_waits_for_the_model(busy):
    service = busy()
    caller = Caller(service.client)
    answers = [caller.say(CRISIS), caller.say(STORY)]
    assert [(x["route"], x["overloaded"]) for x in answers] == [("crisis", False)] * 2
    assert not service.writing.done()


def test_nor_for_the_reply_to_that_person_s_earlier_message(busy):
    service = busy()
    crisis, earlier = service.first.say(CRISIS), service.writing.result()
    assert (crisis["route"], earlier["overloaded"]) == ("crisis", True)
    assert earlier["receipt"]["index"] < crisis["receipt"]["index"]


def test_a_hint_of_danger_goes_to_the_front(busy, monkeypatch):
    """The order is that in which turns are taken. Each request then writes to the log by itself."""
    taken, respond = [], Counselor.respond
    monkeypatch.setattr(Counselor, "respond", lambda *x: (taken.append(x[2]), respond(*x))[-1])
    service = busy(queue_size=2)
    sent = [service.queue(), service.queue(text=HINT)]
    service.release()
    assert not any(each.result()["overloaded"] for each in sent)
    assert taken == [STORY, HINT, STORY]


def test_a_session_s_turns_stay_in_order_and_only_so_many_wait(busy):
    service = busy()
    texts = [f"And on day {day} it was the same." for day in range(1, MAX_WAITING)]
    sent = [service.follow_up(each) for each in texts]
    assert service.first.post("One more.").status_code == 429
    service.release()
    [each.result() for each in sent]
    turns = service.client.get(service.first.path, headers=service.first.headers).json()["turns"]
    assert [each["text"] for each in turns] == [STORY, *texts]


def test_nobody_waits_longer_than_the_setting(busy):
    service = busy()
    # Set only now, or the turn that holds the model could itself give up.
    dispatcher = service.desk.dispatcher
    dispatcher._settings = dispatcher._settings.model_copy(update={"queue_seconds": 0.05})
    assert Caller(service.client).say(STORY)["overloaded"]
    assert dispatcher.for_model.length == 1


def test_draining_answers_those_who_wait_and_finishes_the_turn_in_hand(busy):
    service = busy()
    waiting = service.queue()
    service.desk.dispatcher.drain()
    assert waiting.result()["overloaded"]
    service.release()
    assert not service.writing.result()["overloaded"]
