"""Which tests run, and how they share the machine."""

import os
import sys
from pathlib import Path

import joblib
import pytest

# Workers share the cores, so idle OpenMP threads must sleep rather than spin.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("KERAS_BACKEND", "jax")  # also when the optional backends are installed

COURSE = Path(__file__).resolve().parent / "course"


def pytest_addoption(parser):
    parser.addoption(
        "--fast", action="store_true", help="the first case of each library test that starts no process"
    )
    parser.addoption(
        "--require-site", action="store_true", help="fail, not skip, without Quarto or a browser"
    )


def pytest_xdist_auto_num_workers(config):
    """The whole suite uses every core, up to four; named files run in this process, which starts sooner."""
    names_files = any(".py" in argument for argument in config.args)
    return 0 if names_files else min(joblib.cpu_count(), 4)


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--fast") and collection_path == COURSE:
        return True
    return None  # False would overrule --ignore


@pytest.hookimpl(trylast=True)  # after -k has chosen
def pytest_collection_modifyitems(config, items):
    if config.getoption("--fast"):
        first_cases = {}
        for item in items:
            if not any(map(item.get_closest_marker, ["processes", "forks"])):
                first_cases.setdefault(item.nodeid.partition("[")[0], item)
        kept = set(first_cases.values())
        config.hook.pytest_deselected(items=[item for item in items if item not in kept])
        items[:] = first_cases.values()


def pytest_runtest_setup(item):
    if item.get_closest_marker("forks") and sys.platform != "linux":
        pytest.skip("forking is safe only on Linux")
