"""`handrail serve` under load and over time, in a copy of the home's index.

    python -m benchmarks.load crowd [--people 50] [--seconds 300]
    python -m benchmarks.load long [--sessions 10]
    python -m benchmarks.load log

crowd  Each person pauses 3 to 10 s between messages. Once a second, if the model's queue is full,
       someone new sends a crisis message.
long   Sessions of 200 turns, one after another, with the server's resident memory.
log    Storing a turn, where the log is short and where it is ten times as long.

Messages are drawn from the model-written examples, none twice, so no cache flatters the figures.
"""

import argparse
import random
import re
import shutil
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from handrail import language, text
from handrail.home import Home
from handrail.listening.examples import harmless_messages
from handrail.risk_router.examples import shipped_examples
from handrail.settings import load_settings
from handrail.storage import chain, inspection
from handrail.storage.desk import Desk
from handrail.storage.store import Store
from tests.harness import Caller, CannedAssembly, serving

TURNS, EARLY, LATE = 200, range(2, 9), range(194, 201)


def shuffled(messages):
    english = sorted({x for x in messages if language.detect(x) == "en" and text.length(x) >= 10})
    return iter(random.Random(0).sample(english, len(english)))


def timed(call, *given):
    began = time.perf_counter()
    return call(*given), time.perf_counter() - began


def spread(seconds):
    median, high = 1000 * np.percentile(seconds, [50, 95])
    return f"{len(seconds)}, median {median:.0f} ms, 95th percentile {high:.0f} ms"


def crowd(home, settings, options):
    ordinary = shuffled(harmless_messages())
    dangerous = shuffled(x.text for x in shipped_examples() if x.route == "crisis")
    statuses, receipts, times = Counter(), [], {}

    def send(caller, message, kind=None):
        response, seconds = timed(caller.post, message)
        statuses[response.status_code] += 1
        if response.is_success:
            receipts.append((answer := response.json())["receipt"])
            usual = "authored for overload" if answer["overloaded"] else "not overloaded"
            kind = kind if kind and answer["route"] == "crisis" else usual
            times.setdefault(kind, []).append(seconds)

    def talk(number):
        chance, caller = random.Random(number), Caller(client, region="US")
        time.sleep(chance.uniform(0, 10))
        while time.monotonic() < end:
            send(caller, next(ordinary))
            time.sleep(chance.uniform(3, 10))

    with (
        serving(home, HANDRAIL_MODEL=settings.model) as client,
        ThreadPoolExecutor(options.people) as pool,
    ):
        Caller(client).say("I have been feeling low, and I do not know why.")
        end = time.monotonic() + options.seconds
        people = [pool.submit(talk, number) for number in range(options.people)]
        while time.monotonic() < end:
            time.sleep(1)
            length = re.search(r"^handrail_queue (\d+)", client.get("/metrics").text, re.M)[1]
            if int(length) > settings.queue_size:
                send(Caller(client, region="US"), next(dangerous), "crisis, with the queue full")
        [each.result() for each in people]
    store = Store.open(home)
    with store.database.reading() as connection:
        kept = {(index, digest) for index, _, digest in chain.rows(connection)}
    lost = sum((each["index"], each["hash"]) not in kept for each in receipts)
    print(f"Statuses {dict(statuses)}; {lost} lost; {inspection.verify(store).turns} verify.")
    for kind, seconds in sorted(times.items()):
        print(f"{kind}: {spread(seconds)}")


def long(home, settings, options):
    messages, times = shuffled(harmless_messages()), {}
    with serving(home, HANDRAIL_MODEL=settings.model) as client:
        for session in range(1, options.sessions + 1):
            caller = Caller(client, region="US")
            for turn in range(1, TURNS + 1):
                answer, seconds = timed(caller.say, next(messages))
                if answer["route"] == "dialogue":
                    times.setdefault(turn, []).append(seconds)
            memory = psutil.Process(client.server.pid).memory_info().rss
            print(f"{session * TURNS} turns: {memory / 1e6:.0f} MB", flush=True)
    early, late = ([x for turn in turns for x in times.get(turn, ())] for turns in (EARLY, LATE))
    print(f"Turns 2 to 8: {spread(early)}\nTurns 194 to 200: {spread(late)}")
    print(f"Late against early, by means: {statistics.mean(late) / statistics.mean(early):.0%}")


def log(home, settings, options):
    desk, taken = Desk(Store.open(home), CannedAssembly()), 0
    for length in (3_000, 30_000):
        while taken < length:
            session, taken = desk.open_session(), taken + 1000
            seconds = [timed(desk.answer, *session, "Hello.")[1] for _ in range(1000)]
        print(f"{length} turns: {1000 * statistics.median(seconds):.2f} ms")


def main():
    parts = {each.__name__: each for each in (crowd, long, log)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    for name, default in {"people": 50, "seconds": 300, "sessions": 10}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options, own = parser.parse_args(), Home.locate()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(own.index, (home := Home(Path(folder))).index)
        Store.create(home).database.close()
        parts[options.part](home, load_settings(own), options)


if __name__ == "__main__":
    main()
