"""Narrows a selection to the cases that were red in a results file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.case import Case, identity
from kernsweep.harness.model.params import combinations
from kernsweep.harness.model.records import RED, CaseRecord, RunRecord
from kernsweep.harness.reporting.reading import read_records
from kernsweep.harness.reporting.text import counted
from kernsweep.harness.space.selecting import Selected
from kernsweep.harness.space.space import Space

_MOST_SEARCHED = 1_000_000


@dataclass
class _Earlier:
    run: RunRecord
    red: dict[str, int] = field(default_factory=dict)
    """Each id's index."""
    with_params: set[str] = field(default_factory=set)
    """The identities of the red records that have parameters."""
    cases: int = 0


def only_failed(path: str, space: Space, selected: Selected, impls: Sequence[str]) -> Selected:
    """Cases are found by id, so the dataset may have been edited and the implementation may be another."""
    runs = [earlier for earlier in _runs_in(path) if earlier.run.op == space.op.name]
    if not runs:
        raise UsageError(f"--rerun-failed {path}: it holds no run of {space.op.name}; give one that does")
    runs = [earlier for earlier in runs if earlier.run.dataset == space.dataset.name] or runs
    runs = [earlier for earlier in runs if earlier.run.impl in impls] or runs
    red = {id: index for earlier in runs for id, index in earlier.red.items()}
    with_params = {one for earlier in runs for one in earlier.with_params}
    found = _find(red, space, selected)
    cases = [one for case in found for one in _under_its_params(case, space, with_params)]
    notes = [f"--rerun-failed: {counted(len(red), 'case')} red in {path}", *selected.notes]
    # A cover has other cases once the kernel's parameters are known.
    if red and not cases and not space.selection.shard and (space.params or not with_params):
        raise UsageError(
            f"--rerun-failed {path}: none of its red cases is in {space.dataset.name} with these flags; "
            f"give the dataset, --limit and pins that it ran with ({' '.join(runs[0].run.arguments)})"
        )
    if len(found) < len(red):
        notes.append(f"{len(red) - len(found)} of those are not in this selection, and did not run")
    if missing := sum(max((earlier.run.selected or 0) - earlier.cases, 0) for earlier in runs):
        notes.append(f"{path} is unfinished: it lacks {counted(missing, 'case')}, which --resume would run")
    return Selected(len(cases), len(red), cases.__getitem__, notes)


def _under_its_params(case: Case, space: Space, red: Collection[str]) -> list[Case]:
    """Those under which it was red; or all, if the kernel has none of those."""
    every = [replace(case, params=params) for params in combinations(space.params)]
    return [one for one in every if identity(one) in red] or every


def _runs_in(path: str) -> list[_Earlier]:
    runs: dict[object, _Earlier] = {}
    for record in read_records(path):
        if isinstance(record, RunRecord):
            key = record.cell, record.impl, record.sweep, tuple(record.shard or ())
            current = runs.setdefault(key, _Earlier(record))
        elif isinstance(record, CaseRecord):
            current.cases += 1
            if record.status in RED:
                current.red[record.id] = record.index
                current.with_params.update([identity(record)] * bool(record.params))
    return list(runs.values())


def _find(red: dict[str, int], space: Space, selected: Selected) -> list[Case]:
    found: dict[str, Case] = {}
    for id, index in red.items():
        direct = 0 <= index < selected.count == space.size and not space.params
        case = selected.case_at(index) if direct else _with_index(selected, index)
        if case and case.id == id:
            found[id] = case
    for position in range(min(selected.count, _MOST_SEARCHED)):
        if len(found) == len(red):
            break
        if (case := selected.case_at(position)).id in red:
            found.setdefault(case.id, case)
    return sorted(found.values(), key=lambda case: case.index)


def _with_index(selected: Selected, index: int) -> Case | None:
    low, high = 0, selected.count  # Beyond what `bisect` takes.
    while low < high:
        case = selected.case_at(middle := (low + high) // 2)
        if case.index == index:
            return case
        low, high = (middle + 1, high) if case.index < index else (low, middle)
    return None
