"""benchdnn's problem descriptors, such as `ic16_ih32kh3sh2` or `2x3:3x4`, and what they leave unsaid."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.importing.layouts import layout_of_order
from kernsweep.harness.importing.mappings import BenchdnnDriver, LeftOut
from kernsweep.harness.model.axes import parse_whole
from kernsweep.harness.model.dtypes import DTYPE_SPELLINGS
from kernsweep.harness.model.tensors import Layout

T = TypeVar("T")
Dims = tuple[int, ...]

SPATIAL_KEYS = frozenset(kind + axis for kind in "iokspd" for axis in "dhw")

_PAIR = re.compile(r"([a-mo-z][a-z]*)(\d+)_?", re.ASCII)
_SHAPES = re.compile(r"(\d+(?:x\d+)*(?::\d+(?:x\d+)*)+)(?:_?n(.*))?", re.ASCII)
_BLOCKED = re.compile(r"[a-zA-Z]+(\d+[a-z])+")
_NAMED_ORDERS = {"ncw": "abx", "nchw": "abx", "ncdhw": "abx", "nwc": "axb", "nhwc": "axb", "ndhwc": "axb"}


@dataclass(frozen=True)
class Problem:
    """A descriptor with everything deduced, under one combination of the options in force."""

    numbers: Mapping[str, int]
    """The driver's own keys, such as `mb` and `ic`."""
    input: Dims
    """This and the next six have one entry for each spatial dimension."""
    output: Dims
    window: Dims
    stride: Dims
    pad: Dims
    pad_end: Dims
    dilation: Dims
    """The step between taps, so 1 is dense; benchdnn writes one less."""
    name: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    shapes: tuple[Dims, ...] = ()
    """A descriptor such as `2x3:3x4` has these in place of numbers and windows."""

    def choice(self, option: str, meanings: Mapping[str, T]) -> T:
        for word, meaning in meanings.items():
            if word.lower() == self.options[option].lower():
                return meaning
        raise BadValue(f"--{option} is {self.options[option]!r}; use one of {', '.join(meanings)}")

    def dtype(self, option: str = "dt") -> str:
        """The one type of all the tensors."""
        names = {DTYPE_SPELLINGS.get(word, word) for word in self.options[option].lower().split(":")}
        if len(names) > 1:
            raise LeftOut("mixed types")
        return names.pop()

    def layout(self, option: str, shape: Sequence[int]) -> Layout:
        """The layout that a tag gives a tensor of this shape."""
        tag = self.options[option]
        if _BLOCKED.fullmatch(tag):
            raise LeftOut("blocked layouts")
        letters = "abcdefghijkl"[: len(shape)]
        order = {**_NAMED_ORDERS, "any": "abx"}.get(tag, tag).replace("x", letters[2:])
        if sorted(order) != list(letters):
            raise BadValue(f"--{option} is {tag!r}; use abx, axb or the letters of {letters} in any order")
        return layout_of_order(shape, [letters.index(letter) for letter in order])


class _Axis(NamedTuple):
    input: int
    output: int
    window: int
    stride: int
    pad: int
    pad_end: int
    dilation: int


def split_descriptor(word: str) -> tuple[dict[str, int], str]:
    """The numbers by key, where a repeated key keeps its last, and the name."""
    numbers, at = {}, 0
    while at < len(word) and (at == 0 or word[at] != "n"):
        pair = _PAIR.match(word, at)
        if not pair:
            raise BadValue(f"{word[at : at + 40]!r} is not a key and a number, like ic16")
        numbers[pair[1]] = parse_whole(pair[2])
        at = pair.end()
    return numbers, _whole_name(word[at + 1 :])


def problem_of_shapes(word: str) -> Problem:
    found = _SHAPES.fullmatch(word)
    if not found:
        raise BadValue("write the tensors' shapes, like 10x30:30x20")
    shapes = tuple(tuple(map(parse_whole, shape.split("x"))) for shape in found[1].split(":"))
    return Problem({}, (), (), (), (), (), (), (), _whole_name(found[2] or ""), shapes=shapes)


