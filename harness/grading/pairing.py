"""Finds each solution's task, by KernelBench's file names."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from kernsweep.harness.base.errors import UsageError

_GENERATED = re.compile(r"level_?(\d+)_problem_?(\d+)")
_LEVEL, _NUMBER = re.compile(r"level_?(\d+)"), re.compile(r"(\d+)(_|$)")


class Pair(NamedTuple):
    task: str
    solution: str


def python_files(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    found = [
        one for one in Path(path).rglob("*.py") if one.is_file() and not one.name.startswith((".", "__"))
    ]
    if not found:
        raise UsageError(f"the folder {path} holds no .py file")
    return sorted(map(str, found), key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(9), name))


def pairs_of(tasks: str, solutions: str) -> tuple[list[Pair], list[str]]:
    """And notes on what has no partner."""
    candidates, files = python_files(tasks), python_files(solutions)
    if not os.path.isdir(tasks):
        return [Pair(tasks, one) for one in files if not os.path.samefile(one, tasks)], []
    keys, pairs, strays = {task: _key(task) for task in candidates}, [], []
    for solution in (one for one in files if one not in keys or tasks == solutions):
        level, number, stem = _key(solution)
        alike = [task for task, key in keys.items() if None in (level, key[0]) or level == key[0]]
        found = [task for task in alike if keys[task][2] == stem] or [
            task for task in alike if number is not None and keys[task][1] == number
        ]
        if len(found) > 1:
            raise UsageError(
                f"{solution} may be for {found[0]} or {found[1]}; "
                "name it as in level_1_problem_19_sample_0_kernel.py"
            )
        pairs += [Pair(task, solution) for task in found]
        strays += [solution] * (not found)
    if not pairs:
        raise UsageError(
            f"no file in {solutions} is named for a task in {tasks}; give a solution its task's name, "
            "or one like level_1_problem_19_sample_0_kernel.py"
        )
    unsolved = len(keys.keys() - {pair.task for pair in pairs})
    notes = [f"{one} is named for no task, and was not graded" for one in strays]
    return pairs, notes + [f"{unsolved} of the {len(keys)} tasks have no solution"] * bool(unsolved)


def _key(path: str) -> tuple[int | None, int | None, str]:
    """Its level and number, as far as its name tells them."""
    file = Path(path).absolute()
    if generated := _GENERATED.search(file.stem):
        return int(generated[1]), int(generated[2]), file.stem
    level, number = _LEVEL.fullmatch(file.parent.name), _NUMBER.match(file.stem)
    return int(level[1]) if level else None, int(number[1]) if number else None, file.stem
