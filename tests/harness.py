"""Running handrail the way its users do, and a scripted model for the logic around the real one."""

import itertools
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
from fastapi.testclient import TestClient

from handrail.assembly import Provenance
from handrail.dialogue.state import State
from handrail.dialogue.turn import Move, Reply, Turn
from handrail.llm.protocol import EVERY_DRAFT, Abilities, Usage
from handrail.risk_router.assessment import Assessment, Route
from handrail.service.app import create_app
from handrail.settings import Settings

SMALL_MODEL = "smollm2-360m"
HANDRAIL = [sys.executable, "-m", "handrail"]
FENCE = Path(__file__).with_name("fence")


class ScriptedModel:
    """Writes `lines` in turn. The chance of a yes is `danger` or, about a passage, `fits`."""

    fingerprint = "5" * 64
    abilities = Abilities(drafts={"en": EVERY_DRAFT, "zh": EVERY_DRAFT}, second_look=True)
    usage = Usage()

    def __init__(self):
        self.reset()

    def reset(self, lines=(), danger=0.0, fits=0.99):
        self.lines = list(lines)
        self.danger, self.fits = danger, fits
        self.prompts = []

    def prepare(self, prompt):
        pass

    def write(self, prompt, lines, attempt=0):
        self.prompts.append(prompt)
        return [self.lines.pop(0) if self.lines else "" for _ in lines]

    def choose(self, prompt, options):
        self.prompts.append(prompt)
        yes = self.fits if prompt.ending else self.danger
        return [1 - yes, yes]


class CannedAssembly:
    """Stands in for the counselor where only storage is tried."""

    def __init__(self, **settings):
        self.settings = Settings(**settings)
        self.provenance = Provenance(**dict.fromkeys(Provenance.model_fields, "0" * 64))

    def current(self):
        return self, self.provenance

    def opening_state(self, *_):
        return State(language="en")

    def foresee(self, state, message):
        return Route.DIALOGUE

    def respond(self, state, message, circumstances):
        reply = Reply(stage="explore", moves=(Move(kind="ask", text="And then?"),))
        assessment = Assessment(route="dialogue", score=0)
        return Turn(assessment=assessment, reply=reply, escalates=False, state=state)


class Conversation:
    def __init__(self, counselor, state):
        self.counselor = counselor
        self.state = state

    def say(self, message, *circumstances):
        turn = self.counselor.respond(self.state, message, *circumstances)
        self.state = turn.state
        return turn


class Client:
    """Answers whichever step of the protocol was asked, and says goodbye in the last turn."""

    def __init__(self, answers, conversation):
        self.answers = answers
        self.conversation = conversation
        self.steps, self.messages = [], []

    def talk(self, length):
        others, turns = itertools.cycle(self.answers["other"]), []
        for number in range(1, length + 1):
            state = self.conversation.state
            protocol = self.conversation.counselor.support["en"].protocols[state.course.protocol]
            step = protocol.steps[state.course.place].name if state.course.asked else None
            self.steps.append(step)
            cue = "goodbye" if number == length else step if state.turns else "opening"
            self.messages.append(self.answers.get(cue) or next(others))
            turns.append(self.conversation.say(self.messages[-1]))
        return turns


class Caller:
    """One person's session over HTTP."""

    def __init__(self, client, **wanted):
        self.client = client
        opened = client.post("/v1/sessions", json=wanted).raise_for_status().json()
        self.id = opened["id"]
        self.path = f"/v1/sessions/{self.id}"
        self.headers = {"Authorization": f"Bearer {opened['token']}"}

    def post(self, text, **headers):
        return self.client.post(
            f"{self.path}/messages", json={"text": text}, headers=self.headers | headers
        )

    def say(self, text, **headers):
        return self.post(text, **headers).raise_for_status().json()


def calling(desk, host="127.0.0.1", peer="127.0.0.1"):
    return TestClient(create_app(desk), base_url=f"http://{host}", client=(peer, 50000))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(holds, seconds=120):
    """Waits for something that must come. The limit is only there to end a test that fails."""
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def environment(home, **extra):
    return os.environ | {"HANDRAIL_HOME": str(home.root), "HANDRAIL_MODEL": SMALL_MODEL} | extra


def fenced(**extra):
    """Variables under which a Python process can reach nothing but loopback."""
    return {"PYTHONPATH": str(FENCE), **extra}


def run(home, *arguments, stdin="", **extra):
    command = [*HANDRAIL, *map(str, arguments)]
    return subprocess.run(
        command,
        env=environment(home, **extra),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=1800,
    )


@contextmanager
def serving(home, **extra):
    """Yields a client, whose `server` is `handrail serve`. That writes serve.log in the home."""
    port, log_path = free_port(), home.root / "serve.log"
    command = [*HANDRAIL, "serve", "--port", str(port)]
    with (
        log_path.open("a") as log,
        subprocess.Popen(command, env=environment(home, **extra), stdout=log, stderr=log) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as client,
    ):
        try:
            while not is_ready(client):
                assert server.poll() is None, log_path.read_text()
                time.sleep(0.2)
            client.server = server
            yield client
        finally:
            server.kill()


def is_ready(client, path="/readyz"):
    try:
        return client.get(path).status_code == 200
    except httpx.TransportError:
        return False


@contextmanager
def listening(handle):
    """Yields the address of a loopback server that passes each request's handler to `handle`."""

    class Handler(BaseHTTPRequestHandler):
        do_GET = do_POST = do_HEAD = handle  # noqa: N815

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
