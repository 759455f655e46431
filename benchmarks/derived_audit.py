"""The faults that the derived bound catches, and the right kernels that it fails, beside the usual rules.

    python benchmarks/derived_audit.py faults [FUNCTION...]
    python benchmarks/derived_audit.py right [--seeds 0:20] [--share 4] [--device cuda] [FUNCTION...]
    python benchmarks/derived_audit.py rules [FUNCTION...]

Each function gets the cases, fills, bound and verdict of its default sweep. But its kernels run in this
process, on contiguous tensors, so that all of them share one derivation. `--share N` gives each seed every
Nth case, starting from a different one. `rules` runs the usual rules on the same cases, with normal data.
"""

import argparse
import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from fused import SUBJECTS
from fused.kit import Kernel, Subject, Unsupported, is_float

from kernsweep.harness.data.inputs import sources_of
from kernsweep.harness.deriving import engine
from kernsweep.harness.deriving.problem import Derived, Key, Operand, Precision, Problem
from kernsweep.harness.deriving.propagating import device_of
from kernsweep.harness.deriving.whole import allowance
from kernsweep.harness.functions.libraries import stored_type
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.op import Expected
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.verdict.tally import criteria_for, judge_output, tally_tile

Results = dict[Key, torch.Tensor]


def configs(subject: Subject, fixed: Mapping[str, Any]) -> list[Any]:
    op = subject.reference.op
    cases = (make_case(op, row) for row in op.own_cases(fixed)[0])
    if not (found := [case.config for case in cases if case.config and not case.skip_reason]):
        raise SystemExit(f"{op.name} takes no case with {fixed}")
    return found


def problem_for(subject: Subject, config: Any, fill: str, seed: int, device: str = "cpu") -> Problem:
    """The fill `normal` is the signed one, with normal data in each floating tensor that has no range."""
    op = subject.reference.op
    sources = sources_of(
        op.fills(config)[fill.replace("normal", "signed")], op.tensors(config), f"{seed} {fill}", {}
    )
    dtypes, random = op.dtypes(config), torch.Generator().manual_seed(seed)

    def read(name: str, dtype: str) -> torch.Tensor:
        values = torch.from_numpy(sources[name].read(None).copy()).to(getattr(torch, dtype))
        has_range = getattr(op.signature.tensors.get(name), "low", None) not in (None, -np.inf)
        if fill == "normal" and is_float(values) and not has_range:
            values.normal_(generator=random)
        return values.to(device)

    tensors, plain = op.signature.tensors, vars(config)
    arguments = {
        name: Operand(read(name, dtypes[name]), dtypes[name], tensors[name].grad)
        if name in tensors
        else plain[name]
        for name in op.signature.order
    }
    results = op.results(config)
    gradients = (
        {
            list(results.returned).index(name): read(op.output_gradients[name], dtypes[name])
            for name in results.differentiable
        }
        if op.steps[1:]
        else None
    )
    return Problem(subject.reference.function, arguments, Precision(config.dtype, op.strict), gradients)


def call(kernel: Kernel, problem: Problem, floats: torch.dtype | None = None) -> Results:
    def widened(x: torch.Tensor) -> torch.Tensor:
        return x.to(floats) if floats and is_float(x) else x

    seeds, operands = (
        problem.output_gradients or {},
        {name: one for name, one in problem.arguments.items() if isinstance(one, Operand)},
    )
    given = {name: widened(one.value).clone() for name, one in operands.items()}
    sources = {
        name: x.requires_grad_()
        for name, x in given.items()
        if seeds and is_float(x) and operands[name].differentiable
    }
    device = device_of(problem)
    with contextlib.nullcontext() if device.type == "cpu" else device:
        outputs = kernel(*(given.get(name, one) for name, one in problem.arguments.items()))
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    results = {Key("output", place): one.detach() for place, one in enumerate(outputs)}
    if sources:
        found = torch.autograd.grad(
            [outputs[at] for at in seeds],
            list(sources.values()),
            list(map(widened, seeds.values())),
            materialize_grads=True,
        )
        results |= {Key("gradient", name): one for name, one in zip(sources, found, strict=True)}
    return results


def complaint(problem: Problem, derived: Mapping[Key, Derived], got: Results) -> tuple[str | None, float]:
    """Why the verdict fails these results, if it does; and the most of an allowance that they use."""
    used = 0.0
    for key, one in engine.review(problem, {key: derived[key] for key in got}, got).items():
        wide, dtype = got[key].double().contiguous(), DTYPES[stored_type(one.dtype)]
        criteria = criteria_for(Settings(), dtype, positions=False, flushes=False, rms_fill=False)
        expected = Expected(one.value.cpu().numpy(), one.bound.cpu().numpy())
        check, _ = judge_output(
            [tally_tile(wide.cpu().numpy(), expected, criteria, wide.shape, None)], criteria
        )
        if one.objection or not check["passed"]:
            return f"{key.kind} {key.which}: {one.objection or check['worst']}", used
        if is_float(got[key]) and wide.numel():
            used = max(used, ((wide - one.value).abs() / allowance(one)).nan_to_num(0, 0).max().item())
    return None, used


def trials(
    subject: Subject, some: list[Any], seed: int, device: str = "cpu"
) -> Iterator[tuple[str, Problem]]:
    for config in some:
        for fill in subject.reference.op.default_fills(config):
            place = " ".join(
                f"{name}={value}"
                for name, value in vars(config).items()
                if name[0] != "_" and name != "layout"
            )
            yield f"seed={seed} {place} fill={fill}", problem_for(subject, config, fill, seed, device)


