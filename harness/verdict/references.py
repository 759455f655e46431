"""A tile's reference: from the cache where that is quicker, else computed."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from kernsweep.harness.base.errors import BadOp, describe
from kernsweep.harness.base.reference_cache import open_store
from kernsweep.harness.data.sources import Source, TileArrays
from kernsweep.harness.data.tiles import Tile, region_shape
from kernsweep.harness.memory.driver import DeviceFailure
from kernsweep.harness.model.op import Conventions, Expected, Op, Step
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.model.tensors import TensorSpec
from kernsweep.harness.verdict.reference_identity import ReferenceIdentity

# What reading an entry back costs, checksum included.
_READ_SECONDS, _READ_BYTES_PER_SECOND = 2e-4, 1e9
# With less work than this, in all or for each output element, no entry could beat that.
_LEAST_WORK, _LEAST_WORK_PER_ELEMENT = 2**18, 32
# `auto` stores no step that would take more of the cache than this, since a few would evict all the rest.
_LARGEST_SHARE, _BYTES_AN_ELEMENT = 1 / 256, 16


@dataclass(slots=True)
class Question:
    """All that a step's reference depends on."""

    config: Any
    step: Step
    conventions: Conventions
    specs: Mapping[str, TensorSpec]
    sources: Mapping[str, Source]


@dataclass(slots=True)
class Answer:
    inputs: TileArrays
    expected: Mapping[str, Expected]
    cached: bool

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in _flatten(self.expected).values())


class References:
    def __init__(self, op: Op, settings: Settings) -> None:
        self.op, self._mode = op, settings.cache
        self.store = open_store(settings.cache_dir)
        self._identifying = threading.Lock()
        if self.store.disabled:
            self._mode = "off"

    def worth_caching(self, question: Question) -> bool:
        if self._mode != "auto":
            return self._mode == "always"
        written = sum(spec.size for name, spec in question.specs.items() if name in question.step.outputs)
        fits = written * _BYTES_AN_ELEMENT <= _LARGEST_SHARE * self.store.limit
        return fits and self.is_heavy(question)

    def is_heavy(self, question: Question) -> bool:
        """Whether the arithmetic costs far more than moving the tensors."""
        work = self.op.work(question.config)
        return work >= _LEAST_WORK and work >= _LEAST_WORK_PER_ELEMENT * max(
            spec.size for spec in question.specs.values()
        )

    def answer(self, question: Question, tile: Tile, *, read: bool = False, write: bool = False) -> Answer:
        inputs = TileArrays(question.sources, tile)
        if read and (key := self._key(question, tile)) and (arrays := self.store.get(key)) is not None:
            return Answer(inputs, _unflatten(arrays), cached=True)
        started = time.perf_counter()
        answer = Answer(inputs, self.compute(question, inputs), cached=False)
        seconds = math.inf if self._mode == "always" else time.perf_counter() - started
        worth_keeping = write and seconds > _READ_SECONDS + answer.nbytes / _READ_BYTES_PER_SECOND
        # The key is made again, since the reference may have opened files.
        if worth_keeping and (key := self._key(question, tile)):
            self.store.put(key, _flatten(answer.expected))
        return answer

    def compute(
        self, question: Question, inputs: TileArrays, as_array: Callable[[Any], Any] = np.asarray
    ) -> dict[str, Expected]:
        step, title = question.step, f"the reference of {self.op.name}.{question.step.name}"
        try:
            expected = dict(self.op.reference(step, question.config, inputs, question.conventions))
        except (MemoryError, DeviceFailure, BadOp):
            raise
        except Exception as error:
            if inputs.on_gpu:
                raise  # The CPU will do it.
            raise BadOp(f"{title} raised {describe(error)}") from error
        for name in filter(question.specs.__contains__, self.op.outputs_for(question.config, step)):
            shape = region_shape(question.specs[name].shape, inputs.region(name))
            if not inputs.has_some(name):
                expected[name] = Expected(np.empty(shape))
            if not isinstance(one := expected.get(name), Expected):
                raise BadOp(f"{title} gave no Expected for {name}")
            if not isinstance(one.value, np.ndarray) or not isinstance(one.bound, np.ndarray | float | int):
                expected[name] = one = Expected(as_array(one.value), as_array(one.bound))
            if np.shape(one.value) != shape:
                raise BadOp(f"{title} gave {name} the shape {np.shape(one.value)}, where {shape} is needed")
            if not question.specs[name].dtype.is_float and _skips_integers(one):
                raise BadOp(f"{title} gave {name} as floats too large to be exact; give an integer array")
        return expected

    def _key(self, question: Question, tile: Tile) -> str | None:
        with self._identifying:
            identity = self._identity.digest()
        if identity is None:
            return None
        axes = [getattr(question.config, axis.name) for axis in self.op.axes if axis.affects_reference]
        conventions = sorted(item for item in question.conventions.items() if item[0] != "zeroed")
        inputs = [(name, source.fingerprint(tile.get(name))) for name, source in question.sources.items()]
        facts = identity, self.op.name, question.step.name, axes, conventions, inputs, tile
        return xxhash.xxh3_128_hexdigest(repr(facts).encode())

    @cached_property
    def _identity(self) -> ReferenceIdentity:
        return ReferenceIdentity(self.op)


def _skips_integers(expected: Expected) -> bool:
    value = expected.value
    if not isinstance(value, np.ndarray):
        return False  # On the GPU, the comparison leaves such integers to the CPU.
    if value.dtype.kind != "f" or not value.size or np.spacing(max(value.max(), -value.min())) <= 1:
        return False
    return bool((np.spacing(np.abs(value)) > np.maximum(expected.bound, 1)).any())


def _flatten(expected: Mapping[str, Expected]) -> dict[str, np.ndarray]:
    return {
        f"{name}.{part}": np.asarray(getattr(one, part))
        for name, one in expected.items()
        for part in ("value", "bound")
    }


def _unflatten(arrays: Mapping[str, np.ndarray]) -> dict[str, Expected]:
    bounds = {key.removesuffix(".bound"): array for key, array in arrays.items() if key.endswith(".bound")}
    return {
        name: Expected(arrays[f"{name}.value"], bound if bound.ndim else float(bound))
        for name, bound in bounds.items()
    }
