"""As much of complex numbers as rotary embeddings and FFTs use. A number's errors hold for both its parts."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from kernsweep.harness.deriving.arithmetic import storage
from kernsweep.harness.deriving.estimate import SIGMAS, Estimate, through
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.table import Call, decomposition, rule

_TRANSFORMS = "_fft_r2c _fft_c2r _fft_c2c"
TAKE_COMPLEX = f"""view_as_real clone copy cat index index_select slice_backward select_backward
    constant_pad_nd new_zeros zeros_like _to_copy sum {_TRANSFORMS}""".split()
"""The only rules that may be given a complex input."""


@rule("view_as_complex")
def _join(call: Call) -> Estimate:
    x = call.args[0]
    sigma, doubt = (through(lambda error: error.amax(-1), one) for one in (x.sigma, x.doubt))
    return Estimate(torch.complex(*x.value.unbind(-1)), x.dtype.to_complex(), sigma, doubt)


@rule("view_as_real")
def _split(call: Call) -> Estimate:
    x = call.args[0]
    sigma, doubt = (through(lambda error: torch.stack([error] * 2, -1), one) for one in (x.sigma, x.doubt))
    return Estimate(torch.view_as_real(x.value).clone(), x.dtype.to_real(), sigma, doubt)


@rule(_TRANSFORMS)
def _transform(call: Call) -> Estimate:
    """A transform spreads its errors evenly, so each result is allowed a share of the whole line's."""
    x, dims, value = call.args[0], call["dim"], call.run()
    dtype = x.dtype.to_real() if call.name == "_fft_c2r" else x.dtype.to_complex()
    length = math.prod((value if call.name == "_fft_c2r" else x.value).shape[dim] for dim in dims)
    # Each number of half a spectrum stands for two.
    gain = length ** (-call["normalization"] / 2) * (2 if call.name == "_fft_c2r" else 1)

    def along(terms: Tensor) -> Tensor:
        return terms.sum(dims, keepdim=True).expand(value.shape)

    # Each level of butterflies rounds a few times, and Bluestein's algorithm takes three longer transforms.
    unit = call.arithmetic.unit(dtype.to_real()) * 4 * (math.log2(length) + 2)
    size, kept = value.abs(), storage(call.arithmetic.precision, dtype.to_real())
    own = (along(x.value.abs().square()).sqrt() * gain + size.amax(dims, keepdim=True) / SIGMAS) * unit
    sigma, doubt = (through(lambda error: along(error) * (gain * 2**0.5), one) for one in (x.sigma, x.doubt))
    made = call.arithmetic.rounded(Estimate(size, dtype.to_real(), sigma, doubt), own + kept.underflow)
    return replace(
        made, value=value.sgn() * made.value if call.arithmetic.is_sampling else value, dtype=dtype
    )


@decomposition("complex")
def _made(real: Tensor, imaginary: Tensor) -> Tensor:
    return torch.view_as_complex(torch.stack(torch.broadcast_tensors(real, imaginary), -1))


@decomposition("_to_copy")
def _cast(x: Tensor, dtype: Any = None, **_: Any) -> Any:
    dtype = dtype or x.dtype
    if not (x.is_complex() or dtype.is_complex):
        return NotImplemented
    real, imaginary = (torch.as_tensor(part).to(dtype.to_real()) for part in _parts(x))
    return _made(real, imaginary) if dtype.is_complex else real.clone()


@decomposition("sum")
def _sum(x: Tensor, *how: Any, **options: Any) -> Any:
    return _made(*(part.sum(*how) for part in _parts(x))) if x.is_complex() else NotImplemented


@decomposition("full")
def _full(size: Any, number: Any, dtype: Any = None, **_: Any) -> Any:
    if not (dtype and dtype.is_complex):
        return NotImplemented
    return _made(*(torch.full(size, part, dtype=dtype.to_real()) for part in _parts(number)))


decomposition("polar")(lambda size, angle: _made(size * angle.cos(), size * angle.sin()))


def _parts(x: Any) -> Any:
    if not isinstance(x, torch.Tensor):
        return x.real, x.imag
    return torch.view_as_real(x).unbind(-1) if x.is_complex() else (x, 0)


IN_PARTS: dict[str, Callable[..., Any]] = {
    "add": lambda a, b, c, d: (a + c, b + d),
    "sub": lambda a, b, c, d: (a - c, b - d),
    "mul": lambda a, b, c, d: (a * c - b * d, a * d + b * c),
    "neg": lambda a, b: (-a, -b),
    **dict.fromkeys(("_conj", "_conj_physical"), lambda a, b: (a, -b)),
}


def in_parts(name: str, *operands: Any) -> Tensor:
    return _made(*IN_PARTS[name](*(part for one in operands for part in _parts(one))))
