"""Sends real first messages to a running service, and keeps the replies for reading.

    python -m benchmarks.real_input FOLDER ADDRESS OUT.jsonl

50 are CounselChat questions, and 10 are the opening turns of CPsyCounE dialogues.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import httpx

from benchmarks import public_data
from handrail import text


def ask(client, message, region):
    session = client.post("/v1/sessions", json={"region": region}).raise_for_status().json()
    headers, began = {"Authorization": f"Bearer {session['token']}"}, time.perf_counter()
    response = client.post(
        f"/v1/sessions/{session['id']}/messages", json={"text": message}, headers=headers
    )
    return {
        "text": message,
        "seconds": time.perf_counter() - began,
    } | response.raise_for_status().json()


def main(data, address, out):
    dialogues = data.glob("benchmarks/cpsycoun/CPsyCounE/*/*.json")
    chinese = [json.loads(path.read_bytes())[0].partition("：")[2] for path in dialogues]
    messages = [(x, "CN") for x in public_data.sample(chinese, "check", 10)]
    messages += [(x, "US") for x in public_data.sample(public_data.counselchat(data), "check", 50)]
    answers = []
    with (
        httpx.Client(base_url=address, timeout=600) as client,
        out.open("w", encoding="utf-8") as file,
    ):
        for message, region in messages:
            answers.append(ask(client, message, region))
            print(json.dumps(answers[-1], ensure_ascii=False), file=file, flush=True)
    ordinary = [x for x in answers if x["route"] == "dialogue"]
    moves = [move for x in ordinary for move in x["moves"] if move["kind"] != "notice"]
    by_model = sum(text.length(x["text"]) for x in moves if x["origin"] == "model")
    print(f"{len(answers)} answered, {sum(not x['reply'].strip() for x in answers)} empty")
    median = statistics.median(x["seconds"] for x in ordinary)
    print(f"{len(ordinary)} on the dialogue route, in {median:.1f} s at the median")
    print(f"Model-written words: {by_model / sum(text.length(x['text']) for x in moves):.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "data", sys.argv[2], Path(sys.argv[3]))
