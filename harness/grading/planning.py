"""The sweep that grades one solution."""

from dataclasses import replace

from kernsweep.harness.grading.machine import Machine
from kernsweep.harness.grading.op import TaskOp
from kernsweep.harness.grading.options import Asked
from kernsweep.harness.grading.sizing import MIDDLING
from kernsweep.harness.model.flags import Given
from kernsweep.harness.model.option import Place
from kernsweep.harness.options.reading import Reader
from kernsweep.harness.space.dataset import Dataset, Row
from kernsweep.harness.sweep.request import Request

TOO_LARGE = "the task's own sizes are too large for this machine"

# More workers would each load the solution, and a solution could write to the cache's folder.
_DEFAULTS = (Given("isolate"), Given("jobs", "1"), Given("cache", "off"))
# On the CPU, what stands in for a large task is kept quick.
_STAND_IN_ON_THE_CPU = 2**19


def request_for(op: TaskOp, solution: str, asked: Asked) -> tuple[Request, Machine]:
    """A whole sweep, unless one of the task's numbers is pinned."""
    dataset = Dataset(op, op.task.path, rows=[Row(op.sizing.own)])
    given = [*_DEFAULTS, *asked.given]
    request = Reader(Place.GRADE, [dataset]).request(dataset.name, given, asked.arguments)
    request = replace(request, settings=replace(request.settings, impl=solution))
    machine, selection = Machine(op, request.settings), request.selection
    if not selection.is_sweep and op.sizing.own.keys() & selection.pins.keys():
        return request, machine
    dataset = replace(dataset, rows=_rows(op, machine))
    return replace(request, dataset=dataset, selection=replace(selection, all=True)), machine


def _rows(op: TaskOp, machine: Machine) -> list[Row]:
    """Only the second depends on the machine."""
    sizing, cost = op.sizing, op.task.cost
    if machine.fits(sizing.own):
        second = Row(sizing.halved(lambda row: cost(row) <= MIDDLING))
    else:
        op.too_large = lambda numbers: TOO_LARGE if op.is_own(numbers) else None
        on_the_cpu = None if machine.has_gpu else lambda row: cost(row) <= _STAND_IN_ON_THE_CPU
        second = Row(sizing.halved(on_the_cpu or machine.fits, sizing.batch()), "in place of its own sizes")
    rows = [Row(sizing.own, "its own sizes")]
    for row in (second, Row(sizing.small), *map(Row, sizing.others())):
        is_new = all(row.values != one.values for one in rows)
        rows += [row] * (is_new and op.subject.runs({**op.subject.base, **row.values}))
    return rows
