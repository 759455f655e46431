"""As much of complex numbers as rotary embeddings use. The errors of a number hold for both its parts."""

from collections.abc import Callable
from typing import Any

import torch

from kernsweep.harness.deriving.estimate import Estimate, through
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.table import Call, decomposition, rule

TAKE_COMPLEX = ("view_as_real", "clone", "cat", "index", "index_select", "slice_backward", "select_backward")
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


@decomposition("complex")
def _made(real: Tensor, imaginary: Tensor) -> Tensor:
    return torch.view_as_complex(torch.stack(torch.broadcast_tensors(real, imaginary), -1))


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
    "_conj": lambda a, b: (a, -b),
}


def in_parts(name: str, *operands: Any) -> Tensor:
    return _made(*IN_PARTS[name](*(part for one in operands for part in _parts(one))))
