"""How many of pooling's planted faults the usual pass rules catch, each on its own data.

    python benchmarks/audit_rules.py [DATASET]

These are NumPy models of the rules, not the tools themselves. All get kernsweep's cases, its reference and
each kernel's declared conventions, so only the data and the comparison differ. Outputs start as zeros, and
nothing looks at memory. A kernel that crashes, raises or returns a wrong shape counts as failed.
"""

import inspect
import multiprocessing
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from kernsweep.harness.auditing.audit import planted_in
from kernsweep.harness.model.declaration import MARK
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.opkit import DTYPES, DType, Planted, TensorSpec
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.ops.pooling import OP

# Large cases are too slow for these models, so they are left out, with the faults that only they show.
SMALL_CASES = 2416
ON_LARGE_PATHS = ("large-path", "feature-pair", "long-sum", "rare-data")

DEFAULT_CONVENTIONS = {
    "accumulate": "float32",
    "flush_subnormals": False,
    **{convention.name: convention.choices[0] for convention in OP.conventions},
}


@dataclass(frozen=True)
class Rule:
    data: Callable[[str, TensorSpec, np.random.Generator], np.ndarray]
    passes: Callable[[str, DType, np.ndarray, np.ndarray], bool]
    any_tie: bool


def driver_data(name: str, spec: TensorSpec, random: np.random.Generator) -> np.ndarray:
    """test_driver's: a linear function of the coordinates, modulo a small number."""
    modulus = 2503 if name == "dy" else 5 if spec.dtype.name == "float16" else 17
    coordinates = np.indices(spec.stored_shape, sparse=True)
    return (
        173 + sum(k * at for k, at in zip((613, 547, 701, 877, 1049), coordinates, strict=False))
    ) % modulus


def driver_passes(name: str, dtype: DType, got: np.ndarray, expected: np.ndarray) -> bool:
    peak = max(np.abs(got).max(), np.abs(expected).max(), sys.float_info.min)
    return bool(np.sqrt(np.mean((got - expected) ** 2)) / peak <= 80 * dtype.epsilon)


def miopen_data(name: str, spec: TensorSpec, random: np.random.Generator) -> np.ndarray:
    low, high = (-5e-4, 5e-4) if name == "dy" else (0, 1 if spec.dtype.is_float else 128)
    return random.uniform(low, high, spec.stored_shape)


def miopen_passes(name: str, dtype: DType, got: np.ndarray, expected: np.ndarray) -> bool:
    forward, backward = {"float32": (1e-5, 1e-6), "float16": (5e-3, 5e-3), "bfloat16": (5e-2, 5e-2)}.get(
        dtype.name, (1e-6, 1e-6)
    )
    error = np.abs(got - expected)
    if name == "y":
        return bool((error <= forward).all())
    close = (error <= backward) | (error <= 4 * dtype.epsilon * np.abs(expected))
    return bool(close.all() and np.sqrt(np.mean(error**2)) <= backward)


def torch_data(name: str, spec: TensorSpec, random: np.random.Generator) -> np.ndarray:
    return random.uniform(max(-9, spec.dtype.min), 9, spec.stored_shape)


def torch_passes(name: str, dtype: DType, got: np.ndarray, expected: np.ndarray) -> bool:
    rtol, atol = {
        "float64": (1e-7, 1e-7),
        "float32": (1.3e-6, 1e-5),
        "float16": (1e-3, 1e-5),
        "bfloat16": (1.6e-2, 1e-5),
    }.get(dtype.name, (0, 0))
    return bool((np.abs(got - expected) <= atol + rtol * np.abs(expected)).all())


RULES = {
    "test_driver": Rule(driver_data, driver_passes, any_tie=True),
    "MIOpenDriver": Rule(miopen_data, miopen_passes, any_tie=False),
    "torch.testing.assert_close": Rule(torch_data, torch_passes, any_tie=False),
}


