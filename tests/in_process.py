"""Judges well-behaved kernels as a worker does, without the seconds that a worker takes to load PyTorch."""

import tempfile

from kernsweep.harness.execution import progress
from kernsweep.harness.execution.context import WorkerContext
from kernsweep.harness.execution.driving import plan_case, run_together
from kernsweep.harness.model.repro import Repro
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers.runner import make_record


def records(op, impl, cases, **settings):
    settings = Settings(impl=impl, device="cpu", cache="off", **settings)
    with tempfile.TemporaryFile() as page:
        page.truncate(progress.SIZE)
        context = WorkerContext(op, settings, progress.Progress(page.fileno()))
    for case in cases:
        (outcome,) = run_together(context, [plan_case(context, case)])
        yield make_record(case, outcome, Repro(op, impl, settings))