def first_failures(
    kernels: Mapping[str, Kernel], problems: Iterator[tuple[str, Problem]], keep_going: bool = False
) -> tuple[dict[str, list[str]], float, int]:
    """Each kernel's failures, the most of an allowance that a passing one used, and the count of verdicts."""
    failures: dict[str, list[str]] = {}
    most, verdicts = 0.0, 0
    for place, problem in problems:
        left = {name: kernel for name, kernel in kernels.items() if keep_going or name not in failures}
        if not left:
            break
        derived = engine.derive(problem)
        for name, kernel in left.items():
            try:
                got = call(kernel, problem)
            except Unsupported:
                continue
            reason, used = complaint(problem, derived, got)
            most, verdicts = max(most, used), verdicts + 1
            if reason:
                failures.setdefault(name, []).append(f"{place}: {reason}")
    return failures, most, verdicts


def _close(rtol: float | None, atol: float | None) -> Callable[..., bool]:
    def passes(got: torch.Tensor, exact: torch.Tensor, eager: torch.Tensor) -> bool:
        try:
            torch.testing.assert_close(got, exact.to(got.dtype), rtol=rtol, atol=atol)
        except AssertionError:
            return False
        return True

    return passes


def _twice_eager(got: torch.Tensor, exact: torch.Tensor, eager: torch.Tensor) -> bool:
    """With the floor of one rounding that FlashAttention 3's tests add."""
    floor = torch.finfo(got.dtype).eps * exact.abs().max() if is_float(got) else 0
    return bool((got.double() - exact).abs().max() <= 2 * (eager.double() - exact).abs().max() + floor)


RULES = {"allclose": _close(1e-2, 1e-2), "assert_close": _close(None, None), "FlashAttention": _twice_eager}


def failed_by_rules(subject: Subject, fixed: Mapping[str, Any]) -> dict[str, set[str]]:
    failed: dict[str, set[str]] = {rule: set() for rule in RULES}
    for config in configs(subject, fixed):
        problem = problem_for(subject, config, "normal", 0)
        exact, eager = call(problem.function, problem, torch.float64), call(problem.function, problem)
        for name, kernel in (subject.right | subject.faults).items():
            if rules := [rule for rule in RULES if name not in failed[rule]]:
                got = call(kernel, problem)
                for rule in rules:
                    failed[rule] |= {name for key in got if not RULES[rule](got[key], exact[key], eager[key])}
    return failed


def audit_faults(subject: Subject, options: argparse.Namespace) -> dict[str, int]:
    failures, *_ = first_failures(
        subject.faults, trials(subject, configs(subject, dict(options.fix)), options.seeds[0])
    )
    for name in subject.faults:
        if options.verbose or name not in failures:
            print(f"  {name}: {failures.get(name, ['MISSED'])[0]}")
    return {"faults": len(subject.faults), "caught": len(failures)}


def audit_right(subject: Subject, options: argparse.Namespace) -> dict[str, int]:
    every = configs(subject, dict(options.fix))
    problems = (
        one
        for seed in options.seeds
        for one in trials(subject, every[seed % options.share :: options.share], seed, options.device)
    )
    right = subject.right | (subject.right_on_gpu if options.device == "cuda" else {})
    failures, most, verdicts = first_failures(right, problems, keep_going=True)
    for name, reasons in failures.items():
        print(f"  FALSE ALARM on {name}, {len(reasons)} times", *reasons[:4], sep="\n    ")
    print(f"  the most of an allowance that was used: {most:.2f}")
    return {"right kernels": len(right), "false alarms": len(failures), "verdicts": verdicts}


def audit_rules(subject: Subject, options: argparse.Namespace) -> dict[str, int]:
    counts = {}
    for rule, failed in failed_by_rules(subject, dict(options.fix)).items():
        counts |= {
            f"{rule} caught": len(failed & {*subject.faults}),
            f"{rule} false alarms": len(failed & {*subject.right}),
        }
    return counts


def _axis_and_value(text: str) -> tuple[str, Any]:
    axis, value = text.split("=")
    return axis, int(value) if value.isdigit() else value


def main() -> None:
    torch.backends.cudnn.allow_tf32 = False  # No kernel here declares it.
    parts = {"faults": audit_faults, "right": audit_right, "rules": audit_rules}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("functions", nargs="*", metavar="FUNCTION")
    parser.add_argument("--seeds", type=lambda text: range(*map(int, text.split(":"))), default=range(1))
    parser.add_argument("--share", type=int, default=1)
    parser.add_argument("--fix", type=_axis_and_value, action="append", default=[], metavar="AXIS=VALUE")
    parser.add_argument("--device", default="cpu", help="with cuda, the GPU's own kernels are judged too")
    parser.add_argument("--verbose", action="store_true", help="say where each fault was caught")
    options, totals = parser.parse_intermixed_args(), dict[str, int]()
    for name in options.functions or SUBJECTS:
        started, counts = time.process_time(), parts[options.part](SUBJECTS[name], options)
        print(f"{name}: {counts}, {time.process_time() - started:.0f} s", flush=True)
        totals = {what: totals.get(what, 0) + count for what, count in counts.items()}
    print(f"in all: {totals}")


if __name__ == "__main__":
    main()
