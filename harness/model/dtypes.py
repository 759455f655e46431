"""Element types, with every fact about each in one table."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class DType:
    name: str
    itemsize: int
    precision: int = 0
    """Bits of the significand, the hidden one included; 0 for an integer type."""
    min_exponent: int = 0
    has_infinity: bool = True
    """Without it, the last exponent holds ordinary numbers and one NaN."""
    in_numpy: bool = True
    """Else it comes from ml_dtypes, and .npy files hold it as float32."""
    in_cupy: bool = True
    """Else a kernel that takes CuPy arrays gets its bits, as unsigned integers."""
    saturates: bool = False
    """Hardware also converts to it by clamping, so the largest number is a right answer for an overflow."""
    marks: tuple[int, ...] = field(default=(), repr=False)
    """Bits for `memory/buffer.py`: a NaN, a huge number, a small one, another NaN, and the largest value."""
    spellings: tuple[str, ...] = field(default=(), repr=False)
    flag: str | None = field(default=None, repr=False)
    """test_driver's switch for it."""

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
        if self.is_float and self.has_infinity:
            return math.ldexp(2 - self.epsilon, 1 - self.min_exponent)
        if self.is_float:
            return math.ldexp(2 - 2 * self.epsilon, 2 - self.min_exponent)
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

        return np.dtype(self.name if self.in_numpy else getattr(ml_dtypes, self.name))


_FLOAT8: dict[str, Any] = {"in_numpy": False, "in_cupy": False, "saturates": True}

# fmt: off
_TABLE = (
    DType("float32", 4, 24, -126, flag="float", spellings=("float", "f32", "fp32", "miopenFloat"),
          marks=(0x7FDADEAD, 0x7F5ADEAD, 0x0DA5A5A5, 0x7FE5BAD0, 0x7F800000)),
    DType("float64", 8, 53, -1022, flag="double", spellings=("double", "f64", "fp64", "miopenDouble"),
          marks=(0x7FFADEAD0BADF00D, 0x7FEADEAD0BADF00D, 0x0DA5A5A5A5A5A5A5, 0x7FFDBAD0BAD0BAD0,
                 0x7FF << 52)),
    DType("float16", 2, 11, -14, flag="half", spellings=("half", "f16", "fp16", "miopenHalf"),
          marks=(0x7EAD, 0x7B5A, 0x05A5, 0x7F5A, 0x7C00)),
    DType("bfloat16", 2, 8, -126, flag="bfloat16", spellings=("bf16", "bfp16", "miopenBFloat16"),
          marks=(0x7FDA, 0x7F5A, 0x0DA5, 0x7FE5, 0x7F80), in_numpy=False),
    DType("float8_e4m3fn", 1, 4, -6, has_infinity=False, spellings=("e4m3", "e4m3fn", "f8_e4m3"),
          marks=(0x7F, 0x7D, 0x0B, 0xFF, 0x7E), **_FLOAT8),
    DType("float8_e5m2", 1, 3, -14, spellings=("e5m2", "f8_e5m2"),
          marks=(0x7F, 0x7A, 0x0D, 0xFE, 0x7C), **_FLOAT8),
    DType("int8", 1, flag="int8", spellings=("s8", "i8", "miopenInt8")),
    DType("uint8", 1, spellings=("u8",)),
    *(DType(f"{kind}{8 * size}", size) for kind in ("int", "uint") for size in (2, 4, 8)),
)
# fmt: on

DTYPES = {dtype.name: dtype for dtype in _TABLE}
DTYPE_SPELLINGS = {spelling: dtype.name for dtype in _TABLE for spelling in dtype.spellings}

FLOAT_TYPES = ("float32", "float64", "float16", "bfloat16")
"""Those in which kernels do arithmetic."""
