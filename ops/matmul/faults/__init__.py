"""Wrong and right matmul kernels. Run one with `--impl kernsweep.ops.matmul.faults:NAME`."""

from kernsweep.harness.opkit import collect
from kernsweep.ops.matmul.faults import addressing, arithmetic, factors, tiling, variants

globals().update(collect(tiling, addressing, factors, arithmetic, variants))
