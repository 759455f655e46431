"""A simpler bound, for a NumPy or JAX reference, whose operations cannot be followed.

The reference is run on slightly changed inputs, which shows how sensitive each result is, and in float32
beside float64, which shows what cancels inside it.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from kernsweep.harness.deriving.problem import Derived, Key, Operand, Problem, Refused
from kernsweep.harness.deriving.propagating import as_tensor, device_of
from kernsweep.harness.deriving.widening import StaysWide, call_wide_in_jax
from kernsweep.harness.model.dtypes import DTYPES

# Each input moves by up to 4 roundoffs, both ways, so that a near-tie is seen to fall both ways.
_PAIRS, _ROUNDOFFS = 12, 4.0
# The largest of 12 normal errors is under a third of their deviation once in 10 million. Three times it
# is then still the deviation of a move of 4 roundoffs, which is 4 times that of one rounding.
_MARGIN = 3.0
# A kernel's inner errors are like the reference's, and no smaller. One that errs twice as much passes 16
# times the largest of 12 once in 100 million.
_MARGIN_INSIDE = 16.0
# Inputs must differ by this much for float32 to round differently in each run.
_FAR_ENOUGH = 2.0**-15
# What a few roundings in a row do to a result that is not sensitive to its inputs at all.
_LAST_ROUNDINGS = 4

Arrays = Mapping[str, np.ndarray]


def sampled(problem: Problem) -> dict[Key, Derived]:
    if problem.precision.strict:
        raise Refused(
            f"strict needs the types of the intermediates, which {problem.library} hides; use PyTorch"
        )
    if problem.output_gradients is not None and problem.library == "numpy":
        raise Refused("NumPy gives no gradients; write the reference in PyTorch or JAX")
    operands = {name: one for name, one in problem.arguments.items() if isinstance(one, Operand)}
    inputs = {name: as_tensor(one.value, "cpu").numpy() for name, one in operands.items()}
    for place, values in (problem.output_gradients or {}).items():
        if values is not None:
            inputs[f"gradient {place}"] = as_tensor(values, "cpu").numpy()
    with np.errstate(all="ignore"):
        native, exact = _run(problem, inputs, None), _run(problem, inputs, np.float64)
        if any(
            one.tobytes() != exact[key].tobytes() for key, one in _run(problem, inputs, np.float64).items()
        ):
            raise Refused("the reference is random: two runs differ; pass the random values in as an input")
        bounds = _bounds(problem, inputs, native, exact)
    device = device_of(problem)
    return {
        key: Derived(
            as_tensor(exact[key], device).to(torch.float64 if _is_float(native[key]) else torch.int64),
            as_tensor(bound, device),
            native[key].dtype.name,
        )
        for key, bound in bounds.items()
    }


def _is_float(array: np.ndarray) -> bool:
    return array.dtype.kind not in "biu"


def _bounds(
    problem: Problem, inputs: Arrays, native: Mapping[Key, np.ndarray], exact: Mapping[Key, np.ndarray]
) -> dict[Key, np.ndarray]:
    precision, single = problem.precision, DTYPES["float32"]
    case = (
        DTYPES[precision.dtype]
        if DTYPES[precision.dtype].itemsize > 1 and DTYPES[precision.dtype].is_float
        else single
    )
    unit = max(case.roundoff, 2.0**-10 * precision.tf32)
    least = case.min_normal if precision.flush_subnormals else case.min_subnormal
    random = np.random.default_rng(0)
    moved_by, cancelled = ({key: np.zeros(one.shape) for key, one in native.items()} for _ in range(2))
    for _ in range(_PAIRS):
        moves = {
            name: random.uniform(-1, 1, x.shape)
            * np.nan_to_num(_ROUNDOFFS * unit * abs(x) + np.minimum(abs(x), least), posinf=0)
            for name, x in inputs.items()
            if _is_float(x)
        }
        for way in (1, -1):
            moved = {
                name: np.asarray(x + way * moves[name]) if name in moves else x for name, x in inputs.items()
            }
            wide = _run(problem, moved, np.float64)
            for key in native:
                moved_by[key] = np.maximum(moved_by[key], _gap(wide[key], exact[key]))
        if (further := _FAR_ENOUGH / (_ROUNDOFFS * unit)) > 1:
            moved = {
                name: np.asarray(x + further * moves[name]) if name in moves else x
                for name, x in inputs.items()
            }
            wide = _run(problem, moved, np.float64)
        narrow = _run(problem, moved, np.float32)
        for key in native:
            cancelled[key] = np.maximum(cancelled[key], _gap(narrow[key], wide[key]))
    # The reference adds in a good order. A kernel may add along the longest dimension in sequence.
    longest = max((size for x in inputs.values() for size in x.shape), default=1)
    adding = longest * precision.accumulator(case).roundoff
    largest_input = max(
        (abs(x[np.isfinite(x)]).max(initial=0) for x in inputs.values() if _is_float(x)), default=0
    )
    bounds, registers = {}, precision.working(case).roundoff
    for key, own in native.items():
        value = exact[key].astype(float)
        if not _is_float(own):
            # Rounding inside makes ties too, as between sigmoids that have all reached 1.
            bounds[key] = _MARGIN * np.maximum.reduce([moved_by[key], cancelled[key], _gap(own, value)])
            continue
        size, spread = np.nan_to_num(abs(value), posinf=0), moved_by[key] / (_ROUNDOFFS * unit)
        inside = cancelled[key] * (unit / single.roundoff)
        # An intermediate that hardly moves rounds the same way in every run, and may be lucky.
        if (cancels := inside > _MARGIN_INSIDE * unit * size).any():
            inside = np.maximum(inside, np.where(cancels, np.median(inside[cancels]), 0))
        bound = np.maximum(_MARGIN * (moved_by[key] + inside), _MARGIN_INSIDE * inside)
        bound = bound + _LAST_ROUNDINGS * (unit * size + least) + adding * (size + spread)
        # Another formula may cancel where this one does not, as a sigmoid made from tanh does.
        bound = bound + registers * (_MARGIN_INSIDE * size.max(initial=0) + _LAST_ROUNDINGS * largest_input)
        if case.name == "float16":  # Its narrow range is felt only in the type itself.
            bound = bound + _MARGIN * _gap(own, value)
        is_brought = ~np.isfinite(value) & any(not np.isfinite(x).all() for x in inputs.values())
        is_free = ~np.isfinite(own.astype(float)) | ~np.isfinite(value) | np.isnan(bound)
        bounds[key] = np.where(is_brought, 0.0, np.where(is_free, math.inf, bound))
    return bounds


def _gap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    if one.shape != other.shape:
        raise Refused("the shape of the reference's result depends on its inputs' last digits; use PyTorch")
    return np.where(one == other, 0.0, abs(one.astype(float) - other.astype(float)))


def _run(problem: Problem, inputs: Arrays, floats: Any) -> dict[Key, np.ndarray]:
    """With every floating input in this type, or each in its own."""
    given = {}
    for name, one in problem.arguments.items():
        if isinstance(one, Operand):
            own = np.dtype(bool) if one.dtype == "bool" else DTYPES[one.dtype].numpy
            given[name] = inputs[name].astype(floats if floats and own.kind not in "biu" else own)
    is_double = problem.precision.dtype == "float64"
    stays_wide = floats is np.float64 and not is_double
    if problem.library == "jax":
        return _run_jax(problem, given, inputs, stays_wide or is_double, stays_wide)
    given = {name: x.view(StaysWide) for name, x in given.items()} if stays_wide else given
    before = {name: x.tobytes() for name, x in given.items()}
    results = {Key("output", place): np.asarray(one) for place, one in enumerate(_call(problem, given))}
    return _Results(results, given, [name for name, x in given.items() if x.tobytes() != before[name]])


class _Results(dict[Key, np.ndarray]):
    """A write that changes nothing in one run may change something in another, so any operand can be read."""

    def __init__(self, outputs: Mapping[Key, np.ndarray], operands: Arrays, changed: list[str]) -> None:
        super().__init__(
            {**outputs, **{Key("changed", name): np.asarray(operands[name]) for name in changed}}
        )
        self._operands = operands

    def __missing__(self, key: Key) -> np.ndarray:
        return np.asarray(self._operands[str(key.which)])


def _call(problem: Problem, given: Mapping[str, Any]) -> list[Any]:
    returned = problem.function(*(given.get(name, one) for name, one in problem.arguments.items()))
    return list(returned) if isinstance(returned, tuple | list) else [returned]


def _run_jax(
    problem: Problem, given: Arrays, inputs: Arrays, in_double: bool, stays_wide: bool
) -> dict[Key, np.ndarray]:
    import jax

    def results(arrays: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        if problem.output_gradients is None:
            return _call(problem, arrays), {}
        sources = {
            name: x for name, x in arrays.items() if _is_float(x) and problem.arguments[name].differentiable
        }
        outputs, pull_back = jax.vjp(lambda some: _call(problem, arrays | some), sources)
        seeds = [
            inputs.get(f"gradient {place}", np.zeros(one.shape)).astype(one.dtype)
            if _is_float(one)
            else np.zeros(one.shape, jax.dtypes.float0)
            for place, one in enumerate(outputs)
        ]
        return outputs, pull_back(seeds)[0]

    enable_x64 = jax.enable_x64 if hasattr(jax, "enable_x64") else jax.experimental.enable_x64
    with enable_x64(in_double), jax.default_device(jax.devices("cpu")[0]):
        arrays = {name: jax.numpy.asarray(x) for name, x in given.items()}
        outputs, gradients = call_wide_in_jax(results, arrays) if stays_wide else results(arrays)
        found = {Key("output", place): np.asarray(one) for place, one in enumerate(outputs)}
        return found | {Key("gradient", name): np.asarray(one) for name, one in gradients.items()}
