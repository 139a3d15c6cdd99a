import copy
import getpass
import os
import shutil
import tempfile
from pathlib import Path

import hypothesis
import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

from handrail import cli
from handrail.assembly import Assembly
from handrail.home import Home
from handrail.llm.embedder import load_embedder, load_matchers
from handrail.settings import Settings
from handrail.storage.desk import Desk
from handrail.storage.store import Store
from tests.harness import Conversation, ScriptedModel, calling, run
from tests.servers import postgres_server

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("quick")

DATA = os.environ.get("HANDRAIL_TEST_DATA")
for name in [name for name in os.environ if name.startswith("HANDRAIL_")]:
    if name != "HANDRAIL_TEST_DATA":
        del os.environ[name]
# Two workers share the cores, and threads that wait for each other then take several times as long.
os.environ["HANDRAIL_THREADS"] = "1"


@pytest.fixture(autouse=True)
def training_on_one_thread(monkeypatch):
    monkeypatch.setattr("handrail.llm.tuning._THREADS", 1)


@pytest.fixture(scope="session")
def public():
    """The folder that holds data/ and cases/."""
    if not DATA:
        pytest.skip("needs the public data sets: set HANDRAIL_TEST_DATA to their folder")
    return Path(DATA)


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    """A home as `handrail setup` leaves it. The first run downloads the small model."""
    home = Home(tmp_path_factory.mktemp("pristine"))
    with FileLock(Path(tempfile.gettempdir()) / f"handrail-tests-{getpass.getuser()}.lock"):
        done = run(home, "setup")
    assert done.returncode == 0, done.stderr
    return home


@pytest.fixture(scope="session")
def new_home(pristine, tmp_path_factory):
    return lambda: Home(shutil.copytree(pristine.root, tmp_path_factory.mktemp("home") / "家 1"))


@pytest.fixture
def home(new_home):
    return new_home()


@pytest.fixture(scope="session")
def embedder(pristine):
    return load_embedder()


@pytest.fixture(scope="session")
def matchers(pristine):
    return load_matchers()


@pytest.fixture(scope="session")
def scripted():
    return ScriptedModel()


@pytest.fixture
def model(scripted):
    scripted.reset()
    return scripted


@pytest.fixture(scope="session")
def assembly(pristine, scripted, embedder, matchers):
    """Every part is the real one but the language model."""
    return Assembly(pristine, Settings(), scripted, embedder, matchers)


@pytest.fixture
def talk(assembly, model):
    def start(language="en", region="US", protocol=None):
        state = assembly.opening_state(language, region, protocol)
        return Conversation(assembly.current()[0], state)

    return start


@pytest.fixture
def desk(home, assembly, model):
    desk = Desk(Store.open(home), assembly)
    yield desk
    desk.store.database.close()


@pytest.fixture
def client(desk):
    with calling(desk) as client:
        yield client


@pytest.fixture
def desk_with(home, assembly, model):
    """Makes desks on one home, with settings that do not change how the counselor is built."""
    desks = []

    def make(**settings):
        changed = copy.copy(assembly)
        changed.settings = Settings(**settings)
        desks.append(Desk(Store.open(home, changed.settings), changed))
        return desks[-1]

    yield make
    for each in desks:
        each.store.database.close()


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as new_database:
        yield new_database


@pytest.fixture
def command(home, embedder, monkeypatch):
    """Runs a command in this process, which saves loading the embedder again."""
    monkeypatch.setenv("HANDRAIL_HOME", str(home.root))
    monkeypatch.setenv("HANDRAIL_MODEL", "smollm2-360m")
    for module in ("handrail.llm.embedder", "handrail.assembly", "handrail.eval.workbench"):
        monkeypatch.setattr(f"{module}.load_embedder", lambda *_: embedder)
    return lambda *words: CliRunner().invoke(cli.app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
