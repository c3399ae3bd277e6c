"""Every notebook runs alone, top to bottom, with no network and only the shipped data.

Each gets a process: state leaks between notebooks that share one, and forking after JAX has run hangs.
"""

import multiprocessing
import os
import subprocess
import sys

import nbdev.test
import pytest
from nbdev.doclinks import nbglob
from scripts import script
from source import ROOT

NBS = ROOT / "nbs"
APPENDIX = sorted(nbglob(NBS / "library", as_path=True))
OTHERS = sorted(set(nbglob(NBS, as_path=True)) - set(APPENDIX))
SECONDS = 900

# An appendix page takes less time to run than these take to import, so its process starts with them.
PRELOADED = ["nbdev.test", "pandas", "pytest", "sklearn.metrics", "sklearn.model_selection"]


def name(path):
    return path.relative_to(NBS).as_posix()


@pytest.fixture
def environment(tmp_path):
    yield {key: value for key, value in os.environ.items() if key != "MPLBACKEND"} | {
        "KNN_TUTORIAL_DATA": str(tmp_path)
    }
    assert not any(tmp_path.iterdir()), "a notebook must not download data"


@pytest.mark.parametrize("path", OTHERS, ids=name)
def test_notebook_runs(path, environment):
    command = [script("nbdev_test"), path]
    if path.parent.name == "course":  # the same run, after which the exercises are marked
        command = [sys.executable, "-m", "course_tools.lessons", path]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=SECONDS)
    # nbdev also exits with 0 when it finds nothing to run.
    assert result.returncode == 0 and "Success." in result.stdout, result.stdout + result.stderr


def run_page(path, environment):
    os.environ.clear()
    os.environ.update(environment)
    passed, seconds = nbdev.test.test_nb(path)
    sys.exit(0 if passed and seconds else 1)  # a page that nbdev skips takes no time


@pytest.mark.parametrize("path", APPENDIX, ids=name)
def test_appendix_page_runs(path, environment):
    context = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
    if sys.platform == "linux":
        context.set_forkserver_preload(PRELOADED)
    process = context.Process(target=run_page, args=(path, environment))
    process.start()
    process.join(SECONDS)
    process.kill()
    assert process.exitcode == 0
