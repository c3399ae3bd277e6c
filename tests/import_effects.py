"""Run by test_structure.py in a new process: import every module, and fail if a global setting moved."""

import ast
import gc
import importlib
import logging
import os
import random
import signal
import sys
import threading
import warnings

import matplotlib
import numpy as np
import pandas as pd
import sklearn
from source import MODULES, PACKAGE, text
from threadpoolctl import threadpool_info

# JAX takes this from the environment alone, so beside a GPU `backend` sets it unless the user has.
ONLY_WAY = {"XLA_PYTHON_CLIENT_PREALLOCATE"}


def settings(except_variables):
    return {
        "environment": {name: value for name, value in os.environ.items() if name not in except_variables},
        "folder and path": (os.getcwd(), list(sys.path)),
        "warning filters": list(warnings.filters),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "signal handlers": (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)),
        "interpreter": (sys.getrecursionlimit(), sys.excepthook, gc.isenabled(), gc.get_threshold()),
        "threads": (threading.active_count(), [pool["num_threads"] for pool in threadpool_info()]),
        "random state": (random.getstate(), np.random.get_state()[1].tolist()),  # noqa: NPY002
        "NumPy": (np.geterr(), np.get_printoptions()),
        "pandas": (pd.get_option("display.precision"), pd.get_option("mode.chained_assignment")),
        "scikit-learn": sklearn.get_config(),
        "Matplotlib": dict.copy(matplotlib.rcParams),
    }


def import_other_libraries(module):
    """Run a module's imports from elsewhere, because what those change is not the package's doing."""
    for node in ast.parse(text(module)).body:
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        if is_import and PACKAGE not in ast.unparse(node) and not getattr(node, "level", 0):
            exec(ast.unparse(node), {})


def assert_no_effects(modules, except_variables=()):
    for module in modules:
        import_other_libraries(module)
    before = settings(except_variables)
    for module in modules:
        importlib.import_module(module)
        changed = [name for name, value in settings(except_variables).items() if value != before[name]]
        assert not changed, f"importing {module} changed: {changed}"


network = [module for module in MODULES if module.startswith((f"{PACKAGE}.backend", f"{PACKAGE}.gnn"))]
assert_no_effects([module for module in MODULES if module not in network])
assert not {"keras", "jax"} & sys.modules.keys(), "only the network may load Keras"
importlib.import_module("keras")  # backend imports it inside a `with`
assert_no_effects(network, except_variables=ONLY_WAY)
