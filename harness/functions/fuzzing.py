"""What `fuzz` draws for a function: any size that it declares, and the other axes' values."""

from collections.abc import Mapping
from typing import Any

from hypothesis import strategies as st

from kernsweep.harness.functions.declaring import Size
from kernsweep.harness.functions.op import FunctionOp

_MOST_ELEMENTS = 2**18


def strategy(op: FunctionOp, pins: Mapping[str, Any]) -> st.SearchStrategy[Mapping[str, Any]]:
    near_a_power = st.builds(lambda power, step: 2**power + step, st.integers(2, 16), st.integers(-2, 2))
    sizes = st.one_of(st.integers(1, 9), st.integers(1, 300), near_a_power)
    ranges = {name: one for name, one in op.signature.sizes.items() if isinstance(one, Size)}
    drawn = {
        axis.name: sizes.map(ranges[axis.name].nearest)
        if axis.name in ranges
        else st.sampled_from(axis.searched)
        for axis in op.axes
    }
    least = {name: size.nearest(1) for name, size in ranges.items()}

    def is_affordable(values: Mapping[str, Any]) -> bool:
        """Before the reference is run on it."""
        limit = max(_MOST_ELEMENTS, 4 * op.subject.cost({**values, **least, **pins}))
        return op.subject.cost({**values, **pins}) <= limit

    return st.fixed_dictionaries(drawn).filter(is_affordable)
