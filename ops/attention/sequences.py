"""A tile's sequences as dense tensors, padded with zeros, whatever their packing."""

import math
from typing import Any, NamedTuple

import numpy as np

from kernsweep.ops.attention.config import AttentionConfig

# The CPU makes what it reads, so it takes a cache's pages a few at a time.
_ELEMENTS_READ_ON_CPU = 2**13


class _Side(NamedTuple):
    """The queries, or the keys. Its arrays are on the host, with an entry for each sequence."""

    lengths: np.ndarray
    held: np.ndarray
    """How many of them are in this tile."""

    def places(self) -> np.ndarray:
        """Sequences x the longest: where a packed tensor has each, or -1."""
        within = np.arange(self.held.max(initial=0))
        return np.where(within < self.held[:, None], (np.cumsum(self.held) - self.held)[:, None] + within, -1)


class Sequences:
    def __init__(self, config: AttentionConfig, inputs: Any) -> None:
        self._config, self._inputs, self._is_packed = config, inputs, config.packing == "varlen"
        q, region = inputs["q"], inputs.region("q")
        self.first_row = region[0 if self._is_packed else 2].start if region else 0
        if self._is_packed:
            q_starts, k_starts = (self._integers(f"cu_seqlens_{side}") for side in "qk")
            held = np.diff(q_starts.clip(self.first_row, self.first_row + len(q)))
            self.queries, keys = _Side(np.diff(q_starts), held), np.diff(k_starts)
            self.first_row -= int(q_starts[0])
        else:
            self.queries = _Side(np.full(len(q), config.q_len), np.full(len(q), q.shape[2]))
            keys = (
                self._integers("seqlens_k") if config.packing == "paged" else np.full(len(q), config.kv_len)
            )
        self.keys = _Side(keys, keys)

    def read(self, name: str) -> np.ndarray:
        """Sequences x heads x length x size."""
        if self._config.packing == "paged" and name != "q":
            return self._from_pages(name)
        tensor = self._inputs[name]
        if not self._is_packed:
            return tensor
        places = self._side(name).places()
        return _zero_past(tensor[np.maximum(places, 0)], places >= 0).swapaxes(1, 2)

    def packed(self, name: str, dense: np.ndarray) -> np.ndarray:
        """The reverse of `read`."""
        if not self._is_packed:
            return dense
        places = np.flatnonzero(self._side(name).places() >= 0)
        tokens = dense.swapaxes(1, 2)
        return tokens.reshape(math.prod(tokens.shape[:2]), *tokens.shape[2:])[places]

    def _side(self, name: str) -> _Side:
        return self.keys if name in ("k", "v", "dk", "dv") else self.queries

    def _integers(self, name: str) -> np.ndarray:
        return np.asarray(self._inputs[name]).astype(np.int64)

    def _from_pages(self, name: str) -> np.ndarray:
        config, inputs, is_used = self._config, self._inputs, self.keys.places() >= 0
        size = config.head_dim if name == "k" else config.v_dim
        region = inputs.region(name) or [slice(0, n) for n in (0, config.kv_heads, config.page_size, size)]
        heads, within = region[1].stop - region[1].start, np.arange(is_used.shape[1])
        if not is_used.size:
            return np.zeros((len(is_used), heads, 0, size), like=inputs["q"])
        table = self._integers("page_table")[:, within // config.page_size]
        pages, numbers = np.unique(np.where(is_used, table, table[is_used][0]), return_inverse=True)
        at_once = max(
            (inputs.room if inputs.on_gpu else _ELEMENTS_READ_ON_CPU) // (heads * config.page_size * size), 1
        )
        parts = [
            inputs.read(name, (slice(int(near[0]), int(near[-1]) + 1), *region[1:]))[near - near[0]]
            for near in np.split(pages, np.flatnonzero(np.diff(pages // at_once)) + 1)
        ]
        slots = np.concatenate(parts).swapaxes(1, 2).reshape(-1, heads, size)
        places = numbers.reshape(table.shape) * config.page_size + within % config.page_size
        return _zero_past(slots[places], is_used).swapaxes(1, 2)


def _zero_past(tokens: np.ndarray, is_real: np.ndarray) -> np.ndarray:
    return tokens if is_real.all() else np.where(is_real[:, :, None, None], tokens, 0.0)
