"""Wrong and right convolution kernels. Run one with `--impl kernsweep.ops.convolution.faults:NAME`."""

from kernsweep.harness.opkit import collect
from kernsweep.ops.convolution.faults import addressing, arithmetic, biases, geometry, large, variants

globals().update(collect(geometry, addressing, arithmetic, biases, large, variants))
