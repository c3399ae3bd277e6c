"""The API reference documents every public name, with an example that uses it."""

import importlib
import inspect
import re

import pytest
from source import PACKAGE, api_pages, documented

from course_tools.numpydoc import to_markdown

PUBLIC = {
    name: getattr(importlib.import_module(module), name)
    for module, names in documented().items()
    for name in names
}
# What every estimator shares is documented once, on the classic ones.
METHODS = [
    f"{name}.{method}"
    for name, methods in {
        "KNNClassifier": "fit predict predict_proba score kneighbors add explain novelty save",
        "KNNRegressor": "predict_interval",
        "KNNGNN": "graphs",
        "LearnedKNNRegressor": "predict_parts covariance",
        "NeighborIndex": "query add",
        "KNNDensity": "score_samples",
        "TableEncoder": "fit transform",
    }.items()
    for method in methods.split()
]
# Not Keras, which `backend` only passes on.
OUR_OWN = sorted(
    name for name, value in PUBLIC.items() if getattr(value, "__module__", "").startswith(PACKAGE)
)


def examples():
    """The code that follows each `show_doc`, by the name it documents."""
    found = {}
    for code in api_pages():
        parts = re.split(r"^show_doc\(([\w.]+).*", code, flags=re.MULTILINE)
        found |= dict(zip(parts[1::2], parts[2::2], strict=True))
    return found


@pytest.mark.parametrize("name", OUR_OWN + METHODS)
def test_public_name_has_a_docstring_and_an_example(name):
    owner, _, method = name.partition(".")
    assert inspect.getdoc(getattr(PUBLIC[owner], method) if method else PUBLIC[owner])
    assert re.search(rf"\b{method or owner}[(.]", examples()[name])


def test_numpydoc_becomes_markdown():
    docstring = """Add.

    Parameters
    ----------
    a, b : int
        Two
        numbers.

    Returns
    -------
    int

    Examples
    --------
    >>> add(1, 2)
    3
    """
    assert to_markdown(docstring) == (
        "Add.\n\n**Parameters**\n\n- **`a, b`** <small>int</small><br>Two\n  numbers."
        "\n\n**Returns**\n\n- **int**\n\n**Examples**\n\n```python\n>>> add(1, 2)\n3\n```"
    )
