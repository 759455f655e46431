"""Planted faults and correct variants of quantising."""

from typing import Any

import torch

from kernsweep.harness.opkit import Planter
from kernsweep.ops._shared.functions import is_strided, strides_ignored, truncated, zero_from
from kernsweep.ops.quantize import LARGEST, quantize, with_torch
from kernsweep.ops.quantize.with_torch import saturated, scaled

plant = Planter(quantize)


def _is_dynamic(config: Any) -> bool:
    return bool(config.scaling != "static")


@plant.fault("rounding")
def values_truncated(x: Any, scale: Any, scaling: str, out_dtype: str, *rest: Any) -> Any:
    """Drops the low bits."""
    wide, scales = scaled(x, scale, scaling, out_dtype, *rest)
    return truncated(wide.clamp(-LARGEST[out_dtype], LARGEST[out_dtype]), getattr(torch, out_dtype)), scales


@plant.fault("rounding", lambda config: config.dtype == "bfloat16")
def rounded_twice(x: Any, scale: Any, scaling: str, out_dtype: str, *rest: Any) -> Any:
    """Rounds the quotient to bfloat16 on its way to float8."""
    wide, scales = scaled(x, scale, scaling, out_dtype, *rest)
    return saturated(wide.bfloat16(), out_dtype), scales


@plant.fault("rounding")
def subnormals_flushed(x: Any, scale: Any, scaling: str, out_dtype: str, *rest: Any) -> Any:
    """Gives zero for what is below float8's smallest normal number."""
    wide, scales = scaled(x, scale, scaling, out_dtype, *rest)
    return saturated(wide * (wide.abs() >= torch.finfo(getattr(torch, out_dtype)).tiny), out_dtype), scales


@plant.fault("nan-inf", lambda config: config.out_dtype == "float8_e4m3fn")
def overflow_gives_nan(x: Any, scale: Any, scaling: str, out_dtype: str, *rest: Any) -> Any:
    """Does not saturate, in the type that has no infinity."""
    wide, scales = scaled(x, scale, scaling, out_dtype, *rest)
    return saturated(wide.masked_fill(wide.abs() > 464, torch.nan), out_dtype), scales


@plant.fault("nan-inf", lambda config: config.out_dtype == "float8_e5m2")
def overflow_gives_infinity(*given: Any) -> Any:
    """Does not saturate, in the type that has one."""
    wide, scales = scaled(*given)
    return wide.to(torch.float8_e5m2), scales


@plant.fault("divisor", _is_dynamic)
def scale_for_240(x: Any, scale: Any, scaling: str, out_dtype: str, *rest: Any) -> Any:
    """Takes the largest number to be 240, as in AMD's float8."""
    wide, scales = scaled(x, scale, scaling, out_dtype, *rest)
    return saturated(wide * (240 / LARGEST[out_dtype]), out_dtype), scales * (LARGEST[out_dtype] / 240)


@plant.fault("rounding", lambda config: _is_dynamic(config) and config.dtype == "float16")
def scales_in_float16(*given: Any) -> Any:
    """Stores scales that have been through the input's type."""
    values, scales = with_torch.forward(*given)
    return values, scales.half().float()


@plant.fault("degenerate", _is_dynamic)
def no_floor(*given: Any) -> Any:
    """A tile of zeros gets a scale of zero."""
    return with_torch.forward(*given[:-1], 0.0)


@plant.fault("tail", lambda config: _is_dynamic(config) and config.width > 1024)
def maximum_misses_the_tail(x: Any, *rest: Any) -> Any:
    """The scales of a long row come from its whole vectors of 8 alone."""
    return with_torch.forward(x, *rest)[0], scaled(zero_from(x, x.shape[1] // 8 * 8), *rest)[1]


@plant.fault("axis-mixup", lambda config: config.scaling in ("group", "block"))
def scales_by_column(*given: Any) -> Any:
    """Writes the scales in column order."""
    values, scales = with_torch.forward(*given)
    return values, scales.T.reshape(scales.shape)


@plant.fault("layout", is_strided)
def input_taken_as_dense(x: Any, *rest: Any) -> Any:
    """Ignores x's strides."""
    return with_torch.forward(strides_ignored(x), *rest)


@plant.variant()
def by_reciprocals(*given: Any) -> Any:
    """Multiplies where the reference divides, and finds a power of two from the bits."""
    return with_torch.forward(*given)


@plant.variant()
def by_division(*given: Any) -> Any:
    """The function itself, in float32."""
    with given[0].device:
        return quantize(*given)