def _whole_name(name: str) -> str:
    if name.count('"') % 2:
        raise BadValue("cut off: the name's quote is not closed")
    return name


def deduce(driver: BenchdnnDriver, numbers: Mapping[str, int], name: str = "") -> Problem:
    for key in numbers:
        if key not in SPATIAL_KEYS and key not in driver.keys:
            raise BadValue(
                f"{driver.name} has no key {key!r}; use {', '.join(driver.keys)}, ih, kh and so on"
            )
    own = {}
    for key, default in driver.keys.items():
        own[key] = numbers.get(key, default or 0)
        if own[key] < 1:
            raise BadValue(f"{key} is {numbers.get(key, 'missing')}; give 1 or more")
    depth, height, width = (_deduce_axis(driver, numbers, axis) for axis in "dhw")
    if depth and height and width:
        axes = [depth, height, width]
    elif depth and (height or width):
        raise BadValue("d goes with both h and w, or with neither")
    elif depth:
        axes = [depth] * 3
    elif height:
        axes = [height, width or height]
    elif width:
        axes = [width]
    else:
        raise BadValue("no spatial sizes; give at least iw and kw")
    input, output, window, stride, pad, pad_end, dilation = zip(*axes, strict=True)
    return Problem(own, input, output, window, stride, pad, pad_end, dilation, name)


def _deduce_axis(driver: BenchdnnDriver, numbers: Mapping[str, int], axis: str) -> _Axis | None:
    size, output, window, gap = (numbers.get(kind + axis, 0) for kind in "iokd")
    stride, pad = numbers.get("s" + axis, 1), numbers.get("p" + axis)
    if not (size or output or window or pad or stride != 1 or (gap and driver.dilation_marks_axis)):
        return None
    for kind, number in (("i", size), ("k", window), ("s", stride)):
        if not number:
            raise BadValue(f"{kind}{axis} is {numbers.get(kind + axis, 'missing')}; give 1 or more")
    extent = (window - 1) * (gap + 1) + 1
    if not output:
        pad = pad or 0
        output = _truncating_division(size - extent + 2 * pad, stride) + 1
        if output < 1:
            raise BadValue(f"o{axis} comes out as {output}; use a smaller window or more padding")
    padding = (output - 1) * stride + extent - size
    if pad is None:
        pad = _truncating_division(padding, 2)
    return _Axis(size, output, window, stride, pad, padding - pad, gap + 1)


def _truncating_division(dividend: int, divisor: int) -> int:
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


def format_descriptor(driver: BenchdnnDriver, problem: Problem) -> str:
    """The descriptor as benchdnn prints it, which is what `--match` sees."""
    if problem.shapes:
        shapes = ":".join("x".join(map(str, shape)) for shape in problem.shapes)
        return shapes + (f"_n{problem.name}" if problem.name else "")
    columns = {"i": problem.input, "o": problem.output, "k": problem.window, "s": problem.stride}
    columns |= {"p": problem.pad, "d": tuple(step - 1 for step in problem.dilation)}
    axes = "dhw"[-len(problem.input) :]
    if all(len(set(sizes)) == 1 for sizes in columns.values()):
        axes = axes[0]
    text = ""
    for kind, sizes in columns.items():
        for key, default in driver.keys.items():
            # A key that starts with o counts output channels, and goes before the output's sizes.
            if kind == ("o" if key.startswith("o") else "i") and problem.numbers[key] != default:
                text += f"{key}{problem.numbers[key]}"
        if set(sizes) != {{"s": 1, "d": 0}.get(kind)}:
            text += "".join(f"{kind}{axis}{size}" for axis, size in zip(axes, sizes, strict=False))
    return text + (f"n{problem.name}" if problem.name else "")
