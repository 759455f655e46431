"""Wrong and right pooling kernels. Run one with `--impl kernsweep.ops.pooling.faults:NAME`."""

from kernsweep.harness.opkit import collect
from kernsweep.ops.pooling.faults import (
    addressing,
    averages,
    geometry,
    gradients,
    large,
    maxima,
    narrow_kernels,
    side_effects,
    variants,
)

globals().update(
    collect(geometry, maxima, averages, gradients, addressing, side_effects, narrow_kernels, large, variants)
)
