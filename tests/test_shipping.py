"""What leaves the checkout: the wheel, the bundle, and the Python interface."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from handrail import api, bundle
from handrail.errors import InputError
from handrail.home import Home, cache_folder
from handrail.progress import unreported
from tests.harness import environment, fenced, run

ROOT = Path(__file__).parents[1]


def pip(*words):
    command = [sys.executable, "-m", "pip", "--quiet", *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-index", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_package(wheel):
    files = (x for x in (ROOT / "handrail").rglob("*") if x.is_file() and x.suffix != ".pyc")
    assert {x.relative_to(ROOT).as_posix() for x in files} <= set(zipfile.ZipFile(wheel).namelist())


def test_a_wheel_and_a_bundle_run_the_manual_s_program_with_no_network(wheel, home, tmp_path):
    """The new environment borrows this one's libraries, but not its copy of handrail."""
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    pip("--python", python, "install", "--no-index", "--no-deps", wheel)
    site = next((tmp_path / "venv").glob("lib/*/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    packed = tmp_path / "models.zip"
    assert run(home, "bundle", packed).returncode == 0

    # Only to save time: vectors are made again where there are none.
    half_written = shutil.ignore_patterns(".*")
    vectors = tmp_path / "cache/handrail/vectors"
    shutil.copytree(cache_folder() / "vectors", vectors, ignore=half_written)
    far = environment(Home(tmp_path / "far"), **fenced(XDG_CACHE_HOME=str(tmp_path / "cache")))
    del far["HANDRAIL_MODEL"]
    program = re.search("```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1]
    for words in [
        [python.with_name("handrail"), "setup", "--bundle", packed],
        [python, "-c", f"{program}\nimport handrail; assert 'venv' in handrail.__file__"],
        [python.with_name("handrail"), "audit", "verify"],
    ]:
        done = subprocess.run(words, cwd=tmp_path, env=far, capture_output=True, text=True)
        assert (done.returncode, "NETWORK BLOCKED" in done.stderr) == (0, False), done.stderr
    assert "Turns: 1" in done.stdout
    assert not [x for x in zipfile.ZipFile(packed).namelist() if re.search(r"key$|\.db", x)]
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        {"readme.txt": ""},
        {"bundle.json": '{"version": 2, "model": null, "files": {}}'},
        {"bundle.json": '{"model": null, "files": {"index/x": "00"}}'},
        {"bundle.json": '{"model": null, "files": {"index/x": "00"}}', "index/x": "altered"},
    ],
)
def test_a_bad_bundle_is_refused_and_leaves_nothing(tmp_path, files):
    with zipfile.ZipFile(path := tmp_path / "bad.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match="damaged"):
        bundle.unpack(home := Home(tmp_path / "home"), path, unreported)
    assert not list(home.root.iterdir())


def test_a_session_is_taken_up_again_from_python_and_erased(home, assembly, model, monkeypatch):
    monkeypatch.setattr(api, "assemble", lambda *_: assembly)
    with api.Handrail(str(home.root)) as service:
        first = service.open_session(region="gb")
        assert "116 123" in first.say("I am going to kill myself tonight.").reply
        with pytest.raises(api.InputError, match="region"):
            service.open_session(region="Atlantis")
    with api.Handrail(home.root) as service:
        again = service.session(first.id, first.token)
        assert again.say("I don't know.").route == "crisis"
        again.erase()
        with pytest.raises(api.UnknownSessionError):
            again.say("Hello?")
    with pytest.raises(api.HandrailError, match="closed"):
        first.say("Hello?")
    with pytest.raises(api.HandrailError, match="regoin"):
        api.Handrail(home.root, regoin="GB")
