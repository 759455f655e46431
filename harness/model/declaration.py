"""`@kernsweep.kernel`: the one door for built-in kernels and users' alike."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from kernsweep.harness.base.errors import UsageError, suggestion

Function = TypeVar("Function", bound=Callable[..., Any])

ARRAY_KINDS = ("numpy", "cupy", "torch", "jax", "cuda")
DEVICES = ("cpu", "cuda")
MARK = "_kernsweep_declarations"


@dataclass(frozen=True)
class Declaration:
    op: str
    step: str
    arrays: str
    device: str | None
    conventions: Mapping[str, Any]
    is_plain: bool = False
    """It is called as the op's own function is, and the op makes kernels of it. `arrays` may be empty."""
    written: Mapping[str, Any] | None = None
    """The decorator's keywords. None for a kernel that was made from another's."""
    home: str = ""
    """Of a plain kernel: the module that declares its function, since two may have one name."""


Declared = tuple[Callable[..., Any], Declaration]


@dataclass(frozen=True)
class KernelsFor:
    """Named in `--impl MODULE:NAME`, it makes kernels for whichever op is run."""

    make: Callable[[Any], Iterable[Callable[..., Any]]]


declared: list[tuple[str, str, Declaration]] = []
"""The module, name and declaration of every kernel so far, so that one which cannot be found is missed."""


def kernel(
    target: str, *, arrays: str = "numpy", device: str | None = None, **conventions: Any
) -> Callable[[Function], Function]:
    """Marks a function as the kernel for `target`, such as "pooling.forward". It stays callable as it was.

    `arrays` is what it takes: numpy, cupy, torch, jax, or cuda for a kernel that only launches a
    `CudaSource` (CuPy on the GPU, NumPy under `--device cpu`). `device` is cpu or cuda; left out, torch and
    jax use the GPU if they can. The other keywords are:

    - `takes={"dtype": ["float16"]}`: the values of an axis that it accepts;
    - `where=lambda config: ...`: a test of the config, where false is a skip;
    - `overwrites=["dy"]`: inputs that it may destroy;
    - `aliases={"y": "x"}`: outputs that it is also given in an input's buffer;
    - `params={"BLOCK": [256, 1024]}`: axes of its own, which it gets by name;
    - `backward="autograd"`: the gradients of this PyTorch or JAX kernel are the backward step;
    - conventions, such as `nan="ignore"`.
    """
    if not isinstance(target, str) or target.count(".") != 1:
        name = getattr(target, "__name__", repr(target))
        raise UsageError(f'@kernsweep.kernel needs "OP.STEP", such as "OP.forward"; it got {name}')
    op, step = target.split(".")
    written = _written("" if arrays == "numpy" else arrays, device, conventions)
    return _marking(Declaration(op, step, arrays, device, conventions, written=written))


def plain_kernel(
    op: str, home: str, /, *, arrays: str = "", device: str | None = None, **conventions: Any
) -> Callable[[Function], Function]:
    """What `@NAME.kernel` does, for an op that is made from a function."""
    written = _written(arrays, device, conventions)
    return _marking(Declaration(op, "forward", arrays, device, conventions, True, written, home))


def label_of(function: Callable[..., Any]) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    name = getattr(function, "__name__", type(function).__name__)
    if not code or code.co_filename.startswith(os.path.dirname(os.path.dirname(__file__)) + os.sep):
        return name  # A line of the harness would tell the user nothing.
    return f"{name} ({os.path.basename(code.co_filename)}:{code.co_firstlineno})"


def _written(arrays: str, device: str | None, others: Mapping[str, Any]) -> dict[str, Any]:
    return {**{name: one for name, one in (("arrays", arrays), ("device", device)) if one}, **others}


def _marking(declaration: Declaration) -> Callable[[Function], Function]:
    op, step, arrays, device = declaration.op, declaration.step, declaration.arrays, declaration.device
    target = f"{op}.{step}"
    if arrays not in ARRAY_KINDS and (arrays or not declaration.is_plain):
        raise UsageError(f"{target}: arrays is {arrays!r}; {suggestion(str(arrays), ARRAY_KINDS)}")
    if device is not None and device not in DEVICES:
        raise UsageError(f"{target}: device is {device!r}; {suggestion(str(device), DEVICES)}")

    def mark(function: Function) -> Function:
        declared.append(
            (getattr(function, "__module__", ""), getattr(function, "__qualname__", target), declaration)
        )
        # A wrapper copies its kernel's attributes; its own declaration for the same step replaces that one.
        others = [old for old in getattr(function, MARK, ()) if (old.op, old.step) != (op, step)]
        setattr(function, MARK, (*others, declaration))
        return function

    return mark
