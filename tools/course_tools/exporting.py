"""The one way in which this project's export differs from nbdev's own."""

from typing import Any

from nbdev.process import Processor


def is_private(module: str) -> bool:
    """Does any part of a module's dotted name start with an underscore?"""
    return any(part.startswith("_") and part != "__init__" for part in module.split("."))


class UnlistPrivate(Processor):
    """Export a private module with an empty `__all__`, so that a lesson can still write `#| exports`."""

    def __init__(self, nb: Any) -> None:
        # Here, and not in `cell`, because nbdev has sorted the cells by the time that it calls a processor.
        super().__init__(nb)
        if any(is_private(cell.directives_.get("default_exp", "")) for cell in nb.cells):
            for cell in nb.cells:
                for listed in cell.directives_.keys() & {"export", "exports"}:
                    cell.directives_["exporti"] = cell.directives_.pop(listed)
