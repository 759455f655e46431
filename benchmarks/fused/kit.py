"""What the audit's kernels are made from."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

import kernsweep as ks

Kernel = Callable[..., Any]


@dataclass(frozen=True)
class Subject:
    reference: Any
    right: dict[str, Kernel]
    faults: dict[str, Kernel]
    right_on_gpu: dict[str, Kernel] = field(default_factory=dict)


class Unsupported(Exception):
    """A library's kernel does not take this case."""


SUBJECTS: dict[str, Subject] = {}


def subject(
    function: Kernel, inputs: dict[str, Any], faults: str, **options: Any
) -> Callable[[Kernel], Kernel]:
    """Marks another algorithm for `function`. It gets a `Flaw` to commit, and float32 tensors.

    Besides that algorithm with no flaw, the function is itself a right kernel: as it stands, which rounds
    every step, and in float32, which rounds only its results.
    """

    def register(algorithm: Kernel) -> Kernel:
        def flawed(name: str) -> Kernel:
            return lambda *given: fused(functools.partial(algorithm, Flaw(name, case_type(given))), name)(
                *given
            )

        right = {"eager": function, "float32": fused(function), "rewritten": flawed("")}
        reference = ks.reference(inputs, **{"backward": True, **options})(function)
        SUBJECTS[function.__name__] = Subject(
            reference, right, {name: flawed(name) for name in faults.split()}
        )
        return algorithm

    return register


def case_type(arguments: Any) -> torch.dtype:
    return next(one.dtype for one in arguments if is_float(one))


def is_float(one: Any) -> bool:
    return isinstance(one, torch.Tensor) and one.is_floating_point()


def fused(function: Kernel, flaw: str = "") -> Kernel:
    def kernel(*given: Any) -> Any:
        dtype, results = case_type(given), function(*(one.float() if is_float(one) else one for one in given))
        results = list(results) if isinstance(results, tuple) else [results]
        if flaw == "truncated":
            results = [
                as_if(one, truncated(one.detach(), dtype)) if is_float(one) else one for one in results
            ]
        return tuple(one.to(dtype) if is_float(one) else one for one in results)

    return kernel


def as_if(x: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """`value`, with x's gradient."""
    return value.detach() + (x - x.detach())


def truncated(x: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    lost = {torch.float16: 13, torch.bfloat16: 16}.get(dtype, 0)
    return (x.view(torch.int32) & -(1 << lost)).view(torch.float32)


def blocks(size: int) -> list[slice]:
    """Of 32, or as many more as keeps a Python loop short."""
    step = 32 * -(-size // 256)
    return [slice(start, start + step) for start in range(0, size, step)]


@dataclass(frozen=True)
class Flaw:
    """Equal to its name. Its methods are steps that are right unless the flaw is one of theirs."""

    name: str
    dtype: torch.dtype

    def __eq__(self, other: object) -> bool:
        return self.name == other

    def __hash__(self) -> int:
        return hash(self.name)

    def stored(self, x: torch.Tensor) -> torch.Tensor:
        return x.to(self.dtype).float()

    def sum(self, x: torch.Tensor) -> torch.Tensor:
        """Along the last dimension, which is kept. The flaws leave its gradient right."""
        size, total = x.shape[-1], x.sum(-1, keepdim=True)
        if self == "sum_drops_tail":
            return as_if(total, x[..., : size - size % 32 or size].sum(-1, keepdim=True))
        if self == "sum_stops_at_65536":
            return as_if(total, x[..., :65536].sum(-1, keepdim=True))
        if self == "sum_in_16_bits":  # By 32 lanes, each in sequence.
            rows = torch.nn.functional.pad(x.detach(), (0, -size % 32)).unflatten(-1, (-1, 32))
            lanes = functools.reduce(torch.add, rows.to(self.dtype).unbind(-2))
            return as_if(total, lanes.float().sum(-1, keepdim=True))
        return total

    def matmul(self, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        size = a.shape[-1]
        if self == "tf32":
            a, b = (as_if(one, truncated(one.detach().contiguous(), torch.float16)) for one in (a, b))
        if self == "inputs_in_bfloat16":
            a, b = a.bfloat16().float(), b.bfloat16().float()
        if self == "product_drops_tail":
            a, b = a[..., : size - size % 16 or size], b[..., : size - size % 16 or size, :]
        if self == "products_summed_in_16_bits":
            total = torch.zeros(())
            for at in range(0, size, 16):
                total = self.stored(total + a.detach()[..., at : at + 16] @ b.detach()[..., at : at + 16, :])
            return as_if(a @ b, total)
        return sum(a[..., part] @ b[..., part, :] for part in blocks(a.shape[-1]))

    def weight(self, weight: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
        """A weight for each row of `like`. Its gradient is a sum over the rows."""
        rows = weight.expand(like.shape)
        if self == "weight_gradient_drops_rows":
            kept = torch.arange(len(like))[:, None] < (len(like) - len(like) % 32 or len(like))
            return torch.where(kept, rows, rows.detach())
        if self == "weight_gradient_in_16_bits" and rows.requires_grad:
            adding = Flaw("sum_in_16_bits", self.dtype)
            rows.register_hook(lambda dy: torch.cat([adding.sum(dy.T).T, torch.zeros_like(dy[1:])]))
        return rows

    def constant_if(self, name: str, x: torch.Tensor) -> torch.Tensor:
        """The flaw of this name forgets x's part in the gradient."""
        return x.detach() if self == name else x
