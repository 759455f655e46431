"""A right matmul in many small methods, for faults and variants to replace one at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import DTYPES, Planter, Where
from kernsweep.ops.matmul.config import MatmulConfig

plant = Planter("matmul", ("forward",))


def filled(test: Where = lambda config: True, **values: Any) -> Where:
    """The configs with something to multiply that pass the test, and have these values or one of a tuple."""
    wanted = {name: one if isinstance(one, tuple) else (one,) for name, one in values.items()}
    return lambda config: (
        config.multiplications > 0
        and all(getattr(config, name) in one for name, one in wanted.items())
        and test(config)
    )


def rounded(values: ndarray, dtype: str) -> ndarray:
    return values.astype(DTYPES[dtype].numpy).astype(values.dtype)


class Model:
    """Between `load` and `store`, every tensor has three dimensions."""

    def __init__(self, config: MatmulConfig) -> None:
        self.config = config
        # float64 holds any sum of int8 products.
        self.wide: Any = (
            np.float64 if config.dtype == "float64" or config.out_dtype == "int32" else np.float32
        )

    def forward(
        self, a: ndarray, b: ndarray, c: Any, bias: Any, scale_a: Any, scale_b: Any, y: ndarray
    ) -> None:
        given = {"a": a, "b": b, "c": c, "bias": bias, "scale_a": scale_a, "scale_b": scale_b}
        self.tensors = {name: self.load(name, one) for name, one in given.items() if one is not None}
        self.store(y, self.epilogue(self.sum_over(self.spans())))

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return tensor.astype(self.wide)[(None,) * (3 - tensor.ndim)]

    def store(self, y: ndarray, values: ndarray) -> None:
        y[...] = values.reshape(y.shape)

    def depth(self) -> int:
        """How much of k is multiplied at a time. It never crosses from one block of scales to the next."""
        return max(self.config.k, 1)

    def spans(self) -> Iterator[slice]:
        k, depth = self.config.k, self.depth()
        block = self.config.block if self.config.scaling == "block" else max(k, 1)
        for first in range(0, k, block):
            end = min(first + block, k)
            yield from (slice(at, min(at + depth, end)) for at in range(first, end, depth))

    def sum_over(self, spans: Any) -> ndarray:
        total = np.zeros((max(self.config.batch, 1), self.config.m, self.config.n), self.wide)
        for span in spans:
            total = self.add(total, self.part(span))
        return total

    def part(self, span: slice) -> ndarray:
        product = self.multiply(self.tensors["a"][..., span], self.tensors["b"][:, span])
        scale_a, scale_b = self.scales(span.start // self.config.block * (self.config.scaling == "block"))
        return product * scale_a * scale_b

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        return a @ b

    def add(self, total: ndarray, part: ndarray) -> ndarray:
        return total + part

    def scales(self, block: int) -> tuple[Any, Any]:
        if self.config.scaling == "none":
            return 1, 1
        scale_a, scale_b = self.tensors["scale_a"][..., block, None], self.tensors["scale_b"][:, block, None]
        return scale_a, scale_b[..., self.column_blocks()] if self.config.scaling == "block" else scale_b

    def column_blocks(self) -> ndarray:
        return np.arange(self.config.n) // self.config.block

    def addend(self) -> Any:
        return self.config.beta * self.tensors.get("c", 0) + self.tensors.get("bias", 0)

    def epilogue(self, total: ndarray) -> ndarray:
        return self.config.alpha * total + self.addend()


class SplitK(Model):
    """Each of four splits has a share of the tiles along k, and their sums are added at the end."""

    splits = 4

    def depth(self) -> int:
        return max(-(-self.config.k // (16 * self.splits)), 1) * 16

    def sum_over(self, spans: Any) -> ndarray:
        spans = list(spans)
        share = -(-len(spans) // self.splits)
        return self.reduce([Model.sum_over(self, spans[at * share :][:share]) for at in range(self.splits)])

    def reduce(self, partials: list[ndarray]) -> ndarray:
        return sum(partials[1:], partials[0])
