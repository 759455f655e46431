"""Turns `--impl` into a module, and finds the kernels in it."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from kernsweep.harness.base.errors import NotHere, Unavailable, UsageError, describe, message_of, suggestion
from kernsweep.harness.base.python_files import import_file, module_exists
from kernsweep.harness.model.axes import normal_name
from kernsweep.harness.model.declaration import MARK, Declaration, KernelsFor, declared
from kernsweep.harness.model.op import MakesAnOp, Op
from kernsweep.harness.model.registry import entry_points, is_shipped, op_names

_EXTRAS = {"cupy": "cuda13", "torch": "torch", "jax": "jax", "onnx": "onnx", "onnxruntime": "onnx"}


@dataclass(frozen=True)
class Target:
    name: str
    location: str
    """A file's path or a module's name."""
    members: tuple[str, ...] = ()
    device: str | None = None
    requires: tuple[str, ...] = ()

    @property
    def is_file(self) -> bool:
        return self.location.endswith(".py") or os.sep in self.location


def find_target(op: Op, impl: str) -> Target:
    """Imports nothing of the implementation: that happens in a worker."""
    for name, built_in in op.implementations.items():
        if normal_name(name) == normal_name(impl):
            module, *its_members = built_in.module.split(":")
            return Target(name, module, tuple(its_members), built_in.device, built_in.requires)
    spelled = impl
    if not impl.endswith(".py") and impl in entry_points("implementations"):
        spelled = entry_points("implementations")[impl].value
    location, _, members = (
        (spelled, "", "") if os.path.exists(spelled) and spelled.endswith(".py") else spelled.rpartition(":")
    )
    target = Target(impl, location or spelled, tuple(members.split(",")) if location and members else ())
    if target.location.endswith(".cu"):
        raise UsageError(f"--impl {impl}: give a Python file that launches it with kernsweep.CudaSource")
    if target.is_file and not os.path.isfile(target.location):
        raise NotHere(f"--impl {impl}: there is no file {target.location}")
    return target


def missing_requirement(requires: Iterable[str]) -> str | None:
    for module in requires:
        if importlib.util.find_spec(module) is None:
            return f"{module} is not installed; install kernsweep[{_EXTRAS.get(module, module)}]"
    return None


def import_target(op: Op, target: Target) -> ModuleType:
    if problem := missing_requirement(target.requires):
        raise Unavailable(problem)
    # Bytecode of a user's modules would hide an edit of equal length made within a second.
    sys.dont_write_bytecode |= target.name not in op.implementations
    try:
        return _import_file(Path(target.location)) if target.is_file else _import_module(op, target.location)
    except (UsageError, Unavailable):
        raise
    except BaseException as error:
        kind = NotHere if _is_a_missing_package(error) else UsageError
        raise kind(f"--impl {target.name} failed to import: {describe(error)}") from error


def _is_a_missing_package(error: BaseException) -> bool:
    if isinstance(error, ModuleNotFoundError):
        return "." not in (error.name or "")
    return isinstance(error, ImportError | OSError) and "cannot open shared object file" in message_of(error)


def _import_file(path: Path) -> ModuleType:
    if path.suffix != ".py":
        raise UsageError(f"--impl {path}: use a Python file, ending in .py")
    return import_file(path, plain_name=True)


def _import_module(op: Op, name: str) -> ModuleType:
    sys.path.append(os.getcwd())
    if not module_exists(name.partition(".")[0]):
        known = ["auto", *op.implementations, *entry_points("implementations")]
        raise NotHere(
            f"--impl {name}: {op.name} has no such implementation, file or module; {suggestion(name, known)}"
        )
    return importlib.import_module(name)


def declared_kernels(
    op: Op, target: Target, module: ModuleType
) -> list[tuple[Callable[..., Any], Declaration]]:
    found = [member for name in target.members for member in _members(op, target, module, name)]
    candidates = {id(value): value for value in (found if target.members else vars(module).values())}
    marked = [(value, _declarations(value)) for value in candidates.values()]
    everything = [
        (function, declaration) for function, declarations in marked for declaration in declarations
    ]
    own = [pair for pair in everything if _is_for(op, pair[1])]
    # A file may import a kernel in order to wrap it; its own then takes that step.
    local = {pair[1].step for pair in own if getattr(pair[0], "__module__", None) == module.__name__}
    if not target.members:
        own = [
            pair
            for pair in own
            if pair[1].step not in local or getattr(pair[0], "__module__", None) == module.__name__
        ]
    if not target.members:
        _refuse_lost_kernels(op, target, module, {declaration.step for _, declaration in own})
    own = [pair for function, declaration in own for pair in _ordinary(op, function, declaration)]
    # What is named outright needs no mark, where the op says how a plain function is called.
    unmarked = [value for value, marks in marked if target.members and callable(value) and not marks]
    own += [pair for function in unmarked for pair in _ordinary(op, function, None)]
    if not own:
        others = ", ".join(sorted({_described(op, declaration) for _, declaration in everything}))
        raise UsageError(
            f"--impl {target.name} has no kernel for {op.name}{f' (it has {others})' * bool(others)}; "
            f"mark a function with {op.marking(op.steps[0].name)}"
        )
    return own


def _is_for(op: Op, declaration: Declaration) -> bool:
    """A user's function may have the name of a shipped one, and other arguments."""
    is_a_namesake = declaration.is_plain and is_shipped(declaration.home) != is_shipped(op.package)
    return normal_name(declaration.op) == normal_name(op.name) and not is_a_namesake


def _described(op: Op, declaration: Declaration) -> str:
    if normal_name(declaration.op) == normal_name(op.name):
        return f"one for another function named {declaration.op}"
    return f"{declaration.op}.{declaration.step}"


def _ordinary(
    op: Op, function: Callable[..., Any], declaration: Declaration | None
) -> list[tuple[Callable[..., Any], Declaration]]:
    if declaration and not declaration.is_plain:
        return [(function, declaration)]
    return [(made, _declarations(made)[0]) for made in op.kernels_of(function, declaration)]


def _refuse_lost_kernels(op: Op, target: Target, module: ModuleType, found: set[str]) -> None:
    """A kernel that is marked and never run would leave the sweep green."""
    functions = [value.name for value in vars(module).values() if isinstance(value, MakesAnOp)]
    for home, name, declaration in declared:
        if home != module.__name__:
            continue
        place, its_op = f"--impl {target.name}: {name}", normal_name(declaration.op)
        if not declaration.is_plain and its_op not in map(normal_name, (op.name, *op_names(), *functions)):
            raise UsageError(
                f"{place} is for the unknown op {declaration.op!r}; {suggestion(its_op, op_names())}"
            )
        if _is_for(op, declaration) and declaration.step not in found:
            raise UsageError(
                f"{place} is marked as {op.name}.{declaration.step}, but cannot be found; define it at "
                "the top level, under a name of its own, with @kernsweep.kernel outermost"
            )


def _declarations(value: Any) -> tuple[Declaration, ...]:
    # Some objects, such as lazy modules, answer to any attribute.
    marks = getattr(value, "__dict__", {}).get(MARK, ()) if callable(value) else ()
    return marks if isinstance(marks, tuple) else ()


def _members(op: Op, target: Target, module: ModuleType, name: str) -> list[Any]:
    try:
        member = getattr(module, name)
    except AttributeError:
        raise UsageError(f"--impl {target.name}: {target.location} has no {name!r}") from None
    if isinstance(member, KernelsFor):
        member = member.make(op)
    return list(member) if isinstance(member, Iterable) else [member]
