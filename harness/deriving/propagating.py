"""One run of a PyTorch reference, forward and backward, under some arithmetic."""

import math
from typing import Any

import numpy as np
import torch

from kernsweep.harness.deriving.arithmetic import Arithmetic
from kernsweep.harness.deriving.estimate import Estimate, dense, type_name
from kernsweep.harness.deriving.problem import Derived, Key, Operand, Problem, Refused, Tensor
from kernsweep.harness.deriving.rules.orderings import Ranking
from kernsweep.harness.deriving.rules.pointwise import Cast
from kernsweep.harness.deriving.tracing import Tracer
from kernsweep.harness.deriving.tracked import Tracked, track


def as_tensor(values: Any, device: Any = None) -> Tensor:
    """In float64, unless it holds integers."""
    if not isinstance(values, torch.Tensor):
        values = np.asarray(values)
        # PyTorch warns of an array that cannot be written to, and lacks NumPy's 16- and 8-bit extensions.
        values = torch.from_numpy(values.astype(values.dtype if values.dtype.kind in "biu" else float))
    return values.detach().to(device, torch.float64 if values.is_floating_point() else None)


def device_of(problem: Problem) -> Any:
    tensors = (one.value for one in problem.arguments.values() if isinstance(one, Operand))
    return next((one.device for one in tensors if isinstance(one, torch.Tensor)), torch.device("cpu"))


def run(problem: Problem, arithmetic: Arithmetic) -> dict[Key, Tracked]:
    def tracked(values: Any, dtype: Any) -> Tracked:
        value = as_tensor(values, arithmetic.device).to(torch.float64 if dtype.is_floating_point else dtype)
        return track(arithmetic.operand(value.contiguous(), dtype))

    operands = {name: one for name, one in problem.arguments.items() if isinstance(one, Operand)}
    leaves = {name: tracked(one.value, getattr(torch, one.dtype)) for name, one in operands.items()}
    is_wanted = problem.output_gradients is not None
    sources = [
        name
        for name, one in operands.items()
        if is_wanted and one.differentiable and leaves[name].is_floating_point()
    ]
    tracer = Tracer(arithmetic)
    with torch.inference_mode(False), torch.set_grad_enabled(is_wanted), tracer:
        # A leaf that needs a gradient may not be written to, and its copy may.
        given = leaves | {name: leaves[name].requires_grad_().clone() for name in sources}
        returned = problem.function(*(given.get(name, one) for name, one in problem.arguments.items()))
    outputs = list(returned) if isinstance(returned, tuple | list) else [returned]
    if strays := [one for one in outputs if not isinstance(one, torch.Tensor)]:
        raise Refused(f"the reference returned a {type(strays[0]).__name__}; return tensors")
    if any(one.is_complex() for one in outputs):
        raise Refused("the reference returned complex numbers; return torch.view_as_real of them")
    results = {Key("output", place): tracer.adopt(one) for place, one in enumerate(outputs)}
    results |= {Key("changed", name): one for name, one in given.items() if one.memory.is_written}
    if sources:
        seeds = {
            place: tracked(values, outputs[place].dtype)
            for place, values in (problem.output_gradients or {}).items()
            if values is not None and outputs[place].requires_grad
        }
        arithmetic.in_backward = True
        with tracer:
            wrt = [leaves[name] for name in sources]
            found: Any = (
                torch.autograd.grad(
                    [outputs[place] for place in seeds], wrt, list(seeds.values()), allow_unused=True
                )
                if seeds
                else [None] * len(wrt)
            )
            found = [
                torch.zeros_like(leaf) if one is None else one for leaf, one in zip(wrt, found, strict=True)
            ]
        results |= {Key("gradient", name): one for name, one in zip(sources, found, strict=True)}
    return results


def propagated(problem: Problem) -> dict[Key, Derived]:
    arithmetic = Arithmetic(problem.precision, device_of(problem))
    results = run(problem, arithmetic)
    free = dict.fromkeys(results, torch.tensor(arithmetic.lost_track, device=arithmetic.device))
    if arithmetic.has_branched and not arithmetic.lost_track:
        one, other = (_changed_by_near_ties(problem, results, way) for way in (True, False))
        free = {key: one[key] | other[key] for key in results}
    return {key: _derived(one, free[key]) for key, one in results.items()}


def _changed_by_near_ties(problem: Problem, results: dict[Key, Tracked], way: bool) -> dict[Key, Tensor]:
    """The elements that change when every unsure mask and condition goes this way."""
    everything = torch.tensor(True, device=device_of(problem))
    try:
        others = run(problem, Arithmetic(problem.precision, everything.device, way))
    except Exception:  # The reference may count on what no longer holds, such as k experts for each token.
        others = {}

    def changed(x: Estimate, other: Tracked | None) -> Tensor:
        if other is None or other.shape != x.value.shape:
            return everything
        # Other shapes bring another order of adding, in float64.
        gap = (other.estimate.value.double() - x.value.double()).abs()
        return ~((gap <= dense(x.sigma, x.value) / 1024) | (other.estimate.value == x.value))

    return {key: changed(one.estimate, others.get(key)) for key, one in results.items()}


def _derived(result: Tracked, free: Tensor) -> Derived:
    x = result.estimate
    if isinstance(x.origin, Cast):
        # A bound of zero would ask for the value unrounded.
        x = Estimate(
            x.value,
            x.dtype,
            dense(x.origin.sigma, x.value).expand(x.value.shape).clamp_min(math.ulp(0)),
            x.doubt,
        )
    # Indices at a near-tie are not a range: `review` accepts the right ones.
    bound = (
        torch.zeros_like(x.radius)
        if isinstance(x.origin, Ranking)
        else x.radius.nan_to_num(math.inf, math.inf)
    )
    if x.is_float:
        bound = bound.masked_fill(~x.value.isfinite() & bound.isfinite(), 0)
    value = x.value if x.is_float else x.value.long()
    return Derived(value.contiguous(), bound.masked_fill(free, math.inf).contiguous(), type_name(x.dtype))
