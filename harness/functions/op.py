"""The ordinary op that a function becomes."""

import sys
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any, cast

from kernsweep.harness.base.errors import BadOp, Mismatch
from kernsweep.harness.functions import fills
from kernsweep.harness.functions.axes import Config, axes_of
from kernsweep.harness.functions.layouts import EXAMPLE_LAYOUT, laid_out, laid_out_like
from kernsweep.harness.functions.libraries import is_floating, stored_type
from kernsweep.harness.functions.probing import Results
from kernsweep.harness.functions.shapes import Extent
from kernsweep.harness.functions.signature import TensorInput
from kernsweep.harness.functions.subject import Subject
from kernsweep.harness.model.axes import Value
from kernsweep.harness.model.declaration import Declaration
from kernsweep.harness.model.fills import Fill
from kernsweep.harness.model.op import Convention, Conventions, Expected, Implementation, Op, Step
from kernsweep.harness.model.tensors import TensorSpec, tensor

# From this many elements on, a case takes only some of the fills that others take in turn.
_MANY_ELEMENTS, _IN_TURN_FOR_MANY = 2**13, 2
# Deriving a bound costs about this much for each element, in an op's usual units.
_WORK_FOR_AN_ELEMENT = 16


def gradient_name(name: str) -> str:
    return f"grad_{name}"


