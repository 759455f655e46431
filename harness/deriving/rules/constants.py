"""Operations that round nothing of their inputs: constants, integer arithmetic, and reading a value out."""

import math
from typing import Any

import torch

from kernsweep.harness.deriving.estimate import Estimate, dense, facts, if_any
from kernsweep.harness.deriving.problem import Refused
from kernsweep.harness.deriving.rules.table import Call, decomposition, each, flat, rule

# Libraries step along these in the tensor's own type, so the error is that of the larger end.
_STEPPED = ("arange", "linspace")


def is_factory(call: Call) -> bool:
    return call.func.namespace == "aten" and not call.inputs and call.name != "logspace"


def made_from_nothing(call: Call) -> Any:
    if not any(one.name == "dtype" for one in call.func._schema.arguments):
        return NotImplemented
    arithmetic = call.arithmetic
    dtype = call.kwargs.get("dtype") or call.run(device="cpu").dtype
    if dtype.is_complex:
        return NotImplemented
    value = call.run(dtype=torch.float64 if dtype.is_floating_point else dtype, device=arithmetic.device)
    if call.name.startswith("empty"):
        value.zero_()
    if not dtype.is_floating_point:
        return Estimate(value, dtype)
    made = arithmetic.constant(value, dtype)
    is_inexact = call.name in _STEPPED and (value.to(dtype) != value).any()
    if call.name.endswith("window") or is_inexact:
        return arithmetic.rounded(Estimate(value, dtype), inner=value.abs().max() * facts(dtype).roundoff)
    return made


@rule("lift_fresh lift_fresh_copy")
def _literal(call: Call) -> Estimate:
    """`torch.tensor(0.1)` arrives rounded to its type, and a kernel may have the number itself."""
    x: Estimate = call.args[0]
    if not x.is_float:
        return x
    # No one writes a number that needs more than 8 bits and happens to be exact.
    short = (
        (x.value == x.value.bfloat16()) & (x.dtype.itemsize > 2)
        | (x.value == x.value.round())
        | x.value.isnan()
    )
    sigma = dense(call.arithmetic.rounded(x, inputs=[x]).sigma, x.value).masked_fill(short, 0)
    exact = dense(call.arithmetic.constant(x.value, x.dtype).sigma, x.value)
    return Estimate(x.value, x.dtype, if_any(sigma.maximum(exact)))


def _filled(like: Any, size: Any, number: Any, dtype: Any = None, **_: Any) -> Any:
    return torch.full(size, number, dtype=dtype or like.dtype)


decomposition("_efficientzerotensor")(lambda size, dtype=None, **_: torch.zeros(size, dtype=dtype))
decomposition("new_full")(_filled)
decomposition("new_zeros new_empty")(lambda like, size, **how: _filled(like, size, 0, **how))
decomposition("new_ones")(lambda like, size, **how: _filled(like, size, 1, **how))
decomposition("full_like")(lambda like, number, **how: _filled(like, like.shape, number, **how))
decomposition("zeros_like empty_like zero")(lambda like, **how: _filled(like, like.shape, 0, **how))
decomposition("ones_like")(lambda like, **how: _filled(like, like.shape, 1, **how))


@decomposition("fill")
def _fill(like: Any, value: Any) -> Any:
    is_tensor = isinstance(value, torch.Tensor)
    return value.to(like.dtype).expand(like.shape).clone() if is_tensor else _filled(like, like.shape, value)


def integers_only(call: Call) -> Any:
    """Any operation from integers to integers is exact, and nothing is known of it once an input is not."""
    if call.func.namespace != "aten" or any(x.is_float or x.dtype.is_complex for x in call.inputs):
        return NotImplemented
    result = call.run()
    if any(one.is_floating_point() or one.is_complex() for one in flat(result, torch.Tensor)):
        return NotImplemented
    doubts = [x.doubt > 0 for x in call.inputs if x.doubt is not None]
    is_pointwise = torch.Tag.pointwise in call.func.tags
    if doubts and {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output} & set(call.func.tags):
        call.arithmetic.lost_track |= any(marks.any() for marks in doubts)

    def estimate(value: Any) -> Estimate:
        doubt = dense(None, value) if doubts else None
        for marks in doubts:
            doubt = dense(doubt, value).masked_fill(marks if is_pointwise else marks.any(), math.inf)
        return Estimate(value, value.dtype, None, if_any(doubt))

    return each(estimate, result, torch.Tensor)


@rule("_local_scalar_dense")
def _item(call: Call) -> Any:
    x = call.args[0]
    # A plain number is allowed its own rounding wherever it is used, and no more.
    if x.sigma is not None and x.sigma > dense(call.arithmetic.constant(x.value, x.dtype).sigma, x.value):
        raise Refused(
            "the reference calls item() on a rounded number, which loses its error; keep it a tensor"
        )
    call.arithmetic.lost_track |= if_any(x.doubt) is not None
    return x.value.item()


@rule("_assert_async _assert_tensor_metadata")
def _assertion(call: Call) -> None:
    if call.name == "_assert_async":
        call.run()
