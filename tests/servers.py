"""Real servers on loopback. A test that needs one skips where its program is not installed."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest

from tests.harness import environment, free_port, is_ready, until


@contextmanager
def running(words, stop=signal.SIGKILL, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, words)), **quiet, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


@contextmanager
def postgres_server():
    """Yields a function that makes an empty database, and gives its address."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not (initdb := next(filter(None, found), None)):
        pytest.skip("needs PostgreSQL's initdb on PATH")
    # It refuses to run as root.
    user = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
    port, names = free_port(), (f"handrail{n}" for n in itertools.count())
    address = f"postgresql://postgres@127.0.0.1:{port}"

    def is_up():
        try:
            psycopg.connect(address).close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database():
        with psycopg.connect(address, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := next(names))}")
        return f"{address}/{name}"

    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "nobody")
        words = [initdb, "-D", folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(words, check=True, capture_output=True, **user)
        words = [Path(initdb).resolve().with_name("postgres"), "-D", folder, "-p", port, "-k", ""]
        with running([*words, "-h", "127.0.0.1"], signal.SIGQUIT, **user):
            until(is_up)
            yield new_database


@contextmanager
def llama_server(model, *flags):
    """Yields its address, up to /v1."""
    if not shutil.which("llama-server"):
        pytest.skip("needs llama-server on PATH")
    port = free_port()
    with (
        running(["llama-server", "-m", model, "--port", port, "-t", 1, *flags]) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        until(lambda: server.poll() is not None or is_ready(client, "/health"))
        assert server.poll() is None
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def dask_cluster(home, workers):
    """Yields the scheduler's address."""
    address = f"tcp://127.0.0.1:{free_port()}"
    dask, local = [sys.executable, "-m", "dask"], ["--no-dashboard"]
    scheduler = [*dask, "scheduler", "--host", address, "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--host", "127.0.0.1", "--no-nanny", "--nthreads", 1]
    worker += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        for words in [scheduler, *[worker] * workers]:
            stack.enter_context(running([*words, *local], env=environment(home)))
        yield address
