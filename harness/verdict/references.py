"""A tile's reference: from the cache where that is quicker, else computed."""

import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from kernsweep.harness.base.reference_cache import open_store
from kernsweep.harness.data.sources import Source, TileArrays
from kernsweep.harness.data.tiles import Tile
from kernsweep.harness.model.op import Conventions, Expected, Op, Step
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.model.tensors import TensorSpec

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
        key = self._key(question, tile) if read or write else ""
        if read and (arrays := self.store.get(key)) is not None:
            return Answer(inputs, _unflatten(arrays), cached=True)
        started = time.perf_counter()
        expected = self.op.reference(question.step, question.config, inputs, question.conventions)
        answer, seconds = Answer(inputs, expected, cached=False), time.perf_counter() - started
        if write and (
            self._mode == "always" or seconds > _READ_SECONDS + answer.nbytes / _READ_BYTES_PER_SECOND
        ):
            self.store.put(key, _flatten(expected))
        return answer

    def _key(self, question: Question, tile: Tile) -> str:
        axes = [getattr(question.config, axis.name) for axis in self.op.axes if axis.affects_reference]
        conventions = sorted(item for item in question.conventions.items() if item[0] != "zeroed")
        inputs = [(name, source.fingerprint(tile.get(name))) for name, source in question.sources.items()]
        facts = self._source_digest, self.op.name, question.step.name, axes, conventions, inputs, tile
        return xxhash.xxh3_128_hexdigest(repr(facts).encode())

    @cached_property
    def _source_digest(self) -> str:
        """Of the op, what ops share, and the fills: an edit to any of them starts afresh."""
        harness = Path(__file__).absolute().parent.parent
        own = Path(sys.modules[type(self.op).__module__].__file__ or "").parent
        digest = xxhash.xxh3_128()
        for folder in (own, harness.parent / "ops" / "_shared", harness / "data"):
            for path in sorted(folder.glob("*.py")):
                digest.update(path.read_bytes())
        return digest.hexdigest()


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
