"""Which fills a function's case gets, and what part each tensor plays in them."""

import zlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from kernsweep.harness.functions import fills
from kernsweep.harness.functions.libraries import is_floating
from kernsweep.harness.functions.shapes import Extent
from kernsweep.harness.functions.signature import TensorInput
from kernsweep.harness.model.fills import Fill

if TYPE_CHECKING:
    from kernsweep.harness.functions.op import FunctionOp

# From this many elements on, a case takes only some of the fills that the small ones all take.
_MANY_ELEMENTS, _IN_TURN_FOR_MANY = 2**13, 3
_VERY_MANY_ELEMENTS = 2**19
# `drifting` and `sparse` are made whole on the host, in float64.
_TOO_MANY_FOR_THE_HOST = 2**30


def _data_and_weights(op: "FunctionOp", config: Any) -> tuple[list[str], list[str]]:
    """The floating inputs with the most dimensions are the data, and the rest are taken for weights."""
    dtypes = op.dtypes(config)
    ranks = {
        name: len(one.shape)
        for name, one in op.signature.tensors.items()
        if is_floating(dtypes[name]) and not (one.make or one.scale)
    }
    data = [name for name in ranks if ranks[name] == max(ranks.values())]
    return data, [name for name in ranks if name not in data]


def fills_of(op: "FunctionOp", config: Any) -> Mapping[str, Fill]:
    inputs, dtypes, specs = dict(op.signature.tensors), op.dtypes(config), op.tensors(config)
    data, _ = _data_and_weights(op, config)
    roles = dict.fromkeys(inputs, fills.WEIGHT) | dict.fromkeys(data, fills.DATA)
    # A product of two tensors that are sparse in different places would be all zeros.
    sparse = {name for name in data if inputs[name].shape == inputs[data[0]].shape}
    for name in (op.output_gradients[output] for output in op.results(config).differentiable):
        inputs[name] = TensorInput(tuple(Extent(str(size)) for size in specs[name].shape))
        roles[name], dtypes[name] = fills.GRADIENT, specs[name].dtype.name
        sparse.add(name)
    arguments = op.subject.arguments(vars(config))
    sizes = {name: arguments[name] for name in (*op.signature.sizes, *op.signature.plain)}

    def fill_of(fill: str) -> Fill:
        return {
            name: fills.content(fill, one, roles[name], dtypes[name], sizes, name in sparse)
            for name, one in inputs.items()
        }

    return {name: fill_of(name) for name in fills.NAMES if name != fills.EXAMPLE or _is_example(op, config)}


def default_fills_of(op: "FunctionOp", config: Any) -> Sequence[str]:
    subject, others = op.subject, list(fills.IN_TURN)
    if subject.prober.elements(vars(config)) > _TOO_MANY_FOR_THE_HOST:
        return (*[fills.EXAMPLE] * _is_example(op, config), "signed", "positive")
    cost, count = subject.cost(vars(config)), len(others)
    if subject.cost(subject.least) < _MANY_ELEMENTS / 8:
        count = count if cost < _MANY_ELEMENTS else _IN_TURN_FOR_MANY * (cost < _VERY_MANY_ELEMENTS)
    elif cost >= _VERY_MANY_ELEMENTS and vars(config) != subject.base:  # No small case takes them all.
        count = _IN_TURN_FOR_MANY
    start = zlib.crc32(repr(config).encode()) % len(others) * (count < len(others))
    takes_large_weights = count == len(others) and bool(_data_and_weights(op, config)[1])
    others = (2 * others)[start : start + count] + [fills.LARGE_WEIGHTS] * takes_large_weights
    others += [name for name, test in op.extra_fills.items() if test(config)]
    return (*[fills.EXAMPLE] * _is_example(op, config), *fills.ALWAYS, *others)


def _is_example(op: "FunctionOp", config: Any) -> bool:
    examples = [one for one in op.signature.tensors.values() if one.example is not None and not one.scale]
    return bool(examples) and all(one.shape_at(vars(config)) == one.example.shape for one in examples)
