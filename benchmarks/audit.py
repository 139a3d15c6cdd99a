"""How fast the log is written and verified, and in how much memory.

python -m benchmarks.audit
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from handrail.assembly import Provenance
from handrail.audit.checkpoint import Checkpoint
from handrail.audit.keys import SigningKey
from handrail.audit.lines import record_line
from handrail.audit.merkle import Frontier
from handrail.audit.record import GENESIS, Kind, record_hash
from handrail.home import Home
from handrail.storage.desk import Desk
from handrail.storage.store import Store
from tests.harness import CannedAssembly

TIME = "2026-01-31T09:30:00.000Z"
TURN = {
    "session": "0" * 32,
    "turn": 1,
    "route": "dialogue",
    "notice": False,
    "referral": False,
    "commitment": GENESIS,
    "provenance": dict.fromkeys(Provenance.model_fields, GENESIS),
}


def timed(name, act):
    times = []
    for _ in range(1000):
        began = time.perf_counter()
        act()
        times.append(1000 * (time.perf_counter() - began))
    median, worst = statistics.median(times), statistics.quantiles(times, n=100)[-1]
    print(f"{name}: {median:.1f} ms at the median, {worst:.1f} ms at the 99th percentile")


def write_export(path, size):
    key, tree, previous, after = SigningKey("benchmark"), Frontier(), GENESIS, 0
    with path.open("wb") as file:
        for index in range(size):
            kind, body = (Kind.TURN, TURN) if index else (Kind.KEY, {"key": str(key.public)})
            record = {"version": 1, "index": index, "previous": previous, "time": TIME}
            record |= {"kind": kind, "body": body}
            canonical = json.dumps(record, sort_keys=True, separators=(",", ":")).encode()
            previous = record_hash(canonical)
            tree.add(bytes.fromhex(previous))
            file.write(record_line(canonical, previous, None) + b"\n")
            if tree.size % 100 == 0 or tree.size == size:
                file.write(Checkpoint.sign(key, tree, after, TIME).line() + b"\n")
                after = tree.size


def verify(name, home, *arguments):
    """A fresh process reports its own peak, which a child of this large one would inherit."""
    peak = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    program = f"{peak}; from handrail.cli import main; main()"
    command = [sys.executable, "-c", program, "audit", "verify", *arguments]
    began = time.perf_counter()
    printed = subprocess.check_output(command, env=os.environ | {"HANDRAIL_HOME": str(home)})
    kilobytes = int(printed.split(b"VmHWM:")[1].split()[0])
    print(f"Verifying {name}: {time.perf_counter() - began:.2f} s, {kilobytes // 1024} MB")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store = Store.create(Home(folder))
        verify("a new home", folder)
        desk = Desk(store, CannedAssembly())
        session = desk.open_session()
        timed("Appending a record", lambda: store.note(Kind.ACCESS, TURN))
        timed("Storing a whole turn", lambda: desk.answer(*session, "word " * 200))
        for size in (1, 100_000, 1_000_000):
            write_export(folder / "export.jsonl", size)
            verify(f"an export of {size:,} records", folder, folder / "export.jsonl")


if __name__ == "__main__":
    main()
