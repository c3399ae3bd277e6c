"""A published page keeps its address: when it moves or goes, nbs/assets/moved.txt says where to."""

import posixpath
from pathlib import Path

from . import ROOT

MOVED = ROOT / "nbs" / "assets" / "moved.txt"
PAGE = """<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><title>This page has moved</title>
<script>location.replace("{target}" + location.hash)</script>
<noscript><meta http-equiv="refresh" content="0; url={target}"></noscript>
<p>This page has <a href="{target}">moved</a>.</p></html>
"""


def moved() -> dict[str, str]:
    """The new address of each old one."""
    return dict(line.split() for line in MOVED.read_text().splitlines() if not line.startswith("#"))


def write_redirects(site: Path) -> None:
    for old, new in moved().items():
        (site / old).parent.mkdir(parents=True, exist_ok=True)
        (site / old).write_text(PAGE.format(target=posixpath.relpath(new, posixpath.dirname(old) or ".")))
