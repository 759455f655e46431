"""Passes a right tile quickly, in pieces that never leave a core's cache.

Whole tiles in float64 are bound by the memory bus, and pieces driven from Python by the GIL. So an op may
offer its reference as a compiled loop, which `stream_loop.py` runs between making the inputs and comparing
the outputs. The fills, the arithmetic and the rule are those of the ordinary way. This way never fails an
output: a tile with any element in doubt is judged again in the ordinary one, which knows an op's freedoms.
"""

import math
from collections.abc import Mapping

import numpy as np

from kernsweep.harness.base.compiled import callback
from kernsweep.harness.data.sources import Filled, Source, Stored
from kernsweep.harness.data.tiles import Region, Tile, region_shape
from kernsweep.harness.data.widening import encoded
from kernsweep.harness.model.op import Op, Stream
from kernsweep.harness.verdict.references import Question
from kernsweep.harness.verdict.stream_loop import ABSENT, FILLED, MOST_TENSORS, OP_LOOP, all_pieces_pass
from kernsweep.harness.verdict.tally import Criteria, Tally, is_squarable

_NOTHING = np.empty(0, np.uint8)


def stream_for(op: Op, question: Question) -> Stream | None:
    stream = op._stream(question.step, question.config, question.conventions, question.sources)
    if stream is None:
        return None
    for name in stream.inputs:
        source = question.sources[name]
        if isinstance(source, Filled) and source.spec.stored_shape != source.spec.shape:
            return None
    return stream


def streamed_tallies(
    stream: Stream,
    question: Question,
    tile: Tile,
    outputs: Mapping[str, Source],
    criteria: Mapping[str, Criteria],
) -> dict[str, Tally] | None:
    """None unless every element of every output is right."""
    if not all(name in stream.outputs and criteria[name].is_bound_alone for name in outputs):
        return None
    rows, contents = [], [_NOTHING] * MOST_TENSORS
    sources = [*map(question.sources.get, stream.inputs), *map(outputs.get, stream.outputs)]
    for number, (name, source) in enumerate(zip(stream.inputs + stream.outputs, sources, strict=True)):
        if isinstance(source, Filled):
            recipe, spec = source.recipe, source.spec
            contents[number] = np.frombuffer(recipe.patterns, np.uint8)
            size = spec.size // stream.problems
            rows.append((FILLED, size, recipe.key, recipe.run, recipe.last_run(spec.shape)))
        elif isinstance(source, Stored):
            contents[number], encoding = encoded(source.fetch(tile.get(name)))
            rows.append((encoding, question.specs[name].size // stream.problems, 0, 0, 0))
        else:
            rows.append((ABSENT, 0, 0, 0, 0))
    lead = stream.outputs[0]
    first, problems = _problems_in(tile.get(lead), question.specs[lead].shape, stream.problems)
    rules = tuple(criteria[lead].rule), tuple(criteria.get(stream.outputs[-1], criteria[lead]).rule)
    totals = np.zeros((len(stream.outputs), 5))
    op_loop = callback(stream.loop, OP_LOOP).address, stream.integers, stream.reals, stream.bands
    tensors = len(stream.inputs), np.array(rows), tuple(contents)
    if not all_pieces_pass(*op_loop, first, problems, *tensors, rules, totals):
        return None
    tallies = {}
    for name, (compared, nonzero, peak, errors, values) in zip(stream.outputs, totals.tolist(), strict=True):
        if name in outputs:
            if compared * stream.problems != question.specs[name].size * problems or not is_squarable(peak):
                return None
            norms = math.sqrt(errors) / (peak or 1.0), math.sqrt(values) / (peak or 1.0)
            tallies[name] = Tally(int(compared), 0, int(nonzero), peak, *norms)
    return tallies


def _problems_in(region: Region | None, shape: tuple[int, ...], problems: int) -> tuple[int, int]:
    """The first one's number, and how many."""
    if region is None:
        return 0, problems
    start, size = 0, math.prod(shape) // problems
    for part, length in zip(region, shape, strict=True):
        start = start * length + part.start
    return start // size, math.prod(region_shape(shape, region)) // size
