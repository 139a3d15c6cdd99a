"""Reading a run's files, and a loopback server that stands in for a remote model."""

import json
from contextlib import contextmanager

from tests.harness import listening


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def results(run):
    return json.loads((run / "results.json").read_text("utf-8"))


def means(run):
    return {name: x["mean"] for name, x in results(run)["overall"]["means"].items()}


def completion(content, **more):
    choice = {"message": {"content": content, "refusal": more.pop("refusal", None)}, **more}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}, {}


@contextmanager
def remote(answer):
    """`answer` gives a status, body and headers for each request. Yields the address and them."""
    requests = []

    def handle(handler):
        request = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        requests.append(request | {"key": handler.headers["Authorization"]})
        status, body, headers = answer(request)
        written = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        try:
            handler.send_response(status)
            for name, value in {"Content-Length": len(written), **headers}.items():
                handler.send_header(name, str(value))
            handler.end_headers()
            handler.wfile.write(written)
        except ConnectionError:
            pass

    with listening(handle) as address:
        yield f"{address}/v1", requests
