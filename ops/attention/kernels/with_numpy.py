"""Attention in NumPy, with probabilities in float32."""

from kernsweep.harness.opkit import Planter
from kernsweep.ops.attention.kernels.flash import Flash

forward, backward = Planter("attention").variant(probabilities="float32", interleave=True)(Flash)
