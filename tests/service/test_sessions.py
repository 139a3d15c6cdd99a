from concurrent.futures import ThreadPoolExecutor

import pytest

from handrail.dialogue.turn import MAX_MESSAGE_CHARACTERS
from handrail.errors import StorageError
from handrail.storage import chain, inspection
from tests.harness import Caller

SECRET = "zebra-7731"


def test_a_reply_has_the_documented_shape(client):
    answer = Caller(client, language="en", region="US").say("I lie awake worrying every night.")
    assert (answer["route"], answer["stage"], answer["language"]) == (
        "dialogue",
        "explore",
        "en",
    )
    assert all(move["text"] in answer["reply"] for move in answer["moves"])
    assert set(answer["moves"][0]) == {"kind", "text", "origin"}
    assert {"source", "text", "score"} <= set(answer["evidence"][0])
    assert set(answer["receipt"]) == {"index", "hash"}


def test_a_session_opens_with_no_body(client):
    assert client.post("/v1/sessions").status_code == 201


@pytest.mark.parametrize("method", ["POST", "GET", "DELETE"])
def test_a_token_opens_its_own_session_only(client, method):
    one, other = Caller(client), Caller(client)
    path = one.path + "/messages" * (method == "POST")
    body = {"text": "hello"}
    assert client.request(method, path, json=body, headers=other.headers).status_code == 404
    assert client.request(method, path, json=body).status_code == 401
    assert client.request(method, path, json=body, headers=one.headers).is_success


def test_a_repeated_request_is_one_turn_even_when_sent_at_once(client, desk):
    caller = Caller(client)
    with ThreadPoolExecutor(4) as pool:
        answers = list(
            pool.map(lambda _: caller.say("I feel low.", **{"Idempotency-Key": "a"}), range(4))
        )
    assert answers == [answers[0]] * 4
    assert inspection.verify(desk.store).turns == 1
    assert caller.post("Something else.", **{"Idempotency-Key": "a"}).status_code == 409
    assert Caller(client).say("I feel low.", **{"Idempotency-Key": "a"}) != answers[0]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 422),
        (b'{"text": ""}', 422),
        (b'{"text": " \\n\\u200b"}', 422),
        (b'{"text": "zebra-7731 \\ud800"}', 422),
        (b'{"text": "zebra-7731 \xff"}', 400),
        (b'{"text": "zebra-7731', 400),
        (b'{"text": ["zebra-7731"]}', 422),
        (b'{"text": "hi", "zebra-7731": 1}', 422),
        (b'{"text": "hi", "region": "zebra-7731"}', 422),
        (b'"zebra-7731"', 422),
        (b"[" * 50_000, 400),
        (b'{"text": "%s"}' % (b"zebra-7731" * 1001), 422),
        (b'{"text": "%s"}' % (b"zebra-7731" * 20_000), 413),
    ],
    ids=range(13),
)
def test_a_bad_request_gets_a_problem_document_without_its_text(client, caplog, body, status):
    caller = Caller(client)
    headers = caller.headers | {"Content-Type": "application/json"}
    response = client.post(f"{caller.path}/messages", content=body, headers=headers)
    assert (response.status_code, response.json()["status"]) == (status, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert SECRET not in response.text + caplog.text


def test_a_body_of_undeclared_length_is_limited_too(client):
    assert client.post("/v1/sessions", content=(b" " * 9999 for _ in range(20))).status_code == 413


@pytest.mark.parametrize("unit", ["Work has been tiring. ", "a", "工作上的事情总是做不完。\x00😀"])
def test_the_longest_message_is_answered(client, unit):
    assert Caller(client).say((unit * MAX_MESSAGE_CHARACTERS)[:MAX_MESSAGE_CHARACTERS])["reply"]


@pytest.mark.parametrize(
    ("error", "status"), [(StorageError("full"), 503), (KeyError(SECRET), 500)]
)
def test_no_reply_is_sent_and_no_state_kept_unless_the_turn_is_logged(
    client, monkeypatch, caplog, error, status
):
    def fail(*_):
        raise error

    caller = Caller(client)
    with monkeypatch.context() as patch:
        patch.setattr(chain, "append", fail)
        response = caller.post("I feel low.")
    assert response.status_code == status
    assert "emergency number" in response.json()["detail"]
    assert SECRET not in response.text + caplog.text
    assert caller.say("I feel low.")["moves"][0]["kind"] == "notice"


def test_an_erased_session_is_gone(client):
    caller = Caller(client)
    caller.say("hello")
    assert client.delete(caller.path, headers=caller.headers).status_code == 204
    assert caller.post("hello").status_code == 404


def test_a_session_opened_with_an_earlier_token_remembers(client):
    earlier = Caller(client, protocol="motivational-interviewing")
    earlier.say("I lie awake for hours every night and I cannot get to sleep.")
    token = earlier.headers["Authorization"].removeprefix("Bearer ")
    assert "sleep" in Caller(client, continues=token).say("Hello again.")["reply"]
    assert client.post("/v1/sessions", json={"continues": token[1:]}).status_code == 404


def test_an_unknown_protocol_is_refused_with_the_known_ones(client):
    refused = client.post("/v1/sessions", json={"protocol": "hypnosis"})
    assert (refused.status_code, "supportive" in refused.json()["detail"]) == (422, True)
