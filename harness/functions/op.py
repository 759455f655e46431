"""The ordinary op that a function becomes."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any, ClassVar, cast

from kernsweep.harness.base.errors import BadOp, Mismatch
from kernsweep.harness.deriving.problem import Precision
from kernsweep.harness.functions import fills
from kernsweep.harness.functions.axes import Config, axes_of
from kernsweep.harness.functions.filling import default_fills_of, fills_of
from kernsweep.harness.functions.home import implementations_of, part_of
from kernsweep.harness.functions.independence import Dims, Independence
from kernsweep.harness.functions.layouts import EXAMPLE_LAYOUT, laid_out, laid_out_like
from kernsweep.harness.functions.libraries import gradient_name, stored_type
from kernsweep.harness.functions.probing import Results
from kernsweep.harness.functions.subject import Subject
from kernsweep.harness.functions.sweeping import default_sweep
from kernsweep.harness.model.axes import Value
from kernsweep.harness.model.declaration import Declaration
from kernsweep.harness.model.fills import Fill
from kernsweep.harness.model.op import Convention, Conventions, Expected, Op, Step
from kernsweep.harness.model.tensors import TensorSpec, tensor

Answers = Mapping[str, Expected]

# Deriving a bound costs about this much for each element, in an op's usual units.
_WORK_FOR_AN_ELEMENT = 16


class FunctionOp(Op):
    conventions: ClassVar[tuple[Convention, ...]] = (Convention("tf32", (False, True), precision=True),)
    gpu_pieces = 8
    timed_beside: ClassVar[str | None] = "reference"
    example = {}  # noqa: RUF012
    fill_names: ClassVar[tuple[str, ...]] = fills.NAMES

    def __init__(
        self,
        name: str,
        summary: str,
        subject: Subject,
        strict: bool,
        home: str,
        extra_fills: Mapping[str, Callable[[Any], object]],
    ) -> None:
        """`home` is the name of the module that declares it."""
        self.subject, self.signature, self.strict, self.home = subject, subject.signature, strict, home
        self.extra_fills = extra_fills
        self.library, self._independence = subject.prober.library, Independence(subject)
        axes = tuple(axes_of(self.signature, subject.plain, subject.base))
        is_torch = self.library == "torch"
        vars(self).update(
            name=name,
            summary=summary,
            axes=axes,
            implementations=implementations_of(home),
            package=getattr(sys.modules.get(home), "__package__", None) or home,
            steps=self._steps(),
            safe_to_preload=("torch", "torch._dynamo", *["jax"] * (self.library == "jax")),
            judges_on_gpu=is_torch,
            bound_method="propagated" if is_torch else "sampled",
        )
        subject.shared.forget_the_changed()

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
        # Other sizes may reach other inputs.
        sources = (name for name in inputs if self.signature.has_gradient(name, {"dtype": "float32"}))
        given, wanted = (tuple(map(gradient_name, names)) for names in (differentiable, sources))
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
        if results.reached and (strangers := {*results.differentiable}.difference(self.output_gradients)):
            raise Mismatch(f"the reference gives {min(strangers)} a gradient only for some sizes")
        return Config({axis.name: values[axis.name] for axis in self.axes}, results)

    def own_cases(self, pins: Mapping[str, Value]) -> tuple[Sequence[Mapping[str, Value]], Sequence[str]]:
        return default_sweep(self.subject, pins)

    def results(self, config: Config) -> Results:
        return config._results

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
        return fills_of(self, config)

    def default_fills(self, config: Any) -> Sequence[str]:
        return default_fills_of(self, config)

    def independent_dims(self, config: Any, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        outputs = self.tensors(config).keys() & self.outputs_for(config, step)
        return _side_by_side([dims for dims in self._cuts(config, step) if outputs <= dims.keys()])

    def sample_dims(self, config: Any, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        """A weight's gradient sums over all the rows, but the rows' own gradients can still be sampled."""
        return self.independent_dims(config, step) or _side_by_side(self._cuts(config, step)[:1])

    def _cuts(self, config: Any, step: Step) -> list[Dims]:
        """For each size along which any of the step's outputs splits, the tensors to cut."""
        results, cuts = self.results(config), list[Dims]()
        for size in (size for size in self.signature.sizes if vars(config)[size] > 1):
            inputs, outputs = self._independence.along(size, vars(config))
            if (
                step is self.steps[0]
                and outputs
                and all(name in outputs for name in {*results.changed} & {*inputs})
            ):
                cuts.append({**inputs, **outputs})
            elif step is not self.steps[0] and outputs.keys() >= {*results.differentiable}:
                given = {self.output_gradients[name]: outputs[name] for name in results.differentiable}
                wanted = {gradient_name(name): inputs[name] for name in results.reached if name in inputs}
                cuts += [{**inputs, **given, **wanted}] * bool(wanted)
        return cuts

    def work(self, config: Any) -> float:
        return _WORK_FOR_AN_ELEMENT * self.subject.cost(vars(config))

    def reference(self, step: Step, config: Any, inputs: Any, conventions: Conventions) -> Answers:
        return self._derivation(step, config, inputs, conventions).expected()

    def settle(
        self, step: Step, config: Any, inputs: Any, conventions: Conventions, expected: Answers, got: Any
    ) -> Answers:
        return self._derivation(step, config, inputs, conventions).settled(expected, got)

    def describe_failure(
        self, step: Step, config: Any, inputs: Any, conventions: Conventions, expected: Answers, got: Any
    ) -> str | None:
        return self._derivation(step, config, inputs, conventions).account(expected, got)

    def precision(self, config: Any, conventions: Conventions) -> Precision:
        declared = {name: conventions[name] for name in ("accumulate", "flush_subnormals", "tf32")}
        return Precision(config.dtype, self.strict, **declared)

    def _derivation(self, step: Step, config: Any, inputs: Any, conventions: Conventions) -> Any:
        from kernsweep.harness.functions.expected import Derivation

        return Derivation(self, step, config, inputs, conventions)

    def marking(self, step: str = "") -> str:
        return f"@{self.name}.kernel" + ", or give it to check" * (not step)

    def kernels_of(self, function: Any, declaration: Declaration | None) -> Sequence[Callable[..., Any]]:
        from kernsweep.harness.functions.kernels import ordinary_kernels

        return ordinary_kernels(self, function, declaration)

    def part(self, name: str) -> ModuleType | None:
        if name != "fuzzing":
            return part_of(self.home, name)
        from kernsweep.harness.functions.fuzzing import strategy

        return cast(ModuleType, SimpleNamespace(strategy=partial(strategy, self)))


def _side_by_side(cuts: Sequence[Dims]) -> dict[str, tuple[int | None, ...]]:
    return {name: tuple(dims.get(name) for dims in cuts) for dims in cuts for name in dims}
