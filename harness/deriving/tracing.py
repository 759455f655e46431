"""Runs a reference, and hands each of its operations to a rule."""

import traceback
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch.utils._mode_utils import no_dispatch
from torch.utils._python_dispatch import TorchDispatchMode

from kernsweep.harness.deriving.arithmetic import Arithmetic
from kernsweep.harness.deriving.estimate import Estimate
from kernsweep.harness.deriving.problem import Refused, Tensor
from kernsweep.harness.deriving.rules import DECOMPOSITIONS, RULES
from kernsweep.harness.deriving.rules.complex_numbers import IN_PARTS, TAKE_COMPLEX, in_parts
from kernsweep.harness.deriving.rules.constants import integers_only, is_factory, made_from_nothing
from kernsweep.harness.deriving.rules.table import Call, each, flat
from kernsweep.harness.deriving.tracked import Tracked, track, view

# PyTorch marks these as random for the dropout that they may do; their decompositions look at its rate.
_MAY_DROP_OUT = ("_scaled_dot_product", "native_dropout")
# The place of the argument whose truths decide a shape, or a branch in Python.
_BRANCHING = {
    "nonzero": 0,
    "_local_scalar_dense": 0,
    "masked_select": 1,
    "masked_scatter": 1,
    "index": 1,
    "index_put": 1,
}
_VIEWS_THAT_COMPUTE = ("lift_fresh", "view_as_complex", "view_as_real", "_conj")


