"""Puts one tile of a function's step to the engine that derives bounds, and reads its answer."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from kernsweep.harness.base.errors import BadOp
from kernsweep.harness.deriving import engine
from kernsweep.harness.deriving.problem import Derived, Key, Operand, Problem, Refused
from kernsweep.harness.functions.calling import leaves
from kernsweep.harness.functions.libraries import gradient_name, is_floating
from kernsweep.harness.model.op import Conventions, Expected, Step

if TYPE_CHECKING:
    from kernsweep.harness.functions.op import FunctionOp


class Derivation:
    def __init__(self, op: "FunctionOp", step: Step, config: Any, inputs: Any, conventions: Conventions):
        self._op, self._on_gpu = op, inputs.on_gpu
        self._arguments, self._results = op.subject.arguments(vars(config)), op.results(config)
        results, dtypes, gradients = self._results, op.dtypes(config), None
        outputs = [*results.returned, *results.changed]
        keys = {name: (Key("output", place), dtypes[name]) for place, name in enumerate(outputs)}
        with self._guarded():
            if step is not op.steps[0]:
                keys = {
                    gradient_name(name): (Key("gradient", name), dtypes[name]) for name in results.reached
                }
                gradients = {
                    outputs.index(name): _read(inputs, op.output_gradients[name], dtypes[name])
                    for name in results.differentiable
                }
            operands = {
                name: Operand(_read(inputs, name, dtypes[name]), dtypes[name], name in results.reached)
                for name in op.signature.tensors
            }
        self._keys = {name: pair for name, pair in keys.items() if inputs.has_some(name)}
        self._problem = Problem(
            self._pure, operands, op.precision(config, conventions), gradients, op.library
        )

    def expected(self) -> dict[str, Expected]:
        with self._guarded():
            derived = engine.derive(self._problem)
            if unforeseen := [key.which for key in derived if key.kind == "changed"]:
                raise Refused(
                    f"the reference writes to {unforeseen[0]} only for some data; "
                    "return the new values, or write always"
                )
            return self._as_expected(derived)

    def settled(self, expected: Mapping[str, Expected], got: Any) -> dict[str, Expected]:
        with self._guarded():
            if spoilt := self._op.subject.shared.changed():
                raise Refused(
                    f"{spoilt[0]}, which the reference reads, has changed since the kernel began to run; "
                    "give the kernel a copy of its own, or make it an input"
                )
            return {
                **expected,
                **self._as_expected(engine.review(self._problem, *self._given(expected, got))),
            }

    def account(self, expected: Mapping[str, Expected], got: Any) -> str | None:
        with self._guarded():
            return engine.explain(self._problem, *self._given(expected, got))

    def _pure(self, *arrays: Any) -> tuple[Any, ...]:
        """The reference, with the inputs that it changes as further results."""
        prober, changed = self._op.subject.prober, self._results.changed
        given = dict(zip(self._op.signature.tensors, arrays, strict=True))
        given |= {name: prober.copy(given[name]) for name in changed}
        returned = [value for _, value in leaves(prober.invoke(self._arguments | given, "cpu"))]
        return (*returned, *(given[name] for name in changed))

    def _given(self, expected: Mapping[str, Expected], got: Any) -> tuple[dict[Key, Derived], dict[Key, Any]]:
        derived, outputs = {}, {}
        for name, (key, dtype) in self._keys.items():
            value, bound = _for_torch(expected[name].value), _for_torch(expected[name].bound)
            derived[key] = Derived(value, bound, dtype)
            if name in got:
                outputs[key] = _read(got, name, dtype)
        return derived, outputs

    def _as_expected(self, derived: Mapping[Key, Derived]) -> dict[str, Expected]:
        def given(values: Any) -> Any:
            return values.contiguous() if values.is_cuda else values.numpy()

        found = {name: derived[key] for name, (key, _) in self._keys.items()}
        return {
            name: Expected(given(one.value), given(one.bound), one.objection, one.unjudged)
            for name, one in found.items()
        }

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        """A kernel's file may have made the GPU PyTorch's default, and may leave it little memory."""
        try:
            is_plain = torch.get_default_device().type == "cpu"
            with contextlib.nullcontext() if is_plain else torch.device("cpu"):
                yield
        except Refused as refusal:
            raise BadOp(f"{self._op.subject.title}: {refusal}") from None
        except torch.OutOfMemoryError:
            raise NotImplementedError if self._on_gpu else MemoryError from None


def _read(arrays: Any, name: str, dtype: str) -> Any:
    if is_floating(dtype):
        return _for_torch(arrays[name])
    values = _for_torch(arrays.exact(name))
    return values.astype(np.int64) if isinstance(values, np.ndarray) else values.long()


def _for_torch(values: Any) -> Any:
    """The engine takes NumPy's arrays as they are, but not the GPU's stand-ins for them."""
    if isinstance(values, np.ndarray | np.generic | float | int):
        return np.asarray(values)
    return torch.from_dlpack(values)
