"""Puts one tile of a function's step to the engine that derives bounds, and reads its answer."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from kernsweep.harness.base.errors import BadOp
from kernsweep.harness.deriving import engine
from kernsweep.harness.deriving.problem import Derived, Key, Operand, Precision, Problem, Refused
from kernsweep.harness.functions.calling import leaves
from kernsweep.harness.functions.libraries import is_floating
from kernsweep.harness.model.op import Conventions, Expected, Step

if TYPE_CHECKING:
    from kernsweep.harness.functions.op import FunctionOp


class Derivation:
    def __init__(self, op: "FunctionOp", step: Step, config: Any, inputs: Any, conventions: Conventions):
        self._op, self._results = op, op.results(config)
        self._arguments, dtypes = op.subject.arguments(vars(config)), op.dtypes(config)
        results, is_forward = self._results, step is op.steps[0]
        outputs = [*results.returned, *results.changed]
        if is_forward:
            self._keys = {name: Key("output", at) for at, name in enumerate(outputs)}
            self._dtypes, gradients = dtypes, None
        else:
            self._keys = {f"grad_{name}": Key("gradient", name) for name in results.reached}
            self._dtypes = {f"grad_{name}": dtypes[name] for name in results.reached}
            gradients = {
                outputs.index(name): inputs[op.output_gradients[name]] for name in results.differentiable
            }
        operands = {
            name: Operand(_read(inputs, name, dtypes[name]), dtypes[name], name in results.reached)
            for name in op.signature.tensors
        }
        declared = {name: conventions[name] for name in ("accumulate", "flush_subnormals", "tf32")}
        precision = Precision(config.dtype, op.strict, **declared)
        self._problem = Problem(self._pure, operands, precision, gradients, op.library)

    def expected(self) -> dict[str, Expected]:
        with self._refusing():
            return self._as_expected(engine.derive(self._problem))

    def settled(self, expected: Mapping[str, Expected], got: Any) -> dict[str, Expected]:
        with self._refusing():
            return {
                **expected,
                **self._as_expected(engine.review(self._problem, *self._given(expected, got))),
            }

    def account(self, expected: Mapping[str, Expected], got: Any) -> str | None:
        return engine.explain(self._problem, *self._given(expected, got))

    def _pure(self, *arrays: Any) -> tuple[Any, ...]:
        """The reference, with the inputs that it changes as further results."""
        given = dict(zip(self._op.signature.tensors, arrays, strict=True))
        for name in self._results.changed:
            given[name] = self._op.subject.prober.copy(given[name])
        returned = [
            value for _, value in leaves(self._op.subject.prober.invoke(self._arguments | given, "cpu"))
        ]
        return (*returned, *(given[name] for name in self._results.changed))

    def _given(self, expected: Mapping[str, Expected], got: Any) -> tuple[dict[Key, Derived], dict[Key, Any]]:
        keys, dtypes = self._keys, self._dtypes
        derived = {key: Derived(expected[n].value, expected[n].bound, dtypes[n]) for n, key in keys.items()}
        return derived, {key: _read(got, name, dtypes[name]) for name, key in keys.items() if name in got}

    def _as_expected(self, derived: Mapping[Key, Derived]) -> dict[str, Expected]:
        found = {name: derived[key] for name, key in self._keys.items() if key in derived}
        return {name: Expected(one.value.numpy(), one.bound.numpy()) for name, one in found.items()}

    @contextlib.contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            raise BadOp(f"{self._op.subject.title}: {refusal}") from None


def _read(arrays: Any, name: str, dtype: str) -> Any:
    return arrays[name] if is_floating(dtype) else arrays.exact(name).astype("int64")
