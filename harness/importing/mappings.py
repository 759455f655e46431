"""What an op's `importing` module declares in `MAPPINGS`: how other tools' problems become its cases."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kernsweep.harness.model.axes import Value
from kernsweep.harness.model.tensors import Layout

if TYPE_CHECKING:
    from kernsweep.harness.importing.descriptors import Problem
    from kernsweep.harness.importing.driver_lines import DriverLine

Values = Mapping[str, Value]
"""Axis values by name, as in a config. An axis that is missing or None keeps its default. Under the key
`passed over`, each line of text names something that the source has and the case does not."""


class LeftOut(Exception):
    """A sound problem that the op cannot express. Keep sizes out of the reason: equal ones are counted."""


@dataclass(frozen=True)
class Flag:
    """One flag of a MIOpenDriver command. Every flag takes one value."""

    name: str
    letter: str = ""
    default: str = ""
    help: str = ""
    when: str = ""
    """Where two flags share a letter: a regular expression for the values that mean this one."""
    passed_over: bool = False
    """It cannot change the problem. Its value is not read, and a note says so."""
    adds: str = ""
    """What another value than the default adds to the problem, and no case has: `a bias`. An import takes
    the rest, with a note; `kernsweep miopen` runs the rest, and calls nothing verified."""


def _direction_by_forw(line: DriverLine) -> str:
    # 2 is backward alone, which needs what forward leaves behind.
    return line.choice("forw", {"0": "both", "1": "forward", "2": "both"})


@dataclass(frozen=True, eq=False)
class DriverCommand:
    """A MIOpenDriver command, in logs and under `kernsweep miopen`."""

    names: Mapping[str, str]
    """Each name of the command, and the dtype that it stands for."""
    title: str
    """The op in the driver's output: `Forward TITLE Verifies OK`."""
    flags: Sequence[Flag]
    """`--forw`, `--iter`, `--verify`, `--time` and `--wall` are added unless they are here."""
    convert: Callable[[DriverLine], Values]
    """`dtype` is filled in from the command's name unless this gives it."""
    direction: Callable[[DriverLine], str] = _direction_by_forw
    forward_only: Callable[[DriverLine], Values] | None = None
    """Further values for a line that runs forward alone. A log keeps them if it never runs backward."""
    logged: Sequence[str] = ()
    """The flags as the library's logger orders them, a string for each form, up to the last that matters.
    A logged line that stops short of one was cut off."""
    data_flags: Mapping[str, str] = field(default_factory=dict)
    """Flags that name a raw file, and the tensor that each one fills."""
    dump_files: Mapping[str, str] = field(default_factory=dict)
    """Each tensor's file under `--dump_root`."""
    steps: Callable[[DriverLine], Mapping[str, str]] | None = None
    """The steps that a line asks for, each with its name in the driver's output. Unless given, they are
    those of its direction, named like `Forward TITLE`."""


@dataclass(frozen=True, eq=False)
class DriverTest:
    """test_driver programs, which print their command on a failure."""

    names: Sequence[str]
    convert: Callable[[str, Mapping[str, str]], Values]
    """Gets the program's name and the text after each of its own flags, `dtype` among them. A value in the
    result may be such text, and a key may be an axis's alias."""


@dataclass(frozen=True, eq=False)
class BenchProgram:
    """A library's benchmark program, such as hipblaslt-bench, in scripts and in the library's logs."""

    names: Sequence[str]
    flags: Sequence[Flag]
    """One that stands without a value is given, and its text is empty."""
    convert: Callable[[DriverLine], Values]
    logged: Sequence[str] = ()
    """How the logger's lines start, for `DriverLine.in_loggers_order`."""


@dataclass(frozen=True, eq=False)
class BenchdnnDriver:
    """A benchdnn driver whose descriptors are sliding windows, or shapes such as `2x3:3x4`."""

    name: str
    keys: Mapping[str, int | None]
    """The descriptor's keys beside the spatial ones, in printed order, with defaults; None if required.
    There are none where descriptors are shapes."""
    options: Mapping[str, str]
    """Options and their defaults, outermost loop first. `--mb` is the reader's, which also leaves out
    a problem that has an attribute that is not here."""
    convert: Callable[[Problem], Values]
    dilation_marks_axis: bool = False
    """Whether a dilation alone puts a spatial axis in use."""
    first_miss_ends_problem: bool = False
    """Whether a combination that `--match` rejects takes the descriptor's later ones with it."""


@dataclass(frozen=True)
class Operand:
    """A tensor that a model's layer reads or writes."""

    shape: tuple[int, ...] | None
    """None where it could not be inferred."""
    dtype: str
    layout: Layout = "channels_first"
    values: tuple[Any, ...] | None = None
    """The elements of a small ONNX constant, such as a list of axes."""


@dataclass(frozen=True)
class Layer:
    """An ONNX node, or a call of a PyTorch operator. The shape of its first input is known."""

    type: str
    attributes: Mapping[str, Any]
    """Lists are tuples. For PyTorch: every argument by its name in the schema, tensors as `Operand`."""
    inputs: Sequence[Operand | None]
    outputs: Sequence[Operand | None]
    """None stands for an optional one that is left out."""
    opset: int = 0

    def operand(self, position: int) -> Operand | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def shape(self, position: int = 0) -> tuple[int, ...]:
        operand = self.operand(position)
        if operand is None or operand.shape is None:
            raise LeftOut(f"a shape that could not be inferred ({self.type})")
        return operand.shape

    @property
    def dtype(self) -> str:
        return self.inputs[0].dtype if self.inputs[0] else ""

    @property
    def layout(self) -> Layout:
        return self.inputs[0].layout if self.inputs[0] else "channels_first"


@dataclass(frozen=True, eq=False)
class OnnxNodes:
    """Node types of ONNX's own domain. `dtype` is the first input's unless `convert` gives it."""

    names: Sequence[str]
    convert: Callable[[Layer], Values]
    decides_shape: bool = False
    """Later nodes get the config's `output` as this one's shape, where ONNX infers another."""


@dataclass(frozen=True, eq=False)
class TorchCalls:
    """Operators of `torch.ops.aten`, which modules and functions come down to. `dtype` is as for ONNX."""

    names: Sequence[str]
    convert: Callable[[Layer], Values]
