"""Runs the reference once, on plain data, to see what it returns and what it changes."""

import contextlib
import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kernsweep.harness.base.errors import BadOp, Mismatch, describe
from kernsweep.harness.functions import fills
from kernsweep.harness.functions.calling import Invocation, leaves
from kernsweep.harness.functions.libraries import BOOL, dtype_name, from_numpy, is_floating, library_of
from kernsweep.harness.functions.signature import Signature
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.fills import Made
from kernsweep.harness.model.tensors import MAX_RANK

Values = Mapping[str, Any]
"""Every size, every plain argument and `dtype`, by name."""


_UNLIKE_FILLS = ("signed", "negative", "ties")


class Raised(Mismatch):
    """The reference itself raised."""


class Output(NamedTuple):
    shape: tuple[int, ...]
    dtype: str


class Results(NamedTuple):
    returned: Mapping[str, Output]
    changed: tuple[str, ...]
    """Inputs that are written in place."""
    differentiable: tuple[str, ...]
    """Of both kinds of output, those through which gradients flow."""
    reached: tuple[str, ...]
    """The inputs at which those arrive."""


@dataclass(frozen=True)
class Prober:
    title: str
    signature: Signature
    invoke: Invocation
    library: str
    backward: bool

    def results(self, values: Values, fill: str = "signed", *, shapes_only: bool = False) -> Results:
        """Raises Mismatch. With `shapes_only` no tensor is made, where the reference can do without."""
        if self.library == "jax":
            return self._traced(values)
        if shapes_only and self.library == "torch":
            with contextlib.suppress(Mismatch):
                return self._with_torch(values, self.hollow(values), "meta")
        arrays = self.arrays(values, fill)
        if self.library == "torch":
            return self._with_torch(values, arrays, "cpu")
        copies = {name: array.copy() for name, array in arrays.items()}
        returned = self._described(self.call(values, copies))
        changed = tuple(name for name in arrays if arrays[name].tobytes() != copies[name].tobytes())
        return Results(returned, changed, (), ())

    def shapes_follow_the_data(self, values: Values) -> bool:
        with contextlib.suppress(Mismatch):
            seen = [self._described(self.call(values, self.arrays(values, fill))) for fill in _UNLIKE_FILLS]
            return any(one != seen[0] for one in seen)
        return False

    def arrays(self, values: Values, fill: str = "signed") -> dict[str, Any]:
        """On the CPU. They need not be a case's own, and so need none of the harness's compiled code."""
        signature, random, arrays = self.signature, np.random.default_rng(0), {}
        sizes = {name: values[name] for name in (*signature.sizes, *signature.plain)}
        for name, one in signature.tensors.items():
            dtype, shape = signature.dtype_of(name, values["dtype"]), one.shape_at(sizes)
            content = fills.content(fill, one, fills.DATA, dtype, sizes, sparse=False)
            if isinstance(content, Made):
                made = self._made(name, content, shape, random)
            elif is_floating(dtype):
                made = random.uniform(content.low, content.high, shape)
            else:
                made = np.floor(random.uniform(content.low * (dtype != BOOL), content.high + 1, shape))
            arrays[name] = from_numpy(made, dtype, self.library)
        return arrays

    def copy(self, array: Any) -> Any:
        """Dense, and free to be written to."""
        return array.contiguous().clone() if self.library == "torch" else array.copy()

    def call(self, values: Values, arrays: Mapping[str, Any], device: str = "cpu") -> dict[str, Any]:
        """What it returns, by name. Raises Mismatch."""
        try:
            with self._quietly(device):
                returned = dict(leaves(self.invoke({**values, **arrays}, device)))
        except Exception as error:
            raise Raised(f"the reference raised {describe(error)}") from error
        taken = {*self.signature.tensors, "config"}
        return {f"{name}_out" if name in taken else name: value for name, value in returned.items()}

    @contextlib.contextmanager
    def _quietly(self, device: str) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            stack.enter_context(np.errstate(all="ignore"))
            if self.library == "torch":
                import torch

                stack.enter_context(torch.device(device))
            yield

    def _made(self, name: str, content: Made, shape: tuple[int, ...], random: Any) -> np.ndarray:
        try:
            made = np.asarray(content.make(random, {}))
        except Exception as error:
            raise Mismatch(f"make(sizes, random) for {name} raised {describe(error)}") from error
        if made.shape != shape:
            text = self.signature.tensors[name].text
            raise Mismatch(f'make for {name} gave the shape {made.shape}, where "{text}" is {shape}')
        return made

    def hollow(self, values: Values) -> dict[str, Any]:
        import torch

        dtypes = {name: self.signature.dtype_of(name, values["dtype"]) for name in self.signature.tensors}
        return {
            name: torch.empty(one.shape_at(values), dtype=getattr(torch, dtypes[name]), device="meta")
            for name, one in self.signature.tensors.items()
        }

    def wanting_gradients(self, values: Values) -> list[str]:
        tensors = self.signature.tensors if self.backward else ()
        return [name for name in tensors if self.signature.has_gradient(name, values)]

    def _with_torch(self, values: Values, arrays: Mapping[str, Any], device: str) -> Results:
        import torch

        with torch.inference_mode(False), torch.enable_grad():
            sources = {name: arrays[name].clone().requires_grad_() for name in self.wanting_gradients(values)}
            given = {name: sources.get(name, array).clone() for name, array in arrays.items()}
            returned = self.call(values, given, device)
        described = self._described(returned)

        def is_changed(name: str) -> bool:
            # A write may leave these values as they were, and batch norm's does not count as a version.
            if given[name]._version or device != "cpu" or not given[name].numel():
                return bool(given[name]._version)
            before, after = (
                one.detach().reshape(-1).view(torch.uint8) for one in (arrays[name], given[name])
            )
            return not torch.equal(before, after)

        changed = tuple(filter(is_changed, given))
        kept = {
            name: given[name] for name in changed if all(given[name] is not one for one in returned.values())
        }
        ends = {name: one for name, one in (returned | kept).items() if one.requires_grad and sources}
        found = _leaves_behind([one.grad_fn for one in ends.values()])
        return Results(
            described, changed, tuple(ends), tuple(name for name in sources if id(sources[name]) in found)
        )

    def traced_call(self, values: Values) -> tuple[Any, dict[str, Any]]:
        """For JAX: a function of the arrays alone, and arrays for it that hold nothing."""
        import jax

        def hollow(name: str) -> Any:
            dtype = self.signature.dtype_of(name, values["dtype"])
            shape = self.signature.tensors[name].shape_at(values)
            return jax.ShapeDtypeStruct(shape, bool if dtype == BOOL else DTYPES[dtype].numpy)

        return lambda arrays: self.call(values, arrays), {
            name: hollow(name) for name in self.signature.tensors
        }

    def _traced(self, values: Values) -> Results:
        import jax

        function, arrays = self.traced_call(values)
        described: dict[str, Output] = {}
        # As for a kernel: 64 bits only where an input has them.
        with jax.enable_x64(any(one.dtype.itemsize == 8 for one in arrays.values())):
            jax.eval_shape(lambda arrays: described.update(self._described(function(arrays))), arrays)
        reached = tuple(self.wanting_gradients(values))
        floating = tuple(name for name, one in described.items() if is_floating(one.dtype) and reached)
        return Results(described, (), floating, reached)

    def _described(self, returned: Mapping[str, Any]) -> dict[str, Output]:
        for name, value in returned.items():
            if library_of(value) != self.library:
                kind = f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
                raise Mismatch(
                    f"the reference returned a {kind.removeprefix('builtins.')} for {name}; "
                    f"return {self.library} arrays, alone or in a tuple or a dict"
                )
            if dtype_name(value.dtype) not in (*DTYPES, BOOL) or value.ndim > MAX_RANK:
                raise BadOp(
                    f"{self.title}: the reference returned {name} as {dtype_name(value.dtype)}, with "
                    f"{value.ndim} dimensions; use a real type, and {MAX_RANK} dimensions at most"
                )
        return {name: Output(tuple(one.shape), dtype_name(one.dtype)) for name, one in returned.items()}

    def elements(self, values: Values) -> int:
        """Of the largest input."""
        return max(math.prod(one.shape_at(values)) for one in self.signature.tensors.values())


def _leaves_behind(nodes: list[Any]) -> set[int]:
    """The ids of the tensors at which these nodes of autograd's graph end."""
    seen = set()
    while nodes:
        if (node := nodes.pop()) is not None and node not in seen:
            seen.add(node)
            nodes += [following for following, _ in node.next_functions]
    return {id(node.variable) for node in seen if hasattr(node, "variable")}
