import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(not importlib.util.find_spec("atheris"), reason="atheris needs x86-64 Linux")
def test_the_export_reader_survives_fuzzing(tmp_path):
    options = [tmp_path, "-seed=1", "-runs=10000", f"-artifact_prefix={tmp_path}/"]
    command = [sys.executable, "-m", "tests.audit.fuzz", *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, "Done 10000 runs" in done.stderr) == (0, True), done.stderr[-2000:]