def allocate(spec: TensorSpec) -> np.ndarray:
    """Zeros in the spec's layout, with room on both sides for a stray access to go unnoticed."""
    room = 64 * (spec.size // 64 + 1)
    memory = np.zeros(spec.span + 2 * room, spec.dtype.numpy)
    return as_strided(memory[room + spec.offset :], spec.shape, [s * memory.itemsize for s in spec.strides])


def output_passes(rule: Rule, name: str, dtype: DType, got: np.ndarray, expected: Any) -> bool:
    required = np.broadcast_to(np.isfinite(expected.bound), got.shape)
    got, value = got[required], expected.value[required]
    if name == "indices" or got.size == 0:
        return np.array_equal(got, value)
    return rule.passes(name, dtype, got, value.astype(dtype.numpy).astype(float))


def case_passes(rule: Rule, planted: Planted, config: Any, random: np.random.Generator) -> bool:
    kernels = {getattr(kernel, MARK)[0].step: kernel for kernel in planted}
    conventions = {**DEFAULT_CONVENTIONS, **getattr(planted.kernels[0], MARK)[0].conventions}
    config = OP.adapt(config, conventions)
    specs = OP.tensors(config)
    tensors = {name: allocate(spec) for name, spec in specs.items()}
    for name in ("x", "dy"):
        tensors[name][...] = rule.data(name, specs[name], random)
    inputs = {name: tensors[name].astype(float, order="C") for name in ("x", "dy")}
    if config.mode == "max":
        first = OP.reference(OP.steps[0], config, inputs, conventions)["indices"].value
        chosen_by_reference = np.where(first < 2**63, first, -1).astype(np.int64)

    for step in (step for step in OP.steps_for(config) if step.name in kernels):
        asked = [name for name in OP.outputs_for(config, step) if name in specs]
        named = list(inspect.signature(kernels[step.name]).parameters)[1:]
        if step.name == "backward" and config.mode == "max" and "indices" in named:
            if "forward" not in kernels or not config.with_indices:
                tensors["indices"][...] = chosen_by_reference
            inputs["indices"] = tensors["indices"].astype(float, order="C")
        given = {
            name: tensors.get(name) if name in asked or name not in step.outputs else None for name in named
        }
        returned = kernels[step.name](config, **given)
        outputs = {name: tensors[name] for name in asked if name in named} or {"y": returned}
        if not step_passes(rule, step, config, inputs, conventions, outputs):
            return False
    return True


def step_passes(
    rule: Rule, step: Any, config: Any, inputs: Any, conventions: Any, outputs: Mapping[str, np.ndarray]
) -> bool:
    expected = OP.reference(step, config, inputs, conventions)
    if any(array.shape != expected[name].value.shape for name, array in outputs.items()):
        return False
    got = {name: array.astype(float, order="C") for name, array in outputs.items()}
    dtype = DTYPES[config.dtype]
    if rule.any_tie or (config.mode != "max" and not dtype.is_float):
        expected = OP.settle(step, config, inputs, conventions, expected, got)
    return all(output_passes(rule, name, dtype, got[name], expected[name]) for name in got)


def sweep(rule: Rule, planted: Planted, configs: Iterable[Any]) -> None:
    random = np.random.default_rng(0)
    try:
        with np.errstate(all="ignore"):
            passed = all(
                case_passes(rule, planted, config, random) for config in filter(planted.applies, configs)
            )
    except RuntimeError:
        passed = False
    sys.exit(0 if passed else 3)


def fails(rule: Rule, planted: Planted, configs: Iterable[Any]) -> bool:
    """In a process of its own, since some faults crash and some keep state."""
    process = multiprocessing.get_context("fork").Process(target=sweep, args=(rule, planted, configs))
    process.start()
    process.join()
    if process.exitcode == 1:
        raise RuntimeError("the model of the rule broke; its traceback is above")
    return process.exitcode != 0


def main(dataset: str = "pooling-edges") -> None:
    cases = select(Space(load_dataset(dataset), Selection(all=True)))
    configs = [case.config for case in islice(cases, SMALL_CASES) if not case.skip_reason]
    planted = {name: one for name, one in planted_in(OP).items() if one.kind not in ON_LARGE_PATHS}
    faults = [name for name, one in planted.items() if one.kind]
    variants = [name for name, one in planted.items() if not one.kind]
    # Loads the compiled reference once, before the forks.
    case_passes(RULES["test_driver"], planted["plain"], configs[0], np.random.default_rng(0))
    print(f"{dataset}: {len(configs)} cases")
    for title, rule in RULES.items():
        missed = [name for name in faults if not fails(rule, planted[name], configs)]
        alarms = [name for name in variants if fails(rule, planted[name], configs)]
        print(f"\n{title}: caught {len(faults) - len(missed)} of {len(faults)} faults")
        print(f"  missed: {', '.join(missed) or 'none'}")
        print(
            f"  false alarms on {len(alarms)} of {len(variants)} variants: {', '.join(alarms) or 'none'}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
