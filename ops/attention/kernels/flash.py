"""Attention in NumPy as a flash kernel does it: tile by tile, with a running maximum.

It shares no code with the reference. Its methods are small so that a planted fault can replace one.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.ops.attention.config import AttentionConfig


class Flash:
    """One sequence at a time, or a whole dense batch, as sequences x heads x length x size."""

    rows_in_tile, keys_in_tile = 256, 128

    def __init__(self, config: AttentionConfig) -> None:
        self.config = config

    def forward(
        self,
        q: ndarray,
        k: ndarray,
        v: ndarray,
        bias: Any,
        sinks: Any,
        cu_seqlens_q: Any,
        cu_seqlens_k: Any,
        seqlens_k: Any,
        page_table: Any,
        y: ndarray,
        lse: ndarray,
    ) -> None:
        self.bias, self.sinks = bias, sinks
        queries = [self.sequences(one, cu_seqlens_q) for one in (q, y, _as_column(lse))]
        keys = [self.sequences(one, cu_seqlens_k) for one in (k, v)]
        if page_table is not None:
            queries = [[*one[0][:, None]] for one in queries]
            keys = [
                [self.from_pages(one, *own) for own in zip(page_table, seqlens_k, strict=True)]
                for one in (k, v)
            ]
        for q, y, lse, k, v in zip(*queries, *keys, strict=True):
            self.q_len, self.kv_len = q.shape[2], k.shape[2]
            for rows in _tiles(0, self.q_len, self.rows_in_tile):
                y[:, :, rows], lse[:, :, rows] = self.attend(self.load(q, rows), k, v, rows)

    def backward(
        self,
        q: ndarray,
        k: ndarray,
        v: ndarray,
        bias: Any,
        sinks: Any,
        cu_seqlens_q: Any,
        cu_seqlens_k: Any,
        y: ndarray,
        lse: ndarray,
        dy: ndarray,
        dq: ndarray,
        dk: ndarray,
        dv: ndarray,
    ) -> None:
        self.bias, self.sinks = bias, sinks
        queries = [self.sequences(one, cu_seqlens_q) for one in (q, y, _as_column(lse), dy, dq)]
        keys = [self.sequences(one, cu_seqlens_k) for one in (k, v, dk, dv)]
        for q, y, lse, dy, dq, k, v, dk, dv in zip(*queries, *keys, strict=True):
            self.q_len, self.kv_len = q.shape[2], k.shape[2]
            sums = np.zeros(k.shape, np.float32), np.zeros(v.shape, np.float32)
            for rows in _tiles(0, self.q_len, self.rows_in_tile):
                own = (self.load(one, rows) for one in (q, y, lse, dy))
                dq[:, :, rows] = self.differentiate(*own, k=k, v=v, rows=rows, sums=sums)
            self.store_keys(dk, sums[0])
            self.store_keys(dv, sums[1])

    def attend(self, q: ndarray, k: ndarray, v: ndarray, rows: slice) -> tuple[ndarray, ndarray]:
        peak, total = self.start((*q.shape[:3], 1))
        sums = np.zeros((*q.shape[:3], v.shape[3]), np.float32)
        for keys in self.key_tiles(rows):
            scores = self.masked(self.capped(self.scores(q, self.load_keys(k, keys))), rows, keys)
            before, peak = peak, self.raised(peak, scores)
            weights, factor = np.exp(scores - self.shift(peak)), np.exp(before - self.shift(peak))
            total = self.add_weights(total, factor, weights)
            sums = self.add_values(sums, factor, self.product(self.stored(weights), self.load_keys(v, keys)))
        return self.divided(sums, total), self.logsumexp(peak, total)

    def differentiate(self, *own: ndarray, k: ndarray, v: ndarray, rows: slice, sums: Any) -> ndarray:
        q, y, lse, dy = own
        dq, delta = np.zeros_like(q), self.delta(y, dy)
        for keys in self.key_tiles(rows):
            key_tile = self.load_keys(k, keys)
            capped = self.capped(self.scores(q, key_tile))
            p = self.probabilities(self.masked(capped, rows, keys), lse)
            dp = self.product(dy, self.load_keys(v, keys).swapaxes(2, 3))
            ds = self.stored(p * (dp - delta) * self.slope(capped))
            dq = self.add_to_queries(dq, ds, key_tile)
            self.add_to_keys(sums[0][:, :, keys], ds, q * np.float32(self.config.scale))
            self.add_to_keys(sums[1][:, :, keys], self.stored(p), dy)
        return dq * np.float32(self.config.scale)

    def sequences(self, tensor: ndarray, starts: Any) -> list[ndarray]:
        if starts is None:
            return [tensor]
        return [tensor[starts[at] : starts[at + 1]].swapaxes(0, 1)[None] for at in range(len(starts) - 1)]

    def from_pages(self, cache: ndarray, pages: ndarray, length: int) -> ndarray:
        page, slot = np.divmod(np.arange(length), cache.shape[2])
        return cache[pages[page], :, slot].swapaxes(0, 1)[None]

    def load(self, tensor: ndarray, places: slice) -> ndarray:
        return tensor[:, :, places].astype(np.float32)

    def load_keys(self, tensor: ndarray, keys: slice) -> ndarray:
        return self.load(tensor, keys)[:, self.key_heads()]

    def key_heads(self) -> ndarray:
        return np.arange(self.config.heads) // (self.config.heads // self.config.kv_heads)

    def diagonal(self) -> int:
        return 0 if self.config.causal == "top_left" else self.kv_len - self.q_len

    def window(self) -> tuple[float, float]:
        left, right = (
            np.inf if side < 0 else side for side in (self.config.window_left, self.config.window_right)
        )
        return left, right if self.config.causal == "none" else 0

    def key_range(self, rows: slice) -> tuple[int, int]:
        left, right = self.window()
        first = int(max(rows.start + self.diagonal() - left, 0))
        return first - first % self.keys_in_tile, int(min(rows.stop + self.diagonal() + right, self.kv_len))

    def key_tiles(self, rows: slice) -> Iterator[slice]:
        return _tiles(*self.key_range(rows), self.keys_in_tile)

    def distances(self, rows: slice, keys: slice) -> ndarray:
        return np.arange(keys.start, keys.stop) - np.arange(rows.start, rows.stop)[:, None] - self.diagonal()

    def sees(self, rows: slice, keys: slice) -> ndarray:
        (left, right), distances = self.window(), self.distances(rows, keys)
        return (-left <= distances) & (distances <= right)

    def product(self, one: ndarray, other: ndarray) -> ndarray:
        return one @ other

    def scores(self, q: ndarray, k: ndarray) -> ndarray:
        return self.product(q, k.swapaxes(2, 3)) * np.float32(self.config.scale)

    def capped(self, scores: ndarray) -> ndarray:
        cap = np.float32(self.config.softcap)
        return cap * np.tanh(scores / cap) if cap else scores

    def slope(self, capped: ndarray) -> Any:
        return 1 - np.square(capped / np.float32(self.config.softcap)) if self.config.softcap else 1

    def biases(self, rows: slice, keys: slice) -> Any:
        if self.config.bias == "alibi":
            return -self.bias[:, None, None] * np.abs(self.distances(rows, keys)).astype(np.float32)
        return 0 if self.bias is None else self.bias[:, :, rows, keys].astype(np.float32)

    def masked(self, scores: ndarray, rows: slice, keys: slice) -> ndarray:
        return np.where(self.sees(rows, keys), scores + self.biases(rows, keys), np.float32(-np.inf))

    def start(self, shape: tuple[int, ...]) -> tuple[ndarray, ndarray]:
        """The maximum and the sum before any key."""
        peak = np.full(shape, -np.inf if self.sinks is None else self.sinks[:, None, None], np.float32)
        return peak, np.full(shape, self.sinks is not None, np.float32)

    def raised(self, peak: ndarray, scores: ndarray) -> ndarray:
        return np.maximum(peak, scores.max(3, keepdims=True))

    def shift(self, peak: ndarray) -> ndarray:
        return np.where(np.isinf(peak), np.float32(0), peak)

    def stored(self, probabilities: ndarray) -> ndarray:
        """As they, or the scores' gradients, go into a product."""
        return probabilities

    def add_weights(self, total: ndarray, factor: ndarray, weights: ndarray) -> ndarray:
        return total * factor + weights.sum(3, keepdims=True)

    def add_values(self, sums: ndarray, factor: ndarray, share: ndarray) -> ndarray:
        return sums * factor + share

    def divided(self, sums: ndarray, total: ndarray) -> ndarray:
        return sums / np.where(total == 0, np.float32(1), total)

    def logsumexp(self, peak: ndarray, total: ndarray) -> ndarray:
        with np.errstate(divide="ignore"):
            return peak + np.log(total)

    def probabilities(self, scores: ndarray, lse: ndarray) -> ndarray:
        return np.exp(scores - self.shift(lse))

    def delta(self, y: ndarray, dy: ndarray) -> ndarray:
        return (y * dy).sum(3, keepdims=True)

    def add_to_queries(self, dq: ndarray, ds: ndarray, k: ndarray) -> ndarray:
        return dq + self.product(ds, k)

    def add_to_keys(self, sums: ndarray, weights: ndarray, rows: ndarray) -> None:
        sums += self.over_the_group(self.product(weights.swapaxes(2, 3), rows))

    def over_the_group(self, by_head: ndarray) -> ndarray:
        return by_head.reshape(len(by_head), self.config.kv_heads, self.config.group, *by_head.shape[2:]).sum(
            2
        )

    def store_keys(self, gradient: ndarray, sums: ndarray) -> None:
        gradient[...] = sums


def _tiles(first: int, end: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, end)) for start in range(first, end, size))


def _as_column(lse: ndarray) -> ndarray:
    """Shaped as y is, with one element in each row."""
    return (lse.T if lse.ndim == 2 else lse)[..., None]
