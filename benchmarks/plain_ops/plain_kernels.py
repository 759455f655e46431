"""The shipped ops' `numpy` kernels, or a planted fault, called as the functions beside this file are.

    kernsweep run benchmarks/plain_ops/plain_functions.py:softmax --all \
        --impl benchmarks/plain_ops/plain_kernels.py:softmax
"""

import functools
import importlib
import inspect
import os
from pathlib import Path

import numpy as np
import plain_functions
import torch

import kernsweep as ks
from kernsweep.harness.functions.libraries import dtype_name, to_numpy
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.declaration import MARK
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.tensors import tensor

# Names a file that holds the name of the fault to plant, so that one worker can try them all.
FAULT_FILE = "PLAIN_OPS_FAULT_FILE"

_AXES = {
    "softmax": lambda _: {"axis": 1},
    "layernorm": lambda _: {"zero_bias": False},
    "reduce": lambda _: {"axes": (1,)},
    "convolution": lambda given: {"filters": len(given["weight"]), "window": given["weight"].shape[2:]},
    "pooling": lambda _: {"index_mode": "image", "index_type": "uint64"},
}
# A stray write of a planted fault lands here and not in the heap. Nothing looks at it.
_ROOM = 2**12


@functools.cache
def _kernels(name, fault):
    op = find_op(name)
    right = vars(importlib.import_module(op.implementations["numpy"].module)).values()
    planted = getattr(op.part("faults"), fault) if fault else ()
    marked = [one for one in (*right, *planted) if inspect.isfunction(one) and hasattr(one, MARK)]
    return {mark.step: (one, mark) for one in marked for mark in getattr(one, MARK)}


def _run(op, step, config, tensors):
    """Adds the step's outputs to `tensors`."""
    fault = Path(os.environ[FAULT_FILE]).read_text() if FAULT_FILE in os.environ else ""
    function, mark = _kernels(op.name, fault)[step.name]
    specs, names = op.tensors(config), inspect.signature(function).parameters
    if missing := [name for name in step.outputs if name in specs and name not in names]:
        # A fault may leave an optional output alone.
        right = _kernels(op.name, "")[step.name][0]
        made = _call(right, config, tensors, step, specs, ())
        tensors |= {name: made[name] for name in missing}
    tensors |= _call(function, config, tensors, step, specs, mark.conventions.get("zeroed", ()))


def _call(function, config, tensors, step, specs, zeroed):
    names, made = inspect.signature(function).parameters, {}
    for name in (name for name in step.outputs if name in specs and name in names):
        spec = specs[name]
        memory = (np.zeros if name in zeroed else np.empty)(spec.span + 2 * _ROOM, spec.dtype.numpy)
        strides = [stride * memory.itemsize for stride in spec.strides]
        made[name] = np.lib.stride_tricks.as_strided(memory[_ROOM:], spec.shape, strides)
    given = {"config": config, **tensors, **made}
    function(**{name: given.get(name) for name in names})
    return made


def _as_tensor(array):
    if array.dtype.kind in "iu":
        return torch.from_numpy(array.astype(np.int64))
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, array.dtype.name))


class _Shipped(torch.autograd.Function):
    @staticmethod
    def forward(ctx, op, config, names, *inputs):
        ctx.call = op, config, names, dict(zip(names, map(to_numpy, inputs), strict=True))
        tensors = ctx.call[-1]
        _run(op, op.steps[0], config, tensors)
        y, *others = (_as_tensor(tensors[name]) for name in op.steps[0].outputs if name in tensors)
        ctx.mark_non_differentiable(*others)
        return y, *others

    @staticmethod
    def backward(ctx, dy, *_):
        op, config, names, tensors = ctx.call
        tensors["dy"] = to_numpy(dy)
        for step in op.steps_for(config)[1:]:
            _run(op, step, config, tensors)
        gradients = (_as_tensor(tensors[f"d{name}"]) if f"d{name}" in tensors else None for name in names)
        return None, None, None, *gradients


def _layout_of(x):
    """By name where it has one, since some faults are planted for a layout's name."""
    if x.is_contiguous():
        return "offset"
    strides = {
        tensor(x.shape, dtype_name(x.dtype), name).strides: name for name in ("padded", "channels_last")
    }
    return strides.get(x.stride(), x.stride())


def _kernel_for(name):
    op, signature = find_op(name), inspect.signature(getattr(plain_functions, name))

    def kernel(*arguments):
        given = signature.bind(*arguments).arguments
        tensors = {name: one for name, one in given.items() if isinstance(one, torch.Tensor)}
        x = tensors["x"]
        values = {name: one for name, one in given.items() if name not in tensors}
        values |= {
            "input": tuple(x.shape),
            "dtype": dtype_name(x.dtype),
            **_AXES.get(name, lambda _: {})(given),
        }
        if not x.is_contiguous() or x.data_ptr() % 16:
            values["layout"] = _layout_of(x)
        case = make_case(
            op, {axis: tuple(one) if isinstance(one, tuple) else one for axis, one in values.items()}
        )
        if case.skip_reason:
            raise ks.Unsupported(case.skip_reason)
        return _Shipped.apply(op, case.config, list(tensors), *tensors.values())

    return kernel


NAMES = ("activation", "softmax", "layernorm", "batchnorm", "reduce", "convolution", "pooling")
globals().update({name: _kernel_for(name) for name in NAMES})
