"""What a bound is derived from, and what comes of it. Nothing here loads PyTorch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from kernsweep.harness.model.dtypes import DTYPES, DType

Tensor = Any
"""PyTorch's, on any device."""


class Refused(Exception):
    """No bound can be derived from this reference. The message names the operation and the remedy."""


@dataclass(frozen=True)
class Precision:
    """The arithmetic that a kernel is allowed."""

    dtype: str
    """The case's type."""
    strict: bool = False
    """Intermediates keep the types that the reference gives them. Else any may be rounded to `dtype`."""
    accumulate: str = "float32"
    flush_subnormals: bool = False
    tf32: bool = False
    narrows_inputs: bool = False
    """Inputs of a wider type may be rounded to `dtype` too, at once, and anything may overflow there."""

    def for_tables(self) -> "Precision":
        """What owes nothing to the 16-bit data, such as positions and their angles, stays in float32."""
        if self.strict or self.narrows_inputs or self.dtype not in ("float16", "bfloat16"):
            return self
        return replace(self, dtype="float32", accumulate="float32")

    def stored(self, dtype: DType) -> tuple[DType, ...]:
        """The types to which a result of this type may be rounded."""
        case = DTYPES[self.dtype]
        # Nobody keeps intermediates in 8 bits unless the reference says so.
        return (dtype,) if self.strict or case.itemsize < 2 or not case.is_float else (dtype, case)

    def working(self, dtype: DType) -> DType:
        """The type of the registers in which a result of this type is computed."""
        is_double = dtype.name == "float64" and (self.strict or self.dtype == "float64")
        return DTYPES["float64" if is_double else "float32"]

    def accumulator(self, dtype: DType) -> DType:
        declared = DTYPES[self.dtype if self.accumulate == "input" else self.accumulate]
        return declared if declared.is_float and declared.itemsize in (2, 8) else self.working(dtype)


@dataclass(frozen=True)
class Operand:
    """A tensor argument. It is never written to."""

    value: Tensor
    """In float64, or in any type that holds its values. A NumPy array will do."""
    dtype: str
    """The type that the reference sees."""
    differentiable: bool = True
    """A floating operand gets a gradient unless this is false."""


@dataclass(frozen=True)
class Problem:
    function: Callable[..., Any]
    """Called with the arguments in order. It returns a tensor, or a flat tuple or list of them."""
    arguments: Mapping[str, Any]
    """An `Operand` for each tensor, and plain values as they are."""
    precision: Precision
    output_gradients: Mapping[int, Tensor] | None = None
    """By the output's position. With them the operands' gradients are derived too."""
    library: str = "torch"
    """What the function is written in: `torch`, `numpy` or `jax`."""

    @property
    def method(self) -> str:
        """For the record: `propagated` follows each operation, and `sampled` sees only the results."""
        return "propagated" if self.library == "torch" else "sampled"


class Key(NamedTuple):
    kind: str
    """`output`, `changed` for an operand that is written in place, or `gradient`."""
    which: int | str
    """An output's position, or an operand's name."""


@dataclass(frozen=True)
class Derived:
    """One result. `value` and `bound` mean what they do in an op's `Expected`."""

    value: Tensor
    """In float64, or int64 for integers and booleans."""
    bound: Tensor
    """Infinite where the reference overflows or leaves its domain, so that nothing is required."""
    dtype: str
    """The type that the reference gives it, which may be `bool`."""
    objection: str | None = None
    """From `review`: why the tensor is wrong as a whole, though each element is within its bound."""

    @property
    def unjudged(self) -> int:
        return int(self.bound.isinf().sum())
