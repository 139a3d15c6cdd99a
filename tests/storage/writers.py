"""Two processes take turns as fast as they can, and are killed again and again.

    python -m tests.storage.writers HOME KILLS

It prints each receipt that a caller was given. The counselor is canned, since the desk and the
database are what is tried, and they must be where the time goes.
"""

import os
import random
import signal
import sys
import time
from pathlib import Path

from handrail.home import Home
from handrail.storage.desk import Desk
from handrail.storage.store import Store
from tests.harness import CannedAssembly


def write(home, ready):
    desk = Desk(Store.open(home), CannedAssembly(checkpoint_records=3))
    session = desk.open_session()
    os.close(ready)
    while True:
        receipt = desk.answer(*session, "hello").receipt
        os.write(1, f"{receipt.index} {receipt.hash}\n".encode())


def start(home):
    waiting, ready = os.pipe()
    if not (child := os.fork()):
        write(home, ready)
    os.close(ready)
    os.read(waiting, 1)
    os.close(waiting)
    return child


def kill(child):
    os.kill(child, signal.SIGKILL)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "a writer failed by itself"


if __name__ == "__main__":
    home, chance = Home(Path(sys.argv[1])), random.Random(0)
    for _ in range(int(sys.argv[2]) // 2):
        writers = [start(home), start(home)]
        for writer in chance.sample(writers, 2):
            time.sleep(chance.uniform(0, 0.03))
            kill(writer)
