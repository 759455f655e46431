"""An op's axes, and how their values are read from text and written back."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.base.errors import BadValue, suggestion
from kernsweep.harness.model.dtypes import DTYPE_SPELLINGS

Value = bool | int | float | str | tuple[int, ...] | None
Parser = Callable[[str], Value]

MAX_MAGNITUDE = 2**62

_WHOLE = re.compile(r"([+-]?\d{1,40})(?:\.0*)?(?:[eE]\+?(\d{1,2}))?", re.ASCII)
_SEPARATOR = re.compile(r"\s*[xX,\N{MULTIPLICATION SIGN}]\s*|\s+")
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "n", "0"), False
)


@dataclass(frozen=True)
class Axis:
    """One thing that a sweep can vary. The op's config has a field of the same name."""

    name: str
    parse: Parser
    """Reads one value from text, and raises BadValue. A YAML list arrives joined by commas."""
    help: str
    default: Value = None
    derived: Callable[[Any], Value] | None = None
    """For a default that follows from other axes: what it would be in this config."""
    required: bool = False
    aliases: tuple[str, ...] = ()
    is_shape: bool = False
    """In a dataset, a flat list of numbers is one value rather than several."""
    batched: bool = False
    """The first size is the batch, which `--batch-factor` divides."""
    affects_reference: bool = True
    """False for layouts and the like, so that cases which differ only there share a cache entry."""
    searched: tuple[Value, ...] = ()
    """If there are any, `shrink` tries no other value: a kernel is not known to take one."""
    on_request: tuple[Value, ...] = ()
    """Values that a right kernel may not expect. They reach only one that lists them in `takes`."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def is_default(self, config: Any) -> bool:
        default = self.derived(config) if self.derived else self.default
        return not self.required and same_value(getattr(config, self.name), default)


@dataclass(frozen=True)
class Several:
    """A pin with more than one value."""

    values: tuple[Value, ...]

    def __str__(self) -> str:
        return ",".join(map(format_value, self.values))


Pin = Value | Several


def same_value(one: Value, other: Value) -> bool:
    """Equality under which a single size stands for every dimension."""
    if isinstance(one, tuple) and isinstance(other, tuple) and 1 in (len(one), len(other)):
        return bool(one and other) and len({*one, *other}) == 1
    return one == other


def format_value(value: Pin) -> str:
    """The text that an axis's parser reads back as `value`."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, tuple | list):
        return "x".join(map(str, value))
    return "auto" if value is None else str(value)


def word_for(value: Any) -> str:
    """The text for an axis's parser, of a value as Python code gives it: `(3, 3)`, `torch.float16`."""
    if isinstance(value, tuple | list | bool):
        return format_value(value if isinstance(value, bool) else tuple(value))
    return str(getattr(value, "__name__", value)).removeprefix("torch.")


def normal_name(text: str) -> str:
    """A key, flag or word with letter case and the choice of `-`, `_` or space taken out."""
    return re.sub(r"[-\s]+", "_", text.strip().lower())


def parse_whole(text: str, minimum: int | None = None) -> int:
    match = _WHOLE.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-"))
    if not match:
        raise BadValue("use a whole number")
    number = int(match[1]) * 10 ** int(match[2] or 0)
    if minimum is not None and number < minimum:
        raise BadValue(f"use {minimum} or more")
    if abs(number) > MAX_MAGNITUDE:
        raise BadValue("use a number below 2^62")
    return number


def parse_real(text: str, minimum: float | None = None) -> float:
    try:
        number = float(text)
    except ValueError:
        raise BadValue("use a number, such as 0.5 or 1e-5") from None
    if not math.isfinite(number):
        raise BadValue("use a finite number")
    if minimum is not None and number < minimum:
        raise BadValue(f"use {minimum:g} or more")
    return number


def parse_boolean(text: str) -> bool:
    if normal_name(text) not in _BOOLEANS:
        raise BadValue("use true or false")
    return _BOOLEANS[normal_name(text)]


def whole(minimum: int | None = None) -> Callable[[str], int]:
    return lambda text: parse_whole(text, minimum)


def real(minimum: float | None = None) -> Callable[[str], float]:
    return lambda text: parse_real(text, minimum)


@dataclass(frozen=True)
class Sizes:
    """Parses `3x2`, `3,2`, `3 2`, `(3, 2)` or `[3, 2]` into a tuple."""

    minimum: int | None = 0
    fewest: int = 1
    most: int = 3

    def __call__(self, text: str) -> tuple[int, ...]:
        text = text.strip()
        if text[:1] + text[-1:] in ("()", "[]"):
            text = text[1:-1]
        parts = _SEPARATOR.split(text.strip().removesuffix(",").strip())
        if not all(_WHOLE.fullmatch(part.replace("\N{MINUS SIGN}", "-")) for part in parts):
            raise BadValue("use whole numbers, written like 3x2")
        if not self.fewest <= len(parts) <= self.most:
            raise BadValue(f"use {self.fewest} to {self.most} sizes, not {len(parts)}")
        return tuple(parse_whole(part, self.minimum) for part in parts)


class Choice:
    """Parses one of a few words, in any letter case. `spellings` maps other words onto them."""

    def __init__(self, names: Sequence[str], spellings: Mapping[str, str] | None = None) -> None:
        self.names = tuple(names)
        known = {**{name: name for name in names}, **(spellings or {})}
        self._meanings = {normal_name(word): name for word, name in known.items() if name in self.names}

    def __call__(self, text: str) -> str:
        if normal_name(text) not in self._meanings:
            raise BadValue(suggestion(text, self.names))
        return self._meanings[normal_name(text)]


def dtype_axis(names: Sequence[str]) -> Axis:
    return Axis("dtype", Choice(names, DTYPE_SPELLINGS), ", ".join(names), default="float32")
