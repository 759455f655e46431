"""Error bounds, for ops' references. NumPy and Numba load when one is first asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.op import Expected

if TYPE_CHECKING:
    import numpy as np


def allowed_error(expected: Expected, dtype: str) -> np.ndarray:
    """How far from `expected.value` each element of an output of `dtype` may be, by default."""
    from kernsweep.harness.verdict import elements, tally

    return tally.allowed_error(expected, elements.Rule.of(DTYPES[dtype]))
