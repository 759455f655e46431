"""`@kernsweep.reference`: a plain function as the definition of an op."""

import functools
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from kernsweep.harness.base.errors import BadOp, UsageError, suggestion
from kernsweep.harness.functions.calling import (
    name_of,
    positional_names,
    reference_invocation,
    stand_in,
    state_of,
)
from kernsweep.harness.functions.declaring import Size
from kernsweep.harness.functions.examples import is_example, read_examples
from kernsweep.harness.functions.fills import ON_REQUEST
from kernsweep.harness.functions.home import implementations_of, part_of
from kernsweep.harness.functions.libraries import (
    LIBRARIES,
    dtype_name,
    installed_libraries,
    is_module,
    named_libraries,
    to_numpy,
)
from kernsweep.harness.functions.shapes import Extent
from kernsweep.harness.functions.signature import TensorInput, read_signature
from kernsweep.harness.model.declaration import plain_kernel
from kernsweep.harness.model.op import MakesAnOp, Op

Inputs = Mapping[str, Any] | Sequence[Any]


@dataclass(frozen=True, kw_only=True)
class Options:
    sizes: Mapping[str, Size | Sequence[int] | int] | None = None
    dtype: Any = None
    layout: Any = None
    backward: bool = False
    strict: bool = False
    arrays: str | None = None
    extra_fills: Mapping[str, Callable[[Any], object]] | None = None


class Reference(MakesAnOp):
    """A function that defines an op. It stays callable as it was."""

    def __init__(self, function: Any, inputs: Inputs, options: Options, home: str) -> None:
        """`home` is the name of the module that declares it."""
        if not callable(function) or inspect.isclass(function):
            raise UsageError(
                f"the reference is {function!r}; give a function or a torch.nn.Module's instance"
            )
        functools.update_wrapper(self, function, updated=())
        self.function, self.inputs, self.options, self._home = function, inputs, options, home
        self.name = title = name_of(function)
        for name in ("backward", "strict"):
            if not isinstance(getattr(options, name), bool):
                raise UsageError(f"{title}: {name} is {getattr(options, name)!r}; use True or False")
        if options.arrays not in (None, *LIBRARIES):
            raise UsageError(
                f"{title}: arrays is {options.arrays!r}; {suggestion(str(options.arrays), LIBRARIES)}"
            )
        _check_fills(title, {} if options.extra_fills is None else options.extra_fills)
        about = (function.__doc__ or "") if inspect.isfunction(function) else ""
        self.summary = about.strip().partition("\n")[0] or f"the function {title}"
        self.implementations = implementations_of(home)
        given, dtype, layout, example_sizes = _by_name(title, function, inputs), None, None, {}
        self._libraries = (
            ["torch"] if is_module(function) else named_libraries(function) or installed_libraries()
        )
        if self._libraries == ["numpy"]:  # It may serve only for a constant, beside a tensor's methods.
            self._libraries.append("torch")
        if any(map(is_example, given.values())):
            held = {size for _, value in state_of(function).values() for size in value.shape}
            examples = read_examples(title, given, held)
            given, dtype, layout = dict(examples.inputs), examples.dtype, examples.layout
            example_sizes = dict(examples.sizes)
            self._libraries = [examples.library] if examples.library in LIBRARIES else self._libraries
        given |= _held_by(title, function, given, dtype)
        dtype, layout = (
            own if own is not None else theirs
            for own, theirs in ((options.dtype, dtype), (options.layout, layout))
        )
        self.signature = read_signature(title, given, options.sizes, dtype, layout, example_sizes)
        self.axis_names = [*self.signature.sizes, *self.signature.plain, "dtype", "layout"]
        self._invoke = reference_invocation(title, function, self.signature.order)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        return Reference, (self.function, self.inputs, self.options, self._home)

    def kernel(self, function: Any = None, /, **keywords: Any) -> Any:
        """Marks a function that is called as the reference is. The keywords are `kernsweep.kernel`'s."""
        if function is None:
            return functools.partial(self.kernel, **keywords)
        if not callable(function) or inspect.isclass(function):
            raise UsageError(
                f"{self.name}: the kernel is {function!r}; give a function or a module's instance"
            )
        if not inspect.isfunction(function) or function is self.function:
            function = stand_in(function)
        return plain_kernel(self.name, self._home, **keywords)(function)

    def part(self, name: str) -> ModuleType | None:
        return part_of(self._home, name)

    @functools.cached_property
    def op(self) -> Op:
        from kernsweep.harness.functions.op import FunctionOp
        from kernsweep.harness.functions.subject import Subject

        if "torch" not in installed_libraries():
            raise BadOp(f"{self.name}: bounds are derived with PyTorch; install kernsweep[torch]")
        options = self.options
        libraries = [options.arrays] if options.arrays else self._libraries
        subject = Subject(self.name, self.signature, self._invoke, libraries, options.backward)
        return FunctionOp(
            self.name, self.summary, subject, options.strict, self._home, options.extra_fills or {}
        )


