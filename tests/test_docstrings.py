"""The examples in the docstrings give the results that they show."""

import doctest
import importlib

import pytest
from source import MODULES, documented, text


@pytest.mark.parametrize("module", [module for module in MODULES if ">>> " in text(module)])
def test_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # As for a reader: the public names are at hand, and an example imports anything else itself.
    public = {
        name: getattr(importlib.import_module(home), name) for home in MODULES for name in documented()[home]
    }
    failed, tried = doctest.testmod(importlib.import_module(module), globs=public, verbose=False)
    assert failed == 0
    assert tried == text(module).count(">>> "), "an example stands where doctest does not look"
