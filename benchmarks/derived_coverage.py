"""Runs PyTorch's own samples of its operators as references, with eager PyTorch as the kernel.

    pip install expecttest
    python benchmarks/derived_coverage.py [--samples 4] [OPERATOR...]

An operator is `bounded` if every result and gradient passes, in float32, float16 and bfloat16. It is `weak`
if zeros, or results that are 1% too large, pass too on all of its float32 samples.
"""

import argparse
import collections
import itertools
import warnings
from typing import Any

import torch
from derived_audit import Results, call, complaint
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_unflatten

from kernsweep.harness.deriving import engine
from kernsweep.harness.deriving.estimate import type_name
from kernsweep.harness.deriving.problem import Operand, Precision, Problem, Refused

# Their results are not defined.
_UNDEFINED = ("empty", "new_empty", "resize")


def problem_for(op: Any, sample: Any, dtype: torch.dtype) -> Problem:
    leaves, structure = tree_flatten((sample.input, sample.args, sample.kwargs))

    def function(*given: Any) -> Any:
        first, args, kwargs = tree_unflatten(given, structure)
        results = tree_flatten(op.op(first, *args, **kwargs))[0]
        results = [torch.as_tensor(one) for one in results if one is not None]
        return tuple(torch.view_as_real(one.resolve_conj()) if one.is_complex() else one for one in results)

    arguments = {
        str(place): Operand(one.detach().contiguous(), type_name(one.dtype), one.requires_grad)
        if isinstance(one, torch.Tensor)
        else one
        for place, one in enumerate(leaves)
    }
    outputs = function(*leaves)
    seeds = {at: torch.randn(one.shape).to(one.dtype) for at, one in enumerate(outputs) if one.requires_grad}
    return Problem(function, arguments, Precision(type_name(dtype)), seeds or None)


class Noting(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()

    def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.names.add(func.overloadpacket.__name__)
        return func(*args, **(kwargs or {}))


def core_aten() -> set[str]:
    """Without those that PyTorch takes apart before any mode sees them."""
    names = (
        name.removeprefix("aten::")
        for name in torch._C._dispatch_get_all_op_names()
        if name.startswith("aten::")
    )
    ops = (
        getattr(getattr(torch.ops.aten, name), overload or "default")
        for name, _, overload in (one.partition(".") for one in names)
    )
    is_composite = torch._C._dispatch_has_kernel_for_dispatch_key
    return {
        op.overloadpacket.__name__
        for op in ops
        if torch.Tag.core in op.tags and not is_composite(op.name(), "CompositeImplicitAutograd")
    }


def outcome(op: Any, samples: int, bounded: set[str]) -> tuple[str, str]:
    """Adds to `bounded` the ATen operators of each sample that passes."""
    found, is_weak = {}, None
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        has_gradient = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
        every = list(op.sample_inputs("cpu", dtype, has_gradient)) if op.supports_dtype(dtype, "cpu") else []
        for sample in itertools.islice(every, 0, None, max(len(every) // samples, 1)):
            try:
                problem = problem_for(op, sample, dtype)
                with Noting() as noting:
                    got = call(problem.function, problem)
            except Exception:  # Eager PyTorch cannot run it in this form either.
                continue
            try:
                derived = engine.derive(problem)
                reason = complaint(problem, derived, got)[0]
                found["failed" if reason else "bounded"] = f"{dtype}: {reason}"
                bounded |= set() if reason else noting.names
                scaled: Results = {
                    k: one * 1.01 if one.is_floating_point() else one for k, one in got.items()
                }
                if dtype == torch.float32 and any((got[key] != one).any() for key, one in scaled.items()):
                    is_weak = is_weak is not False and not complaint(problem, derived, scaled)[0]
            except Refused as refusal:
                found["refused"] = str(refusal)
            except Exception as error:
                found["crashed"] = f"{dtype}: {error!r}"
    found |= {"weak": ""} if is_weak else {}
    kinds = ("crashed", "failed", "refused", "weak", "bounded")
    return next(((kind, found[kind]) for kind in kinds if kind in found), ("not run", ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("operators", nargs="*", metavar="OPERATOR")
    parser.add_argument("--samples", type=int, default=4, help="about this many for each type")
    options, counts = parser.parse_args(), collections.Counter[str]()
    bounded: set[str] = set()
    warnings.simplefilter("ignore")
    for op in op_db:
        if op.name in options.operators if options.operators else not op.name.startswith(_UNDEFINED):
            torch.manual_seed(0)
            kind, detail = outcome(op, options.samples, bounded)
            counts[kind] += 1
            if kind not in ("bounded", "not run"):
                print(f"{kind}: {op.full_name}: {detail[:400]}", flush=True)
    print(dict(counts))
    core = core_aten()
    print(
        f"core ATen: {len(core & bounded)} of {len(core)} in a sample that passed; not",
        *sorted(core - bounded),
    )


if __name__ == "__main__":
    main()
