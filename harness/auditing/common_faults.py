"""The faults that every op has, made from its steps: each spoils one output of the op's own reference.

Run one with `--impl kernsweep.harness.auditing.common_faults:NAME`.
"""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from kernsweep.harness.auditing.planted import Planted
from kernsweep.harness.base.errors import Unsupported, UsageError
from kernsweep.harness.model.declaration import KernelsFor, kernel
from kernsweep.harness.model.op import Op, Step

Store = Callable[[Any, Any], None]


def _all_zero(tensor: Any, values: Any) -> None:
    tensor[...] = 0


def _write_after(tensor: Any, values: Any) -> None:
    from numpy.lib.stride_tricks import as_strided

    tensor[...] = values
    last = tensor[(*[slice(-1, None)] * tensor.ndim, ...)]
    as_strided(last, (2,), (tensor.itemsize,))[1] = 0


def _lost_tail(tensor: Any, values: Any) -> None:
    tensor.flat[:-1] = values.flat[:-1]


_FAULTS: dict[str, tuple[Store, str, str]] = {
    "all_zero": (_all_zero, "all-zero", "Writes zeros for {}."),
    "write_after": (_write_after, "stray-write", "Writes one element past the end of {}."),
    "lost_tail": (_lost_tail, "tail", "Never writes the last element of {}."),
}


def common_faults(op: Op) -> dict[str, Planted]:
    return dict(_planted(op))


def __getattr__(name: str) -> KernelsFor:
    if not name.startswith(tuple(_FAULTS)):
        raise AttributeError(name)

    def make(op: Op) -> Planted:
        if name not in (faults := common_faults(op)):
            raise UsageError(f"{op.name} has no fault {name}; use one of {', '.join(faults)}")
        return faults[name]

    return KernelsFor(make)


def _planted(op: Op) -> Iterator[tuple[str, Planted]]:
    for number, step in enumerate(op.steps):
        for output in step.outputs:
            is_shared = any(output in earlier.outputs for earlier in op.steps[:number])
            label = f"{step.name}_{output}" if is_shared else output
            applies = partial(_has_output, op, step, output)
            for name, (store, kind, summary) in _FAULTS.items():
                function = kernel(f"{op.name}.{step.name}")(_spoiling(op, step, output, store))
                yield f"{name}_{label}", Planted(summary.format(label), (function,), kind, applies)


def _has_output(op: Op, step: Step, output: str, config: Any) -> bool:
    spec = op.tensors(config).get(output)
    return bool(
        spec and spec.size and step in op.steps_for(config) and output in op.outputs_for(config, step)
    )


def _spoiling(op: Op, step: Step, output: str, store: Store) -> Callable[..., None]:
    def spoils_the_reference(config: Any, **tensors: Any) -> None:
        import numpy as np

        from kernsweep.harness.data.sources import Stored, TileArrays
        from kernsweep.harness.data.widening import narrow
        from kernsweep.harness.implementations.checking import COMMON_CONVENTIONS

        if not _has_output(op, step, output, config):
            raise Unsupported(f"this case has no {output}")
        read = [name for name in (*step.inputs, *step.carried) if tensors[name] is not None]
        inputs = TileArrays({name: Stored.of(tensors[name].copy()) for name in read}, {})
        conventions = {one.name: one.choices[0] for one in (*COMMON_CONVENTIONS, *op.conventions)}
        expected, specs = (
            op.reference(step, config, inputs, {"zeroed": (), **conventions}),
            op.tensors(config),
        )
        for name in op.outputs_for(config, step):
            if name in specs:
                values = narrow(np.asarray(expected[name].value), specs[name].dtype)
                (store if name == output else np.copyto)(tensors[name], values)

    names = dict.fromkeys(("config", *step.inputs, *step.carried, *step.outputs))
    parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    vars(spoils_the_reference)["__signature__"] = inspect.Signature(parameters)
    return spoils_the_reference
