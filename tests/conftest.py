"""How the suite shares the machine, and what it does without Quarto or a browser."""

import os

import joblib
import pytest

# Workers share the cores, so idle OpenMP threads must sleep rather than spin.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("KERAS_BACKEND", "jax")  # also when the optional backends are installed


def pytest_addoption(parser):
    parser.addoption(
        "--require-site", action="store_true", help="fail, not skip, without Quarto or a browser"
    )


def pytest_xdist_auto_num_workers(config):
    """The whole suite uses every core, up to four; named files run in this process, which starts sooner."""
    return 0 if config.args_source == pytest.Config.ArgsSource.ARGS else min(joblib.cpu_count(), 4)
