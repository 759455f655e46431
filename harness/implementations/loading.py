"""Loads an implementation in a worker, and decides where each of its kernels runs."""

import importlib
import platform
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import kernsweep
from kernsweep.harness.base.errors import Unavailable, UsageError
from kernsweep.harness.implementations.autograd import with_backward
from kernsweep.harness.implementations.autotuning import Autotuners
from kernsweep.harness.implementations.checking import Kernel, check_kernels, params_of
from kernsweep.harness.implementations.finding import (
    Target,
    declared_kernels,
    find_target,
    import_target,
    missing_requirement,
)
from kernsweep.harness.memory.driver import gpu_problem
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.params import TRITON_CONFIG, Params, narrowed
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.model.takes import Takes

_LIBRARIES = ("numpy", "numba", "cupy", "torch", "triton", "jax", "onnx", "onnxruntime")


@dataclass(frozen=True)
class Loaded:
    name: str
    kernels: Mapping[str, Kernel]
    """By step, each with its device decided."""
    prepare: Callable[[Any], object] | None
    versions: Mapping[str, str]
    params: Params
    """Where pinned, with those values alone."""
    takes: Takes
    """What decides the type and the layouts in which a case runs."""
    autotuners: Autotuners | None


def load_implementation(op: Op, settings: Settings) -> Loaded:
    target = find_target(op, _automatic(op, settings) if settings.impl == "auto" else settings.impl)
    if target.device and settings.device not in (None, target.device):
        raise UsageError(
            f"--impl {target.name} runs on {target.device}; leave out --device {settings.device}"
        )
    try:
        if target.device == "cuda" and "cupy" in target.requires and (problem := gpu_problem()):
            raise Unavailable(problem)
        module = op._module_for(target.name, lambda: import_target(op, target))
        declared = [made for one in declared_kernels(op, target, module) for made in with_backward(op, *one)]
        kernels = check_kernels(op, declared, settings.conventions == "default")
        autotuners = Autotuners(target.name) if settings.each_config else None
        params = narrowed(op, _with_configs(op, params_of(op, declared), autotuners), settings.params)
        wanted = settings.device or target.device
        kernels = {step: replace(kernel, device=_device(kernel, wanted)) for step, kernel in kernels.items()}
        if any(kernel.arrays == "cuda" and kernel.device == "cpu" for kernel in kernels.values()):
            _require_host_compiler()
        versions = {"kernsweep": kernsweep.__version__, "python": platform.python_version()}
        versions |= {name: str(sys.modules[name].__version__) for name in _LIBRARIES if sys.modules.get(name)}
        versions |= _hook(module, "versions", 0, dict)()
    except Unavailable as error:
        raise Unavailable(f"{target.name} cannot run here: {error}") from None
    name, prepare = _resolved_name(op, target, kernels), _hook(module, "prepare", 1, None)
    takes = deciding_takes(op, kernels, settings.direction)
    # Its threads would launch under another case's configuration.
    return Loaded(name, kernels, None if autotuners else prepare, versions, params, takes, autotuners)


def _with_configs(op: Op, params: Params, autotuners: Autotuners | None) -> Params:
    if autotuners and (TRITON_CONFIG in params or op.find_axis(TRITON_CONFIG)):
        raise UsageError(f"--each-config adds a parameter {TRITON_CONFIG}; give yours another name")
    return {**params, TRITON_CONFIG: autotuners.names} if autotuners else params


def deciding_takes(op: Op, kernels: Mapping[str, Kernel], direction: str) -> Takes:
    """A step that takes less than the first one judged does not narrow that one's cases: it is declined."""
    present = [kernels[step.name] for step in op.steps if step.name in kernels]
    judged = [kernel for kernel in present if direction in ("both", kernel.step.direction)] or present
    takes = {**present[0].terms.takes, **judged[0].terms.takes}
    for kernel in judged[1:]:
        # The first step has no such tensor, and so loses nothing.
        own = {*kernel.step.inputs, *kernel.step.outputs}.difference(op.steps[0].inputs, op.steps[0].outputs)
        unseen = {f"{name}_layout" for name in own}
        takes |= {
            name: values for name, values in kernel.terms.takes.items() if name in unseen - takes.keys()
        }
    return takes


def _hook(module: Any, name: str, arguments: int, otherwise: Any) -> Any:
    """A module's optional function, unless it has something else of that name."""
    function = vars(module).get(name)
    code = getattr(function, "__code__", None)
    return function if code and code.co_varnames[: code.co_argcount] == ("config",)[:arguments] else otherwise


def _automatic(op: Op, settings: Settings) -> str:
    on_gpu = settings.device == "cuda" or (settings.device is None and gpu_problem() is None)
    if on_gpu and "cuda" in op.implementations:
        return "cuda"
    if "numpy" not in op.implementations and op._file:
        return op._file
    if "numpy" not in op.implementations and "torch" in op.implementations:
        return "torch"
    if "numpy" not in op.implementations:
        raise UsageError(f"{op.name} has no implementation to choose by itself; name one with --impl")
    return "numpy"


def _resolved_name(op: Op, target: Target, kernels: Mapping[str, Kernel]) -> str:
    specific = f"{target.name}-{next(iter(kernels.values())).device}"
    return specific if target.name in op.implementations and specific in op.implementations else target.name


def _device(kernel: Kernel, wanted: str | None) -> str:
    if kernel.arrays in ("numpy", "cupy"):
        device = "cpu" if kernel.arrays == "numpy" else "cuda"
        if (wanted or kernel.device or device) != device:
            raise UsageError(
                f"{kernel.label} takes {kernel.arrays} arrays, which cannot be on {wanted or kernel.device}"
            )
    else:
        device = wanted or kernel.device or ("cuda" if kernel.arrays == "cuda" else "")
    if kernel.arrays in ("torch", "jax"):
        if problem := missing_requirement([kernel.arrays]):
            raise Unavailable(problem)
        device = device or ("cuda" if _sees_gpu(kernel.arrays) else "cpu")
        if device == "cuda" and not _sees_gpu(kernel.arrays):
            raise Unavailable(f"it needs a GPU, and {kernel.arrays} sees none")
    elif device == "cuda" and (problem := gpu_problem()):
        remedy = "; --device cpu runs its CUDA source on the CPU" * (kernel.arrays == "cuda")
        raise Unavailable(f"it needs a GPU, and {problem}{remedy}")
    return device


def _sees_gpu(library: str) -> bool:
    module = importlib.import_module(library)
    return bool(module.cuda.is_available() if library == "torch" else module.default_backend() == "gpu")


def _require_host_compiler() -> None:
    from kernsweep.harness.cuda.host_compiler import find_compiler

    find_compiler()
