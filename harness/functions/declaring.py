"""`kernsweep.Input` and `kernsweep.Size`: what a shape string alone cannot say."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from kernsweep.harness.base.errors import UsageError


@dataclass(frozen=True)
class Input:
    """A tensor argument, with a shape string such as "rows 2*width"."""

    shape: str
    _: KW_ONLY
    dtype: Any = None
    """A type of its own, which may be an integer type or bool. Left out, it has the case's."""
    low: float | str | None = None
    high: float | str | None = None
    """Values are at least `low` and below `high`. Each is a number, or sizes as in a shape string."""
    make: Callable[[Mapping[str, int], Any], Any] | None = None
    """`make(sizes, random)` gives its values, from the sizes and plain arguments and a NumPy generator."""
    grad: bool | list[bool] = True
    """False for a floating input that gets no gradient. `[True, False]` tries both, as the axis NAME_grad."""


@dataclass(frozen=True, kw_only=True)
class Size:
    """The values that a named size may take. Hostile ones are chosen among them."""

    multiple_of: int = 1
    min: int = 1
    max: int | None = None

    def __post_init__(self) -> None:
        for name, least in (("multiple_of", 1), ("min", 0), ("max", 1)):
            value = getattr(self, name)
            if (type(value) is not int or value < least) and (name, value) != ("max", None):
                raise UsageError(f"ks.Size: {name} is {value!r}; use a whole number, {least} or more")
        if not self.takes(self.nearest(self.min)):
            raise UsageError(f"no size fits {self}; raise max, or lower min or multiple_of")

    def takes(self, size: int) -> bool:
        return size % self.multiple_of == 0 and self.min <= size <= (self.max or size)

    def nearest(self, size: int) -> int:
        """The next one up that it takes, or else its largest."""
        step = self.multiple_of
        above = -(-max(size, self.min) // step) * step
        return above if self.max is None else min(above, self.max // step * step)
