"""A fill's declarations, turned into the sources of a case's inputs."""

from collections.abc import Iterator, Mapping

import numpy as np
import xxhash

from kernsweep.harness.base.errors import BadOp, describe
from kernsweep.harness.data.generate import make_recipe
from kernsweep.harness.data.sources import Filled, Given, Source
from kernsweep.harness.data.widening import fitted
from kernsweep.harness.model.axes import format_value
from kernsweep.harness.model.fills import Fill, Made
from kernsweep.harness.model.tensors import TensorSpec


def sources_of(
    fill: Fill, specs: Mapping[str, TensorSpec], identity: str, loaded: Mapping[str, Source]
) -> dict[str, Source]:
    """They follow from `identity` and the shapes, so every worker and every repro line gets the same."""
    inputs = _Inputs(fill, specs, identity, dict(loaded))
    return {name: inputs.source(name) for name in (*inputs, *loaded)}


class _Inputs(Mapping[str, np.ndarray]):
    """Makes each when it is first asked for, so that one may be made from another."""

    def __init__(
        self, fill: Fill, specs: Mapping[str, TensorSpec], identity: str, sources: dict[str, Source]
    ) -> None:
        self._fill = {name: content for name, content in fill.items() if name in specs}
        self._specs, self._identity, self._sources = specs, identity, sources

    def __getitem__(self, name: str) -> np.ndarray:
        return self.source(name).fetch(None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._fill)

    def __len__(self) -> int:
        return len(self._fill)

    def source(self, name: str) -> Source:
        if name not in self._sources:
            content, spec = self._fill[name], self._specs[name]
            identity = f"{self._identity} {name} {spec.shape}"
            if isinstance(content, Made):
                self._sources[name] = Given.of(self._made(name, content, identity))
            else:
                self._sources[name] = Filled(spec, make_recipe(content, spec.dtype, identity))
        return self._sources[name]

    def _made(self, name: str, content: Made, identity: str) -> np.ndarray:
        spec, random = self._specs[name], np.random.default_rng(xxhash.xxh3_64_intdigest(identity.encode()))
        try:
            values = np.asarray(content.make(random, self))
        except (BadOp, MemoryError):
            raise
        except Exception as error:
            raise BadOp(f"the function that makes {name} raised {describe(error)}") from None
        if values.shape != spec.shape:
            given, needed = (format_value(shape) or "()" for shape in (values.shape, spec.shape))
            raise BadOp(f"the function that makes {name} gave the shape {given}; the case needs {needed}")
        array = fitted(values, spec)
        if not spec.dtype.is_float and spec.stored_shape == spec.shape and not np.array_equal(array, values):
            raise BadOp(f"the function that makes {name} gave values that {spec.dtype.name} cannot hold")
        return array
