"""Element types and the facts about them that fills and bounds need."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class DType:
    name: str
    itemsize: int
    precision: int = 0
    """Bits of the significand, the hidden one included; 0 for an integer type."""
    min_exponent: int = 0

    @cached_property
    def is_float(self) -> bool:
        return self.precision > 0

    @cached_property
    def epsilon(self) -> float:
        """The spacing of values just above 1; 0 for an integer type."""
        return 2.0 ** (1 - self.precision) if self.is_float else 0.0

    @cached_property
    def roundoff(self) -> float:
        """The largest relative error of one rounding to nearest."""
        return self.epsilon / 2

    @cached_property
    def min_normal(self) -> float:
        return 2.0**self.min_exponent if self.is_float else 0.0

    @cached_property
    def min_subnormal(self) -> float:
        return self.min_normal * self.epsilon

    @cached_property
    def max(self) -> float:
        if self.is_float:
            return math.ldexp(2 - self.epsilon, 1 - self.min_exponent)
        return 2 ** (8 * self.itemsize - self.name.startswith("int")) - 1

    @cached_property
    def min(self) -> float:
        if self.is_float:
            return -self.max
        return -self.max - 1 if self.name.startswith("int") else 0

    @cached_property
    def numpy(self) -> Any:
        import ml_dtypes
        import numpy as np

        return np.dtype(ml_dtypes.bfloat16 if self.name == "bfloat16" else self.name)


DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("float32", 4, 24, -126),
        DType("float64", 8, 53, -1022),
        DType("float16", 2, 11, -14),
        DType("bfloat16", 2, 8, -126),
        *(DType(f"{kind}{8 * size}", size) for kind in ("int", "uint") for size in (1, 2, 4, 8)),
    )
}

FLOAT_TYPES = ("float32", "float64", "float16", "bfloat16")

DTYPE_SPELLINGS = {
    spelling: name
    for name, spellings in {
        "float32": ("float", "f32", "fp32", "miopenFloat"),
        "float64": ("double", "f64", "fp64", "miopenDouble"),
        "float16": ("half", "f16", "fp16", "miopenHalf"),
        "bfloat16": ("bf16", "bfp16", "miopenBFloat16"),
        "int8": ("s8", "i8", "miopenInt8"),
        "uint8": ("u8",),
    }.items()
    for spelling in spellings
}
