"""Launches norms.cu, which takes any shape and layout and is compiled once for each dtype."""

from pathlib import Path
from typing import Any, NamedTuple

import kernsweep as ks
from kernsweep.ops._shared.cuda import groups
from kernsweep.ops._shared.cuda.groups import Dims, spread_over, strides_of

SOURCE = ks.CudaSource(Path(__file__).with_name("norms.cu"))


class Norm(NamedTuple):
    shape: Dims
    dtype: str
    parameter_type: str
    parameter_dims: Dims
    statistic_dims: Dims
    """The dimensions of x that the parameters, and the statistics, have."""

    def compile(self, measures: bool = True) -> None:
        for name in (
            "forward",
            *(("input_gradient", "parameter_gradients") if measures else ("fixed_backward",)),
        ):
            SOURCE.compile(self._kernel(name))

    def forward(
        self,
        full_size: tuple[Any, Any],
        parameters: tuple[Any, Any],
        saved: tuple[Any, Any],
        running: tuple[Any, Any, Any, Any] = (None, None, None, None),
        *,
        epsilon: float,
        momentum: float = 0.0,
        measures: bool = True,
        centred: bool = True,
    ) -> None:
        """Takes x and y; weight and bias; mean and rstd; the running mean and variance, old and then new."""
        x, y = full_size
        arguments = x, y, *parameters, *saved, *running, epsilon, momentum, measures, centred
        # With nothing to reduce, each element is a group and so gets a thread.
        kept = self.statistic_dims if measures else tuple(range(len(self.shape)))
        self._launch("forward", kept, (x, y, y), arguments)

    def backward(
        self, x: Any, weight: Any, dy: Any, mean: Any, rstd: Any, dx: Any, dweight: Any, dbias: Any
    ) -> None:
        self._launch("input_gradient", self.statistic_dims, (x, dy, dx), (x, weight, dy, mean, rstd, dx))
        if dweight is not None or dbias is not None:
            arguments = x, dy, mean, rstd, dweight, dbias
            self._launch("parameter_gradients", self.parameter_dims, (x, dy, dy), arguments)

    def fixed_backward(
        self, x: Any, weight: Any, mean: Any, variance: Any, dy: Any, dx: Any, dweight: Any, dbias: Any,
        epsilon: float,
    ) -> None:  # fmt: skip
        arguments = x, weight, mean, variance, dy, dx, dweight, dbias, epsilon
        self._launch("fixed_backward", self.parameter_dims, (x, dy, dx), arguments)

    def _kernel(self, name: str) -> str:
        return f"norm_{name}<{self.dtype}, {self.parameter_type}>"

    def _launch(self, name: str, kept: Dims, full_size: tuple[Any, ...], arguments: tuple[Any, ...]) -> None:
        reduced = tuple(dim for dim in range(len(self.shape)) if dim not in kept)
        small = (spread_over(self.shape, dims) for dims in (self.parameter_dims, self.statistic_dims))
        strides = (*map(strides_of, full_size), *small)
        groups.launch(SOURCE, self._kernel(name), self.shape, reduced, strides, *arguments)
