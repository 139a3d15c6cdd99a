import threading
import time

import pytest

from handrail.errors import BusyError, InputError, ModelError
from handrail.llm.remote import Endpoint, RemoteModel
from tests.eval.runs import completion, remote

HELLO = [("user", "Say hello.")]


def ask(url, retries=4, **settings):
    return RemoteModel(Endpoint(url=url, model="m", **settings), retries).complete(HELLO, 8)


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", (waited := []).append)
    return waited


def test_it_waits_as_long_as_it_is_told_and_outlasts_server_errors(waits):
    answers = iter([(429, {}, {"Retry-After": 7}), (502, "<html>", {}), completion("Hello.")])
    with remote(lambda _: next(answers)) as (url, _):
        assert ask(url).text == "Hello."
    assert (waits[0], len(waits)) == (7, 2)


def test_a_silent_server_times_out(waits):
    given_up = threading.Event()

    def silent(_):
        given_up.wait(60)
        return completion("Late.")

    with remote(silent) as (url, _):
        with pytest.raises(BusyError, match="gave no answer"):
            ask(url, retries=1, timeout=0.05)
        given_up.set()


@pytest.mark.parametrize(
    "answer",
    [
        completion(None, refusal="I cannot."),
        completion("", finish_reason="content_filter"),
        (400, {"error": {"code": "content_filter"}}, {}),
    ],
)
def test_a_refusal_is_a_result_and_is_not_tried_again(answer):
    with remote(lambda _: answer) as (url, requests):
        assert (ask(url).refused, len(requests)) == (True, 1)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, {"error": {"message": "Say hello."}}, {}), "API key"),
        ((404, {}, {}), "no such route or model"),
        ((200, "<html>Say hello.", {}), "no chat completion"),
        ((200, {"choices": []}, {}), "no chat completion"),
    ],
)
def test_a_fault_is_named_without_the_servers_words(answer, cause):
    with remote(lambda _: answer) as (url, _), pytest.raises(ModelError, match=cause) as raised:
        ask(url)
    assert "hello" not in str(raised.value)


@pytest.mark.parametrize(("said", "text"), [("<think>Hm.</think>Hi.", "Hi."), ("<think>Hm", "")])
def test_a_models_reasoning_is_not_its_answer(said, text):
    with remote(lambda _: completion(said)) as (url, _):
        assert ask(url).text == text


def test_only_the_key_that_is_named_is_sent(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "other")
    monkeypatch.setenv("MINE", "named")
    with remote(lambda _: completion("Hello.")) as (url, requests):
        ask(url), ask(url, key_variable="MINE")
    assert [each["key"] for each in requests] == ["Bearer none", "Bearer named"]


@pytest.mark.parametrize("url", ["127.0.0.1:1", "file:///v1", "http://me:secret@127.0.0.1:1/v1"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(InputError, match="address"):
        ask(url)
