"""The commands that are installed beside this Python."""

import shutil
import sysconfig


def script(name):
    """The command's path, which on Windows ends in .exe."""
    path = shutil.which(name, path=sysconfig.get_path("scripts"))
    assert path, f"{name} is not installed: run `uv sync`"
    return path
