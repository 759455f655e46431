"""Planted faults and correct variants of the gated linear units."""

from typing import Any

from kernsweep.harness.opkit import Planter
from kernsweep.ops._shared.functions import as_if, is_strided, strides_ignored, truncated, upstream, zero_from
from kernsweep.ops.glu import glu, with_torch

plant = Planter(glu)


def _is_silu(config: Any) -> bool:
    return bool(config.activation == "silu")


@plant.fault("tail", lambda config: config.width == 768 and config.dtype == "bfloat16")
def width_768_partly_written(*given: Any) -> Any:
    """A bfloat16 path for whole vectors covers only the largest power of two."""
    return zero_from(glu(*given), 512)


@plant.fault("size-threshold", lambda config: config.rows > 65535)
def rows_past_the_grid(*given: Any) -> Any:
    """Has a block for each row, in a grid that ends at 65,535."""
    return zero_from(glu(*given), 65535, 0)


@plant.fault("axis-mixup", lambda config: config.gate == "second")
def gate_always_first(x: Any, activation: str, gate: str) -> Any:
    """Ignores the order of the halves."""
    return glu(x, activation, "first")


@plant.fault("formula", lambda config: config.activation == "gelu")
def gelu_by_tanh(x: Any, activation: str, gate: str) -> Any:
    """Gives the tanh approximation for the exact GELU."""
    return glu(x, "gelu_tanh", gate)


@plant.fault("nan-inf", _is_silu)
def exponential_overflows(x: Any, activation: str, gate: str) -> Any:
    """Takes the sigmoid as exp(x) / (1 + exp(x))."""
    gates, values = with_torch.gates_and_values(x.float(), gate)
    return (gates * gates.exp() / (1 + gates.exp()) * values).to(x.dtype)


@plant.fault("formula", _is_silu)
def gradient_lacks_the_sigmoids_slope(x: Any, activation: str, gate: str) -> Any:
    """Backward takes the sigmoid for a constant."""
    gates, values = with_torch.gates_and_values(x.float(), gate)
    return (gates * gates.sigmoid().detach() * values).to(x.dtype)


@plant.fault("formula")
def inputs_clamped(x: Any, *rest: Any) -> Any:
    """Clamps its inputs at 88, to spare the exponential."""
    return glu(as_if(x, x.clamp(-88, 88)), *rest)


@plant.fault("layout", is_strided)
def input_taken_as_dense(x: Any, *rest: Any) -> Any:
    """Ignores x's strides."""
    return glu(strides_ignored(x), *rest)


@plant.fault("upstream-gradient", is_strided)
def gradient_taken_as_dense(*given: Any) -> Any:
    """Ignores the strides of the result's gradient."""
    return upstream(glu(*given), strides_ignored)


@plant.fault("rounding", lambda config: config.dtype == "bfloat16")
def result_truncated(x: Any, *rest: Any) -> Any:
    """Drops the low bits of each result."""
    return truncated(glu(x.float(), *rest), x.dtype)


@plant.variant()
def in_float32(*given: Any) -> Any:
    """Rounds once, and makes the activations from erfc and the sigmoid."""
    return with_torch.forward(*given)


@plant.variant()
def activation_rounded(*given: Any) -> Any:
    """Rounds the activation to the tensor's type before the product."""
    return glu(*given)
