"""Does once, in the fork server, what every worker would otherwise have to do before its first case."""

import importlib

import numpy as np

from kernsweep.harness.data.generate import make_recipe
from kernsweep.harness.data.sources import Filled, Stored, TileArrays
from kernsweep.harness.data.tiles import WHOLE
from kernsweep.harness.implementations.checking import COMMON_CONVENTIONS
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.verdict.references import Question
from kernsweep.harness.verdict.streaming import stream_for, streamed_tallies
from kernsweep.harness.verdict.tally import criteria_for, tally_tile


def warm_up(op_name: str) -> None:
    """Judges the op's example against itself, which imports its modules and loads their machine code."""
    for module in ("ml_dtypes", "kernsweep.harness.workers.worker", "kernsweep.harness.memory.gpu"):
        importlib.import_module(module)
    op = find_op(op_name)
    config = make_case(op, op.example).config
    specs, fill = op.tensors(config), next(iter(op.fills(config).values()))
    sources = {
        name: Filled(specs[name], make_recipe(fill[name], specs[name].dtype, ""))
        for name in fill
        if name in specs
    }
    conventions = {
        convention.name: convention.choices[0] for convention in (*COMMON_CONVENTIONS, *op.conventions)
    }
    inputs = TileArrays(sources, WHOLE)
    with np.errstate(all="ignore"):
        for step in op.steps_for(config):
            question = Question(config, step, conventions, specs, sources)
            expected = op.reference(step, config, inputs, conventions)
            got = {name: expected[name].value for name in step.outputs if name in expected and name in specs}
            settled = op.settle(step, config, inputs, conventions, expected, got)
            criteria = {
                name: criteria_for(
                    Settings(), specs[name].dtype, positions=False, flushes=False, rms_fill=False
                )
                for name in got
            }
            if stream := stream_for(op, question):
                outputs = {name: Stored.of(values) for name, values in got.items()}
                streamed_tallies(stream, question, WHOLE, outputs, criteria)
            for name, values in got.items():
                tally_tile(values, settled[name], criteria[name], values.shape, None)