class Tracer(TorchDispatchMode):
    def __init__(self, arithmetic: Arithmetic) -> None:
        super().__init__()
        self.arithmetic = arithmetic
        self._adopted: dict[int, tuple[Tensor, Tracked]] = {}
        self._open: list[Any] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Else PyTorch loads its compiler, which takes seconds.

    # The base class also sets flags for the whole process, under which `torch.compile` in another thread
    # would quietly run the kernel under test uncompiled. The stack of modes belongs to the thread.
    def __enter__(self) -> "Tracer":
        torch._C._push_on_torch_dispatch_stack(self)
        return self

    def __exit__(self, _: Any, error: Any, trace: Any) -> None:
        torch._C._pop_torch_dispatch_stack(None)
        # Such an operation never comes here: PyTorch looks for the tensor's memory first, and finds none.
        if isinstance(error, RuntimeError) and "data is not allocated" in str(error):
            raise Refused(
                f"in `{traceback.extract_tb(trace)[-1].line}` PyTorch reads a tensor's numbers itself, "
                "as tensor_split does with its places; give it their tolist()"
            ) from None

    def adopt(self, tensor: Tensor) -> Tracked:
        """A tensor from outside is an exact constant, and is never written to."""
        if isinstance(tensor, Tracked):
            return tensor
        if id(tensor) not in self._adopted:
            if tensor.is_complex():
                parts = self.adopt(torch.view_as_real(tensor.resolve_conj()))
                with self:
                    return self.adopt(torch.view_as_complex(parts))
            kept = torch.float64 if tensor.is_floating_point() else tensor.dtype
            value = tensor.detach().to(self.arithmetic.device, kept)
            self._adopted[id(tensor)] = tensor, track(self.arithmetic.operand(value, tensor.dtype))
        return self._adopted[id(tensor)][1]

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = each(self.adopt, (args, kwargs or {}), torch.Tensor)
        return _handler(func)(self, func, args, kwargs)

    def _view(self, func: Any, args: Any, kwargs: Any) -> Any:
        memory = args[0].memory
        if func is torch.ops.aten.view.dtype and args[1] != args[0].dtype:
            raise Refused(f"the reference reads the bits of {args[0].dtype} as {args[1]}, which has no bound")
        if func is torch.ops.aten.view.dtype:
            return view(memory, args[0])
        views = func(args[0].window(memory.estimate.value), *args[1:], **kwargs)
        return each(lambda like: view(memory, like), views, torch.Tensor)

    def _reshape_in_place(self, func: Any, args: Any, kwargs: Any) -> Any:
        with no_dispatch():
            return func(*args, **kwargs)

    def _write(self, func: Any, args: Any, kwargs: Any) -> Any:
        """An operation in place, or with `out`: its plain form, and then a copy."""
        outs = [kwargs.pop(one.name) for one in func._schema.arguments if one.is_out]
        with self:
            results = getattr(torch.ops.aten, _name(func).removesuffix("_"))(*args, **kwargs)
            pairs = zip(outs or args[:1], flat(results, Tracked), strict=True)
            cast = [(target, result.to(target.dtype)) for target, result in pairs]
        for target, result in cast:
            if target.shape != result.shape:
                raise Refused(f"the reference lets {func} resize its output; give it the right shape")
            target.write(result)
        return tuple(outs) if len(outs) > 1 else cast[0][0]

    def _compute(self, func: Any, args: Any, kwargs: Any) -> Any:
        name = _name(func)
        if name not in TAKE_COMPLEX and any(one.is_complex() for one in flat(args, Tracked)):
            if name not in IN_PARTS or kwargs:
                raise Refused(
                    f"there is no bound for {func} of complex numbers; write it on their real parts"
                )
            with self:
                return in_parts(name, *args)
        if name in DECOMPOSITIONS:
            with self:
                if (result := DECOMPOSITIONS[name](*args, **kwargs)) is not NotImplemented:
                    return result
        is_table = all(one.memory.is_table for one in flat((args, kwargs), Tracked))
        with self.arithmetic.on_tables(is_table):
            result = self._by_rule(func, args, kwargs, is_table)
        return self._decompose(func, args, kwargs) if result is NotImplemented else result

    def _by_rule(self, func: Any, args: Any, kwargs: Any, is_table: bool) -> Any:
        name, arithmetic = _name(func), self.arithmetic

        def given(x: Tracked) -> Estimate:
            return arithmetic.meeting_data(x.estimate) if x.memory.is_table and not is_table else x.estimate

        def made(x: Estimate) -> Tracked:
            result = track(arithmetic.kept(x))
            result.memory.is_table &= is_table
            return result

        estimates, keywords = each(given, (args, kwargs), Tracked)
        if name in _BRANCHING:
            place = _BRANCHING[name]
            decided = each(arithmetic.decided, estimates[place], Estimate)
            estimates = (*estimates[:place], decided, *estimates[place + 1 :])
        call = Call(func, arithmetic, estimates, keywords)
        for rule in (made_from_nothing,) if is_factory(call) else (RULES.get(name), integers_only):
            if rule and (result := rule(call)) is not NotImplemented:
                return each(made, result, Estimate)
        return NotImplemented

    def _decompose(self, func: Any, args: Any, kwargs: Any) -> Any:
        """PyTorch's own account of an operation in simpler ones, which may lead back to where it began."""
        result = NotImplemented
        if func in decomposition_table and func not in self._open:
            self._open.append(func)
            outer = self.arithmetic.widened_from
            narrow = (one.dtype for one in flat(args, Tracked) if one.dtype in (torch.half, torch.bfloat16))
            self.arithmetic.widened_from = outer or next(narrow, None)
            try:
                with self:
                    result = decomposition_table[func](*args, **kwargs)
            finally:
                self._open.pop()
                self.arithmetic.widened_from = outer
        if result is NotImplemented:
            within = f", a part of {self._open[0]}" if self._open and self._open[0] is not func else ""
            raise Refused(f"there is no bound for {func}{within}; write that step with simpler operations")
        return result

    def _composite(self, func: Any, args: Any, kwargs: Any) -> Any:
        """PyTorch takes these apart itself, except inside a decomposition."""
        with self:
            return func._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)

    def _primitive(self, func: Any, args: Any, kwargs: Any) -> Any:
        with self:
            return func.prim_impl(*args, **kwargs)

    def _refuse_random(self, func: Any, args: Any, kwargs: Any) -> Any:
        raise Refused(f"the reference is random: it calls {func}; pass the random values in as an input")


def _name(func: Any) -> str:
    name: str = func.overloadpacket.__name__
    return name if func.namespace == "aten" else f"{func.namespace}.{name}"


@cache
def _handler(func: Any) -> Callable[..., Any]:
    name = _name(func)
    if func.namespace == "prims":
        return Tracer._primitive
    if torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), "CompositeImplicitAutograd"):
        return Tracer._composite
    if torch.Tag.nondeterministic_seeded in func.tags and not name.startswith(_MAY_DROP_OUT):
        return Tracer._refuse_random
    if func.namespace != "aten" or name in _VIEWS_THAT_COMPUTE:
        return Tracer._compute
    if torch.Tag.inplace_view in func.tags and name not in ("resize_", "resize_as_", "set_"):
        return Tracer._reshape_in_place
    if func.is_view or name in ("_unsafe_view", "unsafe_split"):
        return Tracer._view
    has_out = any(one.is_out for one in func._schema.arguments)
    is_in_place = name.endswith("_") and torch.Tag.inplace_view not in func.tags
    return (
        Tracer._write if has_out or (is_in_place and hasattr(torch.ops.aten, name[:-1])) else Tracer._compute
    )