def reference(
    inputs: Inputs,
    *,
    sizes: Mapping[str, Size | Sequence[int] | int] | None = None,
    dtype: Any = None,
    layout: Any = None,
    backward: bool = False,
    strict: bool = False,
    arrays: str | None = None,
    extra_fills: Mapping[str, Callable[[Any], object]] | None = None,
) -> Callable[[Any], Reference]:
    """Makes a PyTorch, NumPy or JAX function the definition of an op, which `kernsweep run FILE` sweeps.

    `inputs` gives each argument a shape string, a `kernsweep.Input`, or a list of plain values. `sizes`,
    `dtype` and `layout` narrow the sweep. `backward` checks gradients too. `strict` holds a kernel to the
    types that the reference itself uses. `arrays` names the function's library, if its code does not show it.
    `extra_fills` adds `nan`, `inf`, `masked` or `peaks` to the cases that pass its test of the config.
    """
    if callable(inputs):
        raise UsageError(
            '@kernsweep.reference needs the inputs, as in @kernsweep.reference({"x": "rows width"})'
        )
    options = Options(
        sizes=sizes,
        dtype=dtype,
        layout=layout,
        backward=backward,
        strict=strict,
        arrays=arrays,
        extra_fills=extra_fills,
    )
    home = sys._getframe(1).f_globals.get("__name__", "")
    return lambda function: Reference(function, inputs, options, home)


def _check_fills(title: str, given: Any) -> None:
    if not isinstance(given, Mapping) or not all(
        name in ON_REQUEST and callable(given[name]) for name in given
    ):
        raise UsageError(
            f"{title}: extra_fills is {given!r}; give any of {', '.join(ON_REQUEST)} a test of the config, "
            'as in {"nan": lambda config: True}'
        )


def _by_name(title: str, function: Any, inputs: Any) -> dict[str, Any]:
    if isinstance(inputs, Mapping):
        return dict(inputs)
    inputs = (inputs,) if is_example(inputs) else inputs
    if not isinstance(inputs, tuple | list) or not any(map(is_example, inputs)):
        raise UsageError(
            f'{title}: inputs is {inputs!r}; give a dict, as in {{"x": "rows width"}}, '
            "or a tuple of example arguments"
        )
    names = positional_names(function, len(inputs))
    return {name: one if is_example(one) else [one] for name, one in zip(names, inputs, strict=True)}


def _held_by(
    title: str, module: Any, given: Mapping[str, Any], example_type: str | None
) -> dict[str, TensorInput]:
    """A module's parameters are filled like any input. Its buffers keep their values."""
    held = {}
    learnt = dict(module.named_parameters()) if is_module(module) else {}
    for name, (own, value) in state_of(module).items():
        if name in given:
            continue
        values, dtype = to_numpy(value).copy(), dtype_name(value.dtype)
        follows = value.is_floating_point() and example_type in (None, dtype)
        scale = float(abs(values.astype(float)).max(initial=0)) or 1.0
        shape = tuple(Extent(str(size)) for size in value.shape)
        one = TensorInput(
            shape, None if follows else dtype, grad=value.requires_grad, scale=scale, example=values
        )
        is_drawn = own in learnt and value.is_floating_point()
        held[name] = one if is_drawn else replace(one, make=functools.partial(_the_same, values))
    return held


def _the_same(values: Any, *_: Any) -> Any:
    return values
