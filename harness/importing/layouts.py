"""Other tools' ways to say where elements lie, as our layouts."""

from collections.abc import Sequence

from kernsweep.harness.model.tensors import Layout, tensor


def layout_of_strides(shape: Sequence[int], strides: Sequence[int]) -> Layout:
    """The name of a packed layout, so that two spellings of one problem merge; else the strides."""
    names = ("channels_first", "channels_last")
    packed = {name: tensor(tuple(shape), "float32", name).strides for name in names}
    exact = [name for name in names if packed[name] == tuple(strides)]
    # The stride of a dimension of size 1 is never used, and frameworks leave anything there.
    alike = [
        name
        for name in names
        if all(size == 1 or a == b for size, a, b in zip(shape, strides, packed[name], strict=True))
    ]
    return (exact or alike)[0] if alike else tuple(strides)


def layout_of_order(shape: Sequence[int], order: Sequence[int]) -> Layout:
    """The packed layout whose dimensions lie in `order`, outermost first."""
    if list(order) == sorted(order):
        return "channels_first"
    if list(order) == [0, *range(2, len(shape)), 1]:
        return "channels_last"
    strides, step = [0] * len(shape), 1
    for dim in reversed(order):
        strides[dim] = step
        step *= max(shape[dim], 1)
    return tuple(strides)
