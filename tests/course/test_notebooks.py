"""Every notebook runs alone, top to bottom, with no network and only the shipped data."""

import os
import subprocess
import sys

import pytest
from nbdev.doclinks import nbglob
from scripts import script
from source import ROOT

NBS = ROOT / "nbs"


@pytest.mark.parametrize(
    "path", sorted(nbglob(NBS, as_path=True)), ids=lambda p: p.relative_to(NBS).as_posix()
)
def test_notebook_runs(path, tmp_path):
    # A process each: state leaks between notebooks that share one, and forking after JAX has run hangs.
    command = [script("nbdev_test"), path]
    if path.parent.name == "course":  # the same run, after which the exercises are marked
        command = [sys.executable, "-m", "course_tools.lessons", path]
    environment = {**os.environ, "KNN_TUTORIAL_DATA": str(tmp_path)}
    environment.pop("MPLBACKEND", None)
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
    # nbdev also exits with 0 when it finds nothing to run.
    assert result.returncode == 0 and "Success." in result.stdout, result.stdout + result.stderr
    assert not any(tmp_path.iterdir()), "a notebook must not download data"
