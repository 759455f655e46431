"""Wrong attention kernels and right ones, for `kernsweep audit`."""

from kernsweep.harness.opkit import collect
from kernsweep.ops.attention.faults import arithmetic, gradients, masks, places, variants

globals().update(collect(masks, places, arithmetic, gradients, variants))
