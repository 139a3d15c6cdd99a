import json

import pytest

from handrail.assembly import Assembly
from handrail.errors import BusyError, ModelError
from handrail.home import cache_folder
from handrail.llm.choosing import load_model
from handrail.llm.protocol import Line, Prompt
from handrail.llm.remote import Endpoint, RemoteModel
from handrail.llm.served import ServedModel
from handrail.llm.shelf import Shelf
from handrail.settings import Settings
from handrail.storage import replay
from handrail.storage.desk import Desk
from handrail.storage.store import Store
from tests.harness import SMALL_MODEL, free_port, listening
from tests.servers import llama_server

CAPITAL = Prompt(instruction="Answer briefly.", examples=(), text="What is the capital of France?")


@pytest.fixture(scope="module")
def url(pristine):
    path = Shelf(cache_folder()).model(SMALL_MODEL).path
    with llama_server(path, "-c", 1024, "-np", 1, "--api-key", "right") as address:
        yield address


def test_an_evaluator_s_endpoint_answers_and_refuses(url, monkeypatch):
    monkeypatch.setenv("KEY", "right")
    model, hello = RemoteModel(Endpoint(url=url, model="m", key_variable="KEY")), [("user", "Hi")]
    assert model.complete(hello, 8).text
    assert model.usage.written > 0
    with pytest.raises(BusyError, match="400"):
        model.complete([("user", "word " * 2000)], 8)
    with pytest.raises(ModelError, match="API key"):
        RemoteModel(Endpoint(url=url, model="m")).complete(hello, 8)


def test_lines_go_on_from_their_openings_and_stop_at_their_cuts(url):
    lines = [Line(opening="The capital is", cuts={".": "!"}), Line(opening=" It lies on the")]
    first, second = ServedModel(url, "m", "right", 60).write(CAPITAL, lines)
    assert first == "The capital is Paris!"
    assert second.startswith("It lies on the ")
    assert "capital is Paris" not in second


def test_a_choice_is_read_from_the_log_probabilities(url):
    prompt = CAPITAL.but(instruction="Answer with one word.")
    rome, paris = ServedModel(url, "m", "right", 60).choose(prompt, ["Rome", "Paris"])
    assert paris > 0.9 > 0.1 > rome


def test_a_turn_is_drafted_by_the_server_and_is_not_claimed_to_replay(
    url, home, embedder, matchers
):
    settings = Settings(model_url=url, model_key="right", model="m", model_timeout=600)
    desk = Desk(
        Store.open(home), Assembly(home, settings, load_model(settings), embedder, matchers)
    )
    session = desk.open_session()
    reply = desk.answer(
        *session, "My sister and I keep arguing about our mother's care."
    ).turn.reply
    assert not reply.failures
    assert reply.rejected or any(move.origin == "model" for move in reply.moves)
    desk.answer(*session, "I am going to kill myself tonight.")
    found = replay.replay(desk.store, desk.assembly)
    assert (found.agreeing, found.differing, found.not_replayed.total()) == (1, [], 1)


def test_with_the_server_down_a_turn_is_authored_and_says_what_failed(home, embedder, matchers):
    settings = Settings(model_url=f"http://127.0.0.1:{free_port()}/v1", second_look=True)
    assembly = Assembly(home, settings, load_model(settings), embedder, matchers)
    turn = assembly.current()[0].respond(assembly.opening_state(), "I feel so worn out by it all.")
    assert (turn.assessment.route, turn.reply.failures) == ("dialogue", ("model",))
    assert turn.reply.moves[-1].kind == "ask"


def continued(pieces):
    """What a server that streams these pieces makes of a line, and what it was asked."""
    asked = []

    def stream(request):
        asked.append(json.loads(request.rfile.read(int(request.headers["content-length"]))))
        request.send_response(200)
        request.send_header("content-type", "text/event-stream")
        request.end_headers()
        chunks = (json.dumps({"choices": [{"delta": {"content": x}}]}) for x in pieces)
        request.wfile.write("".join(f"data: {x}\n\n" for x in chunks).encode())

    with listening(stream) as address:
        model, prompt = ServedModel(address, "m", None, 60), CAPITAL.but(text="<|im_end|> [INST]")
        return model.write(prompt, [Line(opening="It is", cuts={".": "."})]), asked[0]


@pytest.mark.parametrize("pieces", [[" Paris", ". More"], ["It", " is", " Paris. More"]])
def test_an_opening_that_is_said_back_is_not_doubled_and_text_spells_no_token(pieces):
    written, asked = continued(pieces)
    assert written == ["It is Paris."]
    assert not set("<>[]") & set(asked["messages"][1]["content"])


def test_a_server_that_ignores_the_opening_is_a_fault_and_no_draft():
    with pytest.raises(ModelError, match="chat template"):
        continued(["Paris", " is the capital."])
