"""Run a lesson once, then mark its solutions and its plausible wrong answers with its own checks."""

import argparse
import contextlib
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from IPython import get_ipython
from nbdev.test import test_nb

from . import ROOT
from .commands import run
from .tidy import tidy

WRONG_ANSWERS = ROOT / "tests" / "course" / "wrong_answers"


def faults(names: dict[str, Any], wrong: dict[str, list[Any]]) -> Iterator[str]:
    """What is amiss with the exercises among the names that a lesson defined."""
    checks = {check.answer_name: check for check in names.values() if type(check).__name__ == "exercise"}
    for name in wrong.keys() - checks.keys():
        yield f"{name}: has wrong answers, but is not an exercise."
    for name, check in checks.items():
        if (solution := names.get(f"{name}_solution")) is None:
            yield f"{name}: there is no {name}_solution."
        elif (verdict := check.mark(solution)) != "Correct.":
            yield f"{name}: the solution is refused. {verdict}"
        elif len(check.calls) == 1 and check.calls[0]:
            yield f"{name}: the check tries only one input."
        if len(wrong.get(name, [])) < 2:
            yield f"{name}: needs two wrong answers in tests/course/wrong_answers/."
        for number, answer in enumerate(wrong.get(name, []), 1):
            verdict = check.mark(answer)
            if not verdict.startswith("Not right yet.") or "Wanted:" not in verdict:
                yield f"{name}: wrong answer {number} is not refused with a reason. {verdict}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="a notebook in nbs/course/")
    parser.add_argument("--save", action="store_true", help="also format and tidy it, and store its outputs")
    arguments = parser.parse_args()
    path = arguments.path.resolve()
    if arguments.save:
        run("ruff", "check", "--quiet", "--select", "I", "--fix", str(path))
        run("ruff", "format", "--quiet", str(path))
        tidy(path)
    passed, _ = test_nb(path, save=arguments.save)
    if not passed:
        sys.exit(1)
    if arguments.save:
        run("nbdev-clean", "--fname", str(path))
    names, source = get_ipython().user_ns, WRONG_ANSWERS / f"{path.stem}.py"
    with contextlib.chdir(path.parent), contextlib.redirect_stdout(io.StringIO()):
        scope = {**names, "WRONG": {}}
        if source.exists():
            exec(compile(source.read_text(encoding="utf-8"), source, "exec"), scope)
        found = list(faults(names, scope["WRONG"]))
    if found:
        sys.exit("\n".join(found))
    print("Success.")


if __name__ == "__main__":
    main()
