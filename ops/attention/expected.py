"""What attention's outputs should be. Rows are taken in blocks, so no score matrix is ever whole."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from kernsweep.harness.opkit import Conventions, Expected, cut
from kernsweep.ops.attention.arithmetic import Precision
from kernsweep.ops.attention.block import Block, Inexact, Operands
from kernsweep.ops.attention.config import AttentionConfig
from kernsweep.ops.attention.sequences import Sequences

# A block holds some dozen matrices. On a core they stay in the cache, if that leaves enough rows for BLAS.
_SCORES_ON_CPU, _SHARE_OF_ROOM, _FEWEST_ROWS = 2**15, 2, 64
# A long sequence has at least this many blocks, so that few of the scores beyond a causal mask are computed.
_FEWEST_BLOCKS, _LONG = 8, 1024
_EMPTY_LSE = {"-inf": -np.inf, "inf": np.inf, "zero": 0.0, "any": -np.inf}


class _Place(NamedTuple):
    sequences: slice
    kv_heads: slice
    rows: slice
    keys: slice

    @property
    def of_queries(self) -> tuple[slice, ...]:
        return self.sequences, self.kv_heads, slice(None), self.rows

    @property
    def of_keys(self) -> tuple[slice, ...]:
        return self.sequences, self.kv_heads, self.keys


@np.errstate(all="ignore")
def forward(config: AttentionConfig, inputs: Any, conventions: Conventions) -> dict[str, Expected]:
    tile = _Tile(config, inputs, conventions)
    y, lse = tile.zeros(*tile.q.shape[:4], config.v_dim), tile.zeros(*tile.q.shape[:4], 1)
    factor = 1 / math.log(2) if conventions["lse_base"] == 2 else 1.0
    is_free = conventions["empty_rows"] == "any"
    for place, block in tile.blocks(v=tile.v):
        _put(y, place, _freed(block.output(), is_free and block.keys == 0))
        value = np.where(block.is_empty, _EMPTY_LSE[conventions["lse_empty"]], block.lse.value * factor)
        error = np.where(block.is_empty, 0.0, block.lse.error * factor)
        unasked = block.keys == 0 if is_free else conventions["lse_empty"] == "any" and block.is_empty
        _put(lse, place, _freed(Inexact(value, error), unasked))
    value, bound = (part[..., 0] for part in tile.joined("lse", lse))
    if config.packing == "varlen":
        value, bound = value.swapaxes(0, 1), bound.swapaxes(0, 1)
    return {"y": Expected(*tile.joined("y", y)), "lse": Expected(value, bound)}


@np.errstate(all="ignore")
def backward(config: AttentionConfig, inputs: Any, conventions: Conventions) -> dict[str, Expected]:
    """From q, k and v, with room for the errors of a saved y and lse: so a kernel may use either."""
    tile = _Tile(config, inputs, conventions)
    dy = tile.by_group(tile.sequences.read("dy"))
    found = {f"d{name}": tile.zeros(*getattr(tile, name).shape) for name in "qkv"}
    slack = np.full((*tile.k.shape[:2], 1, 1), tile.precision.underflow, like=dy)
    for place, block in tile.blocks(q=tile.q, dy=dy, k=tile.k):
        own = block.gradients(_stacked(dy[place.of_queries]))
        _put(found["dq"], place, own["dq"])
        for name in ("dk", "dv"):
            for total, share in zip(found[name], own[name], strict=True):
                total[place.of_keys] = total[place.of_keys] + share
        # A row of which nothing is required may be NaN, which a tile takes even to keys that are masked.
        is_free = block.lse.error == np.inf
        if conventions["empty_rows"] == "any":
            is_free = is_free | (block.keys == 0) & tile.is_real(place)
        slack[place[:2]] = np.where(is_free.any(2, keepdims=True), np.inf, slack[place[:2]])
    for name, (value, error) in found.items():
        found[name] = Inexact(value, error + (slack[..., None] if name == "dq" else slack))
    return {name: Expected(*tile.joined(name, one)) for name, one in found.items()}


class _Tile:
    """What belongs to the queries is held as sequences x key heads x group x length x size."""

    def __init__(self, config: AttentionConfig, inputs: Any, conventions: Conventions) -> None:
        self._config, self._inputs, self.precision = config, inputs, Precision(config, conventions)
        self.sequences = sequences = Sequences(config, inputs)
        self.q, self.k, self.v = self.by_group(sequences.read("q")), sequences.read("k"), sequences.read("v")
        self._diagonals = (
            config.diagonal(sequences.queries.lengths, sequences.keys.lengths) + sequences.first_row
        )

    def by_group(self, tensor: np.ndarray) -> np.ndarray:
        group = self._config.group
        return tensor.reshape(len(tensor), tensor.shape[1] // group, group, *tensor.shape[2:])

    def zeros(self, *shape: int) -> Inexact:
        return Inexact(np.zeros(shape, like=self.q), np.zeros(shape, like=self.q))

    def joined(self, name: str, found: Inexact) -> Inexact:
        """In the output's own shape. Where an error has overflowed, nothing is required."""
        parts = found.value, np.where(found.error == found.error, found.error, np.inf)
        shape = len(self.q), math.prod(found.value.shape[1:-2]), *found.value.shape[-2:]
        return Inexact(*(self.sequences.packed(name, part.reshape(shape)) for part in parts))

    def blocks(self, **summed: np.ndarray) -> Iterator[tuple[_Place, Block]]:
        most = self._config.group * (sum(self._config.reach) + 1)
        nonzero = {
            name: np.minimum((one != 0).sum(tuple(range(2, one.ndim - 1))), most)[:, :, None]
            for name, one in summed.items()
        }
        for place in self._places():
            own = {name: counts[place[:2]] for name, counts in nonzero.items()}
            yield place, Block(self._config, self.precision, self._operands(place, own))

    def is_real(self, place: _Place) -> np.ndarray:
        """False for the rows that pad a sequence."""
        return self._row_numbers(place) < _by_sequence(self.sequences.queries.held[place.sequences])

    def _places(self) -> Iterator[_Place]:
        (batch, kv_heads, group, queries, size), keys = self.q.shape, self.k.shape[2]
        left, right = self._config.reach
        room = self._inputs.room // _SHARE_OF_ROOM if self._inputs.on_gpu else _SCORES_ON_CPU
        # The GPU would sooner compute many scores beyond a narrow window than launch many blocks.
        band = left + right + 1 + (_LONG if self._inputs.on_gpu else _FEWEST_ROWS)
        width = min(keys, 2 * band)
        most = min(band, queries, max(queries // _FEWEST_BLOCKS, _LONG))
        step = max(min(max(room // (width + size), _FEWEST_ROWS) // group, most), 1)
        of_a_head = group * step * (width + size) + width * size
        for sequences, heads in cut((batch, kv_heads), batch * kv_heads * of_a_head / room):
            diagonals = self._diagonals[sequences]
            for first in range(0, queries * bool(batch), step):
                rows = slice(first, min(first + step, queries))
                ends = diagonals.min() + first - left, diagonals.max() + rows.stop + right
                yield _Place(sequences, heads, rows, slice(*np.clip(ends, 0, keys).tolist()))

    def _row_numbers(self, place: _Place) -> np.ndarray:
        count = place.rows.stop - place.rows.start
        return np.arange(self._config.group * count, like=self.q)[:, None] % count + place.rows.start

    def _operands(self, place: _Place, nonzero: dict[str, np.ndarray]) -> Operands:
        config, (left, right) = self._config, self._config.reach
        keys = np.arange(place.keys.start, place.keys.stop, like=self.q)
        past = keys - (self._row_numbers(place) + _by_sequence(self._diagonals[place.sequences]))
        seen = (past >= -left) & (past <= right)
        if config.packing != "dense":
            seen = (
                seen
                & (keys < _by_sequence(self.sequences.keys.lengths[place.sequences]))
                & self.is_real(place)
            )
        bias = None
        if config.bias == "dense":
            bias = Inexact(
                _stacked(self.by_group(self._inputs["bias"])[(*place.of_queries, place.keys)]), 0.0
            )
        elif config.bias == "alibi":
            # A causal kernel may add slope x key, which differs by a constant in each row.
            slopes, step = self._of_heads("bias", place), self.precision.unit + self.precision.scores
            bias = Inexact(
                -slopes * np.abs(past), 8 * step * np.abs(slopes) * max(config.q_len, config.kv_len)
            )
        sinks = self._of_heads("sinks", place) if config.sinks else None
        q, k, v = _stacked(self.q[place.of_queries]), self.k[place.of_keys], self.v[place.of_keys]
        return Operands(q, k, v, seen, bias, sinks, nonzero)

    def _of_heads(self, name: str, place: _Place) -> np.ndarray:
        values = self._inputs[name].reshape(1, -1, self._config.group, 1)[:, place.kv_heads]
        return values.repeat(place.rows.stop - place.rows.start, 2)


def _by_sequence(numbers: np.ndarray) -> np.ndarray:
    """One number if they are all the same, which spares work, and on the GPU an upload."""
    return (numbers[:1] if numbers.min() == numbers.max() else numbers).reshape(-1, 1, 1, 1)


def _stacked(tensor: np.ndarray) -> np.ndarray:
    batch, kv_heads, group, rows, size = tensor.shape
    return tensor.reshape(batch, kv_heads, group * rows, size)


def _freed(found: Inexact, is_free: Any) -> Inexact:
    return found if is_free is False else Inexact(found.value, np.where(is_free, np.inf, found.error))


def _put(totals: Inexact, place: _Place, found: Inexact) -> None:
    for total, part in zip(totals, found, strict=True):
        total[place.of_queries] = part.reshape(total[place.of_queries].shape)
