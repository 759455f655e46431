"""How tensor cores multiply float32, for the ops that have the convention `tf32`."""

from typing import NamedTuple

from kernsweep.harness.opkit import Convention, Conventions

TF32 = Convention("tf32", (False, "x3", True), precision=True)

# TF32 keeps 10 bits after the point. Tensor cores cut off the others unless the kernel rounds first.
TF32_PRECISION = 11
TF32_ERROR = 2.0 ** (1 - TF32_PRECISION)


class Tf32(NamedTuple):
    """A way to multiply float32 on tensor cores."""

    products: int
    """How many of them stand for one."""
    error: float
    """Of their sum, relative to the exact product."""
    growth: float
    """Their magnitudes add up to at most this many times the exact product's."""


PLAIN_TF32 = Tf32(1, (1 + TF32_ERROR) ** 2 - 1, (1 + TF32_ERROR) ** 2)
# Each operand is split into a TF32 number and the rest, which is at most e = TF32_ERROR of it. Cutting the
# rest to TF32 loses e^2 of either operand, and the product of the two rests, another e^2, is left out. A part
# that was rounded up has a rest of the other sign, so the parts' magnitudes exceed the operand's.
_SPLIT_TF32 = Tf32(3, (1 + TF32_ERROR**2) ** 3 - 1, (1 + 2 * TF32_ERROR) ** 2)


def tf32(dtype: str, conventions: Conventions) -> Tf32 | None:
    if not conventions["tf32"] or dtype != "float32":
        return None
    return _SPLIT_TF32 if conventions["tf32"] == "x3" else PLAIN_TF32
