"""Leaves out a NumPy or JAX reference's casts to float32, which would put its own error in the answer."""

from collections.abc import Callable
from typing import Any

import numpy as np

# These only call the program that they hold.
_CALLS = ("jit", "pjit", "closed_call", "custom_jvp_call", "custom_vjp_call")


class StaysWide(np.ndarray):
    def astype(self, dtype: Any, *arguments: Any, **keywords: Any) -> Any:
        return super().astype(_wide(np.dtype(dtype)), *arguments, **keywords)

    def __array_function__(self, *call: Any) -> Any:
        result = super().__array_function__(*call)
        return result.view(StaysWide) if type(result) is np.ndarray else result


def _wide(dtype: Any) -> Any:
    return np.dtype(np.float64) if isinstance(dtype, np.dtype) and dtype == np.float32 else dtype


def call_wide_in_jax(function: Callable[[Any], Any], arrays: Any) -> Any:
    import jax

    program, shapes = jax.make_jaxpr(function, return_shape=True)(arrays)
    return jax.tree.unflatten(jax.tree.structure(shapes), _evaluated(program, jax.tree.leaves(arrays)))


def _is_typed_inside(parameters: Any) -> bool:
    """A loop, a branch or a scatter holds a program, which is run in its own types."""
    return any(one is not None for name, one in parameters.items() if "jaxpr" in name or name == "branches")


def _evaluated(program: Any, arguments: list[Any]) -> list[Any]:
    import jax

    steps = program.jaxpr
    values = dict(zip([*steps.constvars, *steps.invars], [*program.consts, *arguments], strict=True))

    def read(one: Any, typed: Callable[[Any], Any] = _wide) -> Any:
        return jax.numpy.asarray(one.val if hasattr(one, "val") else values[one], typed(one.aval.dtype))

    for step in steps.eqns:
        primitive, inner = step.primitive, step.params.get("jaxpr", step.params.get("call_jaxpr"))
        if primitive.name in _CALLS:
            results = _evaluated(inner, [read(one) for one in step.invars])
        elif primitive.name == "bitcast_convert_type" or _is_typed_inside(step.params):
            results = primitive.bind(*(read(one, np.dtype) for one in step.invars), **step.params)
        else:
            widened = {name: _wide(one) for name, one in step.params.items()}
            results = primitive.bind(*map(read, step.invars), **widened)
        values.update(zip(step.outvars, results if primitive.multiple_results else [results], strict=True))
    return [read(one) for one in steps.outvars]
