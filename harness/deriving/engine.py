"""The questions that a verdict asks. Importing this loads PyTorch."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import torch

from kernsweep.harness.deriving.arithmetic import Arithmetic, storage
from kernsweep.harness.deriving.black_box import sampled
from kernsweep.harness.deriving.problem import Derived, Key, Precision, Problem, Tensor
from kernsweep.harness.deriving.propagating import as_tensor, device_of, propagated, run
from kernsweep.harness.deriving.rules.orderings import Ranking
from kernsweep.harness.deriving.rules.windows import Routed
from kernsweep.harness.deriving.sampling import ulp
from kernsweep.harness.deriving.whole import allowance, figure, objections
from kernsweep.harness.model.dtypes import DTYPES

Results = Mapping[Key, Derived]
Outputs = Mapping[Key, Tensor]

# Rounding to nearest agrees with truncation half the time. Other errors carry a few values over a step.
_TRUNCATED_SHARE = 0.85


def derive(problem: Problem) -> dict[Key, Derived]:
    """Each result's exact value, and how far off a right kernel's may be. Raises Refused."""
    return propagated(problem) if problem.method == "propagated" else sampled(problem)


def review(problem: Problem, derived: Results, got: Outputs) -> dict[Key, Derived]:
    """What depends on the kernel's answer: indices that a near-tie allows, and objections to the whole."""
    derived, got = _as_tensors(problem, derived, got)
    if problem.method != "propagated":
        return derived
    differing = [key for key in got if "int" in derived[key].dtype and (got[key] != derived[key].value).any()]
    uneven = [key for key in got if key.kind == "gradient" and _has_another_sum(derived[key], got[key])]
    results = run(problem, Arithmetic(problem.precision, device_of(problem))) if differing or uneven else {}
    for key in uneven:
        if isinstance(routed := results[key].estimate.origin, Routed):
            kept = storage(problem.precision, results[key].dtype)
            derived[key] = replace(derived[key], objection=routed.objection(got[key], kept))
    for key in differing:
        if isinstance(ranking := results[key].estimate.origin, Ranking):
            indices = got[key].long()
            value = torch.where(ranking.allows(indices), indices, derived[key].value)
            derived[key] = replace(derived[key], value=value)
    for key, objection in objections(problem, derived, got).items():
        derived[key] = replace(derived[key], objection=objection)
    return derived


def _has_another_sum(expected: Derived, got: Tensor) -> bool:
    """Rounding alone seldom gives one, so few right kernels cost a second run."""
    roundoff = DTYPES[expected.dtype].roundoff
    return bool((got - expected.value).sum().abs() > 2 * roundoff * expected.value.abs().sum())


def explain(problem: Problem, derived: Results, got: Outputs) -> str | None:
    """How far off a failed kernel is, and the lower precision that would explain it, if either is known."""
    derived, got = _as_tensors(problem, derived, got)
    wrong = failing(review(problem, derived, got), got)
    if not wrong:
        return None
    key, expected = next(iter(wrong.items()))
    parts = [expected.objection or _distance(expected, got[key])]
    if all(_is_truncated(one, got[key]) for key, one in wrong.items()):
        parts.append(f"truncation to {expected.dtype}, in place of rounding to nearest, would explain this")
    elif lower := lower_precision(problem, {key: got[key] for key in wrong}):
        parts.append(f"{lower} would explain this")
    return "; ".join(filter(None, parts)) or None


def lower_precision(problem: Problem, got: Outputs) -> str | None:
    """The mildest loss of precision under which these results pass, and zeros still would not."""
    for name, precision in _lower_precisions(problem):
        other = replace(problem, precision=precision)
        derived, got = _as_tensors(other, derive(other), got)
        is_telling = all((one.value.abs() > one.bound).any() for key, one in derived.items() if key in got)
        if is_telling and not failing(review(other, derived, got), got):
            return name
    return None


def _lower_precisions(problem: Problem) -> Iterator[tuple[str, Precision]]:
    declared = problem.precision
    case = DTYPES[declared.dtype]
    if not declared.flush_subnormals:
        yield "flushing subnormals to zero", replace(declared, flush_subnormals=True)
    # A sampled bound cannot tell products from other steps.
    if case.name == "float32" and not declared.tf32 and problem.method == "propagated":
        yield "TF32 products", replace(declared, tf32=True)
    if declared.strict:
        yield f"intermediates in {case.name}", replace(declared, strict=False)
    narrower = [
        name for name in ("float32", "float16", "bfloat16") if DTYPES[name].precision < case.precision
    ]
    anywhere: dict[str, Any] = {"strict": False, "narrows_inputs": True}
    if case.itemsize == 2 and declared.accumulator(case).itemsize > 2:
        yield f"16-bit sums, in {case.name},", replace(declared, accumulate="input")
    for name in narrower:
        yield f"inputs or intermediates in {name}", replace(declared, dtype=name, **anywhere)
    for name in narrower if case.itemsize == 4 else ():
        yield f"16-bit sums, in {name},", replace(declared, dtype=name, accumulate=name, **anywhere)


def _as_tensors(
    problem: Problem, derived: Results, got: Outputs
) -> tuple[dict[Key, Derived], dict[Key, Tensor]]:
    device = device_of(problem)
    results = {}
    for key, one in derived.items():
        value = as_tensor(one.value, device)
        results[key] = replace(one, value=value, bound=as_tensor(one.bound, device).expand(value.shape))
    return results, {key: as_tensor(one, device) for key, one in got.items()}


def _misses(expected: Derived, got: Tensor) -> Tensor:
    value = expected.value.double()
    same = (got == value) | (got.isnan() & value.isnan())
    return ~(same | ((got.double() - value).abs() <= allowance(expected)) | expected.bound.isinf())


def failing(derived: Results, got: Outputs) -> dict[Key, Derived]:
    return {
        key: derived[key] for key in got if derived[key].objection or _misses(derived[key], got[key]).any()
    }


def _distance(expected: Derived, got: Tensor) -> str | None:
    """In ulps at the result's usual size, since an element near zero is many of its own ulps off anyway."""
    dtype, errors = DTYPES.get(expected.dtype), (got.double() - expected.value).abs()
    counted = errors.isfinite() & expected.bound.isfinite()
    missed = _misses(expected, got) & counted
    if not (dtype and dtype.is_float and missed.any()):
        return None
    sizes = expected.value[counted].abs()
    usual = sizes[sizes > 0].median() if sizes.any() else errors[missed].max()
    steps = ulp(expected.value[missed].abs().maximum(usual), dtype)
    ulps, worst = (errors[missed] / steps).max(0)
    allowed = allowance(expected)[missed][worst] / steps[worst]
    text = f"it is up to {figure(ulps, 3)} ulps of {dtype.name} off, where {figure(allowed)} are allowed"
    peak = sizes.max()
    if not peak:
        return text
    share = (errors[counted] / peak).norm() / (sizes / peak).norm()
    return f"{text}, and {figure(100 * share)}% off in norm"


def _is_truncated(expected: Derived, got: Tensor) -> bool:
    if not expected.objection:
        return False
    step = ulp(expected.value, DTYPES[expected.dtype])
    steps = expected.value / step
    telling = steps.isfinite() & (steps != steps.trunc())
    return bool((got == steps.trunc() * step)[telling].double().mean() >= _TRUNCATED_SHARE)
