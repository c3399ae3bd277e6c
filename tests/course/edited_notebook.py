"""Run a notebook of the course as a reader would after changing its settings."""

import ast
import contextlib

import matplotlib.pyplot as plt
import pytest

from course_tools.corpus import sources


def run_edited(path, until=None, **settings):
    """The names that it defines, up to the cell that holds `until`, with these constants replaced."""
    names, unused = {}, set(settings)
    with pytest.MonkeyPatch.context() as patch, contextlib.chdir(path.parent), plt.rc_context():
        patch.syspath_prepend(path.parent)
        patch.setattr(plt, "show", plt.close)
        for cell in sources(path, "code"):
            tree = ast.parse(cell)
            for node in tree.body:
                if isinstance(node, ast.Assign) and (name := ast.unparse(node.targets[0])) in settings:
                    node.value = ast.parse(repr(settings[name]), mode="eval").body
                    unused.remove(name)
            exec(compile(tree, path.name, "exec"), names)
            if until and until in cell:
                break
    assert not unused, "the notebook has no such setting"
    return names
