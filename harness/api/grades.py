"""`kernsweep.grade`: a solution of a KernelBench task, graded in one call."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kernsweep.harness.api.functions import refuse_while_loading
from kernsweep.harness.api.keywords import given_of
from kernsweep.harness.api.sweeps import Results, results_of, written
from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.grading.options import Asked, parted
from kernsweep.harness.model.option import Place
from kernsweep.harness.options.clashes import refuse_lost_files
from kernsweep.harness.workers.fork_client import ForkClient

Source = str | os.PathLike[str]


@dataclass(frozen=True)
class Grade:
    grade: str
    """`right`, `narrow`, `imprecise`, `wrong`, `unbuilt` or `ungraded`."""
    speedup: float | None
    """Over the task's own module in eager PyTorch, if it was timed."""
    feedback: str
    """A short account, with the smallest failure."""
    results: Results

    def __bool__(self) -> bool:
        """So that `assert kernsweep.grade(...)` is no free pass."""
        return self.results.passed


def grade(
    task: Source, solution: Source, /, *, backward: bool = False, any_size: bool = False, **options: Any
) -> Grade:
    """Grades `ModelNew` in `solution` against `Model` in `task`. Each is a path, or source text.

    The options are those of `kernsweep.run`; `time=True` gives the speedup. This is no sandbox.
    """
    from kernsweep.harness.grading import grading

    refuse_while_loading()
    given = given_of(options)
    if refused := [one.name for one in given if one.name in ("resume", "verbose", "scheduler", "dry_run")]:
        raise UsageError(f"{refused[0]} is for the command line; leave it out")
    of_the_sweep, conduct = parted(given)
    folder, is_named = tempfile.mkdtemp(prefix="kernsweep-"), False
    try:
        paths = [
            _as_file(one, f"{folder}/{name}.py", name)
            for name, one in (("task", task), ("solution", solution))
        ]
        refuse_lost_files(conduct, paths, Place.PYTHON)
        words = ["grade", *paths, *(word for one in given for word in one.words())]
        asked = Asked(of_the_sweep, backward, any_size, words)
        with ForkClient() as fork_client:
            results = results_of(written(grading.grade(paths[0], paths[1], asked, fork_client), conduct))
        is_named = any(folder in case.repro for case in results.failures)
    finally:
        if not is_named:  # Else a repro line needs the files.
            shutil.rmtree(folder, ignore_errors=True)
    summary = results.summary
    account = summary.grading.get("feedback") or f"ungraded: {summary.stopped}"
    return Grade(summary.grade or "ungraded", summary.speedup, account, results)


def _as_file(source: Source, path: str, what: str) -> str:
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"the {what} is {source!r}; give a path, or source text")
    if not isinstance(source, str) or ("\n" not in source and source.endswith(".py")):
        return os.fsdecode(source)
    Path(path).write_text(source, encoding="utf-8", errors="backslashreplace")
    return path