class FunctionOp(Op):
    conventions = (Convention("tf32", (False, True), precision=True),)
    implementations = {  # noqa: RUF012
        "reference": Implementation("kernsweep.harness.functions.kernels:REFERENCE", "the function itself")
    }
    timed_beside = "reference"
    example = {}  # noqa: RUF012
    fill_names = fills.NAMES

    def __init__(self, name: str, summary: str, subject: Subject, strict: bool, home: str) -> None:
        """`home` is the name of the module that declares it."""
        self.subject, self.signature, self.strict, self._module = subject, subject.signature, strict, home
        self.library = subject.prober.library
        axes = tuple(axes_of(self.signature, subject.plain, subject.base))
        preload = ("torch", "torch._dynamo", *["jax"] * (self.library == "jax"))
        vars(self).update(name=name, summary=summary, axes=axes, steps=self._steps(), safe_to_preload=preload)

    def _steps(self) -> tuple[Step, ...]:
        variants, title = list(self.subject.variants()), self.subject.title
        returned, changed, differentiable, reached = (
            tuple(dict.fromkeys(name for names in column for name in names))
            for column in zip(*variants, strict=True)
        )
        if not returned and not changed:
            raise BadOp(f"{title}: the reference returns nothing and changes no input; return its result")
        inputs = tuple(self.signature.tensors)
        forward = Step("forward", "forward", inputs, (*returned, *changed))
        if not self.subject.prober.backward:
            return (forward,)
        if not reached:
            why = "NumPy has no autograd" if self.library == "numpy" else "no result has a gradient"
            raise BadOp(f"{title}: backward is true, but {why}; leave it out")
        given, wanted = (tuple(map(gradient_name, names)) for names in (differentiable, reached))
        # An input that is changed in place has a gradient on the way in, and another on the way out.
        given = tuple(f"{name}_after" if name in wanted else name for name in given)
        if taken := {*given, *wanted}.intersection((*inputs, *returned)):
            raise BadOp(f"{title}: {min(taken)} is the name of a gradient; rename that argument")
        self.output_gradients = dict(zip(differentiable, given, strict=True))
        return forward, Step("backward", "backward", (*inputs, *given), wanted)

    def configure(self, values: Mapping[str, Any]) -> Config:
        results = self.subject.results(values)
        if strangers := {*results.returned, *results.changed}.difference(self.steps[0].outputs):
            raise Mismatch(f"the reference gives {min(strangers)} only for some sizes")
        return Config(
            {axis.name: values[axis.name] for axis in self.axes}, results, self.subject.cost(values)
        )

    def own_cases(self, pins: Mapping[str, Value]) -> tuple[Sequence[Mapping[str, Value]], Sequence[str]]:
        return self.subject.sweep(pins)

    def results(self, config: Config) -> Results:
        return config._results

    def sizes(self, config: Config) -> dict[str, int]:
        return {name: vars(config)[name] for name in self.signature.sizes}

    def dtypes(self, config: Any) -> dict[str, str]:
        """As the function sees them, for its inputs and what it returns."""
        inputs = {name: self.signature.dtype_of(name, config.dtype) for name in self.signature.tensors}
        return inputs | {name: one.dtype for name, one in self.results(config).returned.items()}

    def tensors(self, config: Any) -> Mapping[str, TensorSpec]:
        results, dtypes, specs = self.results(config), self.dtypes(config), {}
        for number, (name, one) in enumerate(self.signature.tensors.items()):
            shape, dtype = one.shape_at(vars(config)), stored_type(dtypes[name])
            if config.layout == EXAMPLE_LAYOUT and one.strides:
                specs[name] = laid_out_like(shape, dtype, one.example.shape, one.strides)
            else:  # A module's own tensors are never views.
                specs[name] = laid_out(shape, dtype, "contiguous" if one.scale else config.layout, number)
        specs |= {name: tensor(one.shape, stored_type(one.dtype)) for name, one in results.returned.items()}
        for number, name in enumerate(results.differentiable, 1):
            like = specs[name]
            specs[self.output_gradients[name]] = laid_out(like.shape, like.dtype.name, config.layout, number)
        return specs | {
            gradient_name(name): tensor(specs[name].shape, dtypes[name]) for name in results.reached
        }

    def steps_for(self, config: Any) -> Sequence[Step]:
        return self.steps if self.results(config).reached else self.steps[:1]

    def outputs_for(self, config: Any, step: Step) -> Sequence[str]:
        results = self.results(config)
        return (*results.returned, *results.changed) if step is self.steps[0] else step.outputs

    def fills(self, config: Any) -> Mapping[str, Fill]:
        inputs, dtypes, sizes = dict(self.signature.tensors), self.dtypes(config), self.sizes(config)
        drawn = {name: one for name, one in inputs.items() if is_floating(dtypes[name]) and not one.make}
        ranks = {name: len(one.shape) for name, one in drawn.items() if not one.scale}
        roles = {name: fills.DATA for name, rank in ranks.items() if rank == max(ranks.values())}
        # A product of two tensors that are sparse in different places would be all zeros.
        sparse = {name for name in roles if inputs[name].shape == inputs[next(iter(roles))].shape}
        specs = self.tensors(config)
        for name in (
            map(self.output_gradients.get, self.results(config).differentiable) if self.steps[1:] else ()
        ):
            inputs[name] = TensorInput(tuple(Extent(str(size)) for size in specs[name].shape))
            roles[name], dtypes[name] = fills.GRADIENT, specs[name].dtype.name
            sparse.add(name)
        return {
            fill: {
                name: fills.content(
                    fill, one, roles.get(name, fills.WEIGHT), dtypes[name], sizes, name in sparse
                )
                for name, one in inputs.items()
            }
            for fill in fills.NAMES
            if fill != fills.EXAMPLE or self._is_the_example(config)
        }

    def default_fills(self, config: Any) -> Sequence[str]:
        others: Sequence[str] = fills.IN_TURN
        if config._cost >= _MANY_ELEMENTS and not self._is_pinned_down():
            start = zlib.crc32(repr(config).encode()) % len(others)
            others = [*others, *others][start : start + _IN_TURN_FOR_MANY]
        return (*[fills.EXAMPLE] * self._is_the_example(config), *fills.ALWAYS, *others)

    def _is_pinned_down(self) -> bool:
        """Whether there may be no small cases, to take the fills that the large ones leave."""
        least = {
            n: min(s) if isinstance(s, Sequence) else s.nearest(1) for n, s in self.signature.sizes.items()
        }
        return self.subject.cost(self.subject.base | least) >= _MANY_ELEMENTS / 8

    def _is_the_example(self, config: Any) -> bool:
        examples = [
            one for one in self.signature.tensors.values() if one.example is not None and not one.scale
        ]
        return bool(examples) and all(one.shape_at(vars(config)) == one.example.shape for one in examples)

    def work(self, config: Any) -> float:
        return _WORK_FOR_AN_ELEMENT * config._cost

    def reference(
        self, step: Step, config: Any, inputs: Any, conventions: Conventions
    ) -> Mapping[str, Expected]:
        from kernsweep.harness.functions.expected import Derivation

        return Derivation(self, step, config, inputs, conventions).expected()

    def settle(
        self,
        step: Step,
        config: Any,
        inputs: Any,
        conventions: Conventions,
        expected: Mapping[str, Expected],
        got: Any,
    ) -> Mapping[str, Expected]:
        from kernsweep.harness.functions.expected import Derivation

        return Derivation(self, step, config, inputs, conventions).settled(expected, got)

    def kernels_of(self, function: Any, declaration: Declaration | None) -> Sequence[Callable[..., Any]]:
        from kernsweep.harness.functions.kernels import ordinary_kernels

        return ordinary_kernels(self, function, declaration)

    def part(self, name: str) -> ModuleType | None:
        if name != "fuzzing":
            return sys.modules.get(self._module)
        from kernsweep.harness.functions.fuzzing import strategy

        return cast(ModuleType, SimpleNamespace(strategy=partial(strategy, self)))
