"""Hopper's tensor cores, bit for bit as published measurements describe them.

An instruction forms its products exactly, lines them and the accumulator up with the largest exponent, cuts
each toward zero, adds them exactly, and cuts the sum.
"""

import math

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import DTYPES, compiled
from kernsweep.ops.matmul.faults.model import Model

# By the operands' bytes: products an instruction, and bits kept after the point of each and of the sum.
_INSTRUCTIONS = {1: (32, 13, 13), 2: (16, 25, 23), 4: (8, 25, 23)}
_FLOAT32_NORMAL = DTYPES["float32"].min_normal


def in_tf32(values: ndarray) -> ndarray:
    """The bits that a tensor core reads of a float32."""
    return (values.view(np.uint32) & 0xFFFFE000).view(np.float32)


class Hopper(Model):
    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        dtype = DTYPES[self.config.dtype]
        a, b = (in_tf32(a), in_tf32(b)) if dtype.itemsize == 4 else (a, b)
        plain = a @ b
        lines = [
            np.nan_to_num(one.astype(float, order="C"), posinf=0, neginf=0) for one in (a, b.swapaxes(1, 2))
        ]
        # Each operand's power of two. A subnormal has that of the least normal number, and 0 has none.
        powers = [np.maximum(np.ldexp(0.5, np.frexp(one)[1]), dtype.min_normal) * (one != 0) for one in lines]
        sums = np.empty(plain.shape)
        for at, matrix in enumerate(sums):
            _multiply(*(one[at] for one in (*lines, *powers)), *_INSTRUCTIONS[dtype.itemsize], matrix)
        return np.where(np.isfinite(plain), sums.astype(np.float32), plain)


@compiled(inline="always")
def _power_of(value: float) -> float:
    return max(math.ldexp(0.5, math.frexp(value)[1]), _FLOAT32_NORMAL) if value else 0.0


@compiled("void(in2, in2, in2, in2, int64, int64, int64, out2)")
def _multiply(
    a: ndarray, b: ndarray, a_powers: ndarray, b_powers: ndarray, step: int, kept: int, bits: int, y: ndarray
) -> None:
    term_place, sum_place = 0.5**kept, 0.5**bits
    for i in range(len(a)):
        for j in range(len(b)):
            total = 0.0
            for first in range(0, a.shape[1], step):
                end, top = min(first + step, a.shape[1]), _power_of(total)
                for at in range(first, end):
                    top = max(top, a_powers[i, at] * b_powers[j, at])
                if top:
                    places = 1 / (top * term_place)
                    count = np.trunc(total * places)
                    for at in range(first, end):
                        count += np.trunc(a[i, at] * b[j, at] * places)
                    place = _power_of(count / places) * sum_place
                    total = np.trunc(count / places / place) * place if count else 0.0
            y[i, j] = total
