"""Tests a tensor as a whole for a scale error or a bias, too small for any one element to show."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import torch

from kernsweep.harness.deriving.arithmetic import Arithmetic, narrowed
from kernsweep.harness.deriving.estimate import SIGMAS
from kernsweep.harness.deriving.problem import Derived, Key, Problem, Tensor
from kernsweep.harness.deriving.propagating import run
from kernsweep.harness.deriving.sampling import Sample, ulp
from kernsweep.harness.model.dtypes import DTYPES

# Errors of independent signs lean this far, in their own deviations, once in 2 million tensors. Below it
# a tensor passes without a sample, and so does any of 25 elements or fewer.
_SUSPICIOUS = 5.0
# A lean of under this share of the allowances is no fault. Truncation takes ten times as much of the widest.
_NEGLIGIBLE = 1e-3
# Nor is one that a few constants, each rounded to float32, would give.
_OF_CONSTANTS = 2.0**-22
# The errors of a right kernel are not independent, so its lean is set against those of simulated ones.
# Student's t with 24 degrees of freedom passes 8 with a chance of 3e-8.
_SAMPLES, _LIMIT = 24, 8.0
# Within this many of the deviations seen so far, further samples would hardly convict.
_ACQUITTED = 3.0


def allowance(expected: Derived) -> Tensor:
    """The bound, and the last rounding."""
    dtype = DTYPES.get(expected.dtype)
    if not (dtype and dtype.is_float):
        return expected.bound
    half_an_ulp = ulp((expected.value.abs() + expected.bound).nan_to_num(0, 0), dtype) / 2
    return torch.where(expected.bound > 0, expected.bound + half_an_ulp, 0)


@dataclass
class _Lean:
    """A weighted sum of a tensor's errors, each in units of its allowance."""

    key: Key
    name: str
    weights: Tensor
    allowed: Tensor
    of_kernel: float = 0.0
    squares_of_samples: float = 0.0

    def terms(self, errors: Tensor) -> Tensor:
        return (errors / self.allowed).nan_to_num_(0).clamp_(-1, 1).mul_(self.weights)

    def limit(self, deviations: float, samples: int) -> float:
        return deviations * math.sqrt(self.squares_of_samples / samples)


def objections(problem: Problem, derived: Mapping[Key, Derived], got: Mapping[Key, Tensor]) -> dict[Key, str]:
    leans = [lean for key in got for lean in _suspicious(problem, key, derived[key], got[key])]
    for number in range(_SAMPLES):
        if not leans:
            return {}
        results = run(problem, Sample(problem.precision, leans[0].weights.device, number))
        for lean in leans:
            expected = derived[lean.key]
            errors = narrowed(results[lean.key].estimate.value, DTYPES[expected.dtype]) - expected.value
            lean.squares_of_samples += lean.terms(errors).sum().item() ** 2
        leans = [lean for lean in leans if abs(lean.of_kernel) > lean.limit(_ACQUITTED, number + 1)]
    leans = [lean for lean in leans if abs(lean.of_kernel) > lean.limit(_LIMIT, _SAMPLES)]
    if not leans:
        return {}
    # A kernel may decide every near-tie the same way, so the elements that one reaches are no evidence.
    results, found = run(problem, Arithmetic(problem.precision, leans[0].weights.device)), {}
    for lean in reversed(leans):
        errors, doubt = got[lean.key] - derived[lean.key].value, results[lean.key].estimate.doubt
        excused = 0.0 if doubt is None else lean.terms(doubt.minimum(errors.abs())).abs().sum().item()
        if abs(lean.of_kernel) > (limit := lean.limit(_LIMIT, _SAMPLES) + excused):
            found[lean.key] = _describe(lean, limit)
    return found


def _suspicious(problem: Problem, key: Key, expected: Derived, got: Tensor) -> list[_Lean]:
    dtype = DTYPES.get(expected.dtype)
    # A sample in float64 cannot play the rounding of float64.
    if not (dtype and dtype.is_float) or dtype.itemsize == 8 or got.numel() <= _SUSPICIOUS**2:
        return []
    allowed, errors = allowance(expected), got - expected.value
    counts = errors.isfinite() & (allowed > 0) & allowed.isfinite()
    # A kernel that fails on an element needs no second reason.
    if (counts & (errors.abs() > allowed)).any():
        return []
    leans = [
        _Lean(key, "scale", torch.where(counts, expected.value / allowed, 0), allowed),
        _Lean(key, "bias", counts.double(), allowed),
    ]
    # Any error in the registers may be a bias, as when a small term is lost beside a large one.
    is_as_registers = dtype.itemsize == 4 and (
        problem.precision.strict or problem.precision.dtype == "float32"
    )
    share = 1 / SIGMAS if is_as_registers else _NEGLIGIBLE
    suspicious, harmless = [], (expected.value.abs() * _OF_CONSTANTS).maximum(allowed * share)
    for lean in leans:
        terms = lean.terms(errors)
        lean.of_kernel = terms.sum().item()
        if abs(lean.of_kernel) > max(_SUSPICIOUS * terms.norm().item(), _NEGLIGIBLE):
            suspicious += [lean] * (abs(lean.of_kernel) > lean.terms(harmless).abs().sum().item())
    return suspicious


def figure(number: Tensor | float, digits: int = 2) -> str:
    """1700, not 1.7e+03."""
    return f"{float(f'{float(number):.{digits}g}'):g}"


def _describe(lean: _Lean, limit: float) -> str:
    if lean.name == "scale":
        unit = 1 / lean.weights.square().sum().item()
        way = "large" if lean.of_kernel > 0 else "small"
        return (
            f"as a whole it is too {way} by {figure(100 * abs(lean.of_kernel) * unit)}%, "
            f"where rounding explains {figure(100 * limit * unit)}%"
        )
    unit = 1 / (lean.weights / lean.allowed).nan_to_num(0).sum().item()
    return (
        f"as a whole it is biased by {lean.of_kernel * unit:+.2g}, where rounding explains {limit * unit:.2g}"
    )
