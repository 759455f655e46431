"""Faults in where a head, a sequence or a page is looked for."""

import numpy as np
from numpy import ndarray

from kernsweep.ops.attention.faults.model import in_forward, plant
from kernsweep.ops.attention.kernels.flash import Flash

fault = in_forward.fault


@fault("head-mapping", lambda config: 1 < config.kv_heads < config.heads)
class head_modulo(Flash):
    """Query head h reads key head h mod kv_heads."""

    def key_heads(self) -> ndarray:
        return np.arange(self.config.heads) % self.config.kv_heads


@fault("head-mapping", lambda config: config.group > 16 and config.kv_heads > 1)
class head_tile_crosses_groups(Flash):
    """Each 16 query heads read the key head of their first."""

    def key_heads(self) -> ndarray:
        return super().key_heads()[np.arange(self.config.heads) // 16 * 16]


@fault("tail", lambda config: config.head_dim % 16 > 0 and config.head_dim > 16)
class head_dim_rounded_down(Flash):
    """Leaves out the part of q and k that follows the last 16."""

    def scores(self, q: ndarray, k: ndarray) -> ndarray:
        whole = q.shape[3] // 16 * 16
        return super().scores(q[..., :whole], k[..., :whole])


@fault("optional-argument", lambda config: config.v_dim != config.head_dim)
class scale_from_v_dim(Flash):
    """Scales by the size of a value."""

    def scores(self, q: ndarray, k: ndarray) -> ndarray:
        return super().scores(q, k) * np.float32(self.config.head_dim / self.config.v_dim) ** 0.5


@fault("layout", lambda config: config.layout == "fused_qkv" and config.packing == "dense")
class tokens_taken_as_dense(Flash):
    """Steps from token to token as if no other tensor lay between."""

    def load(self, tensor: ndarray, places: slice) -> ndarray:
        _, heads, _, size = tensor.shape
        strides = (*tensor.strides[:2], heads * size * tensor.itemsize, tensor.itemsize)
        return super().load(np.lib.stride_tricks.as_strided(tensor, strides=strides), places)


@fault("large-path", lambda config: config.batch * config.heads > 65535 and config.packing == "dense")
class grid_of_65535_heads(Flash):
    """Launches at most 65,535 pairs of a sequence and a head."""

    def sequences(self, tensor: ndarray, starts: ndarray) -> list[ndarray]:
        return [tensor[: 65535 // self.config.heads]]


@fault("large-path", lambda config: config.kv_len > 65536 and config.head_dim < 64)
class positions_in_16_bits(Flash):
    """With small heads, a key's position wraps at 65,536."""

    def load_keys(self, tensor: ndarray, keys: slice) -> ndarray:
        first = keys.start % 65536
        return super().load_keys(tensor, slice(first, first + keys.stop - keys.start))


@fault("degenerate", lambda config: config.packing == "varlen" and config.batch > 3)
class stops_at_an_empty_sequence(Flash):
    """Takes an empty sequence for the end of the batch."""

    def sequences(self, tensor: ndarray, starts: ndarray) -> list[ndarray]:
        found = super().sequences(tensor, starts)
        count = next((at for at, one in enumerate(found) if not one.size), len(found))
        return found[:count] + [one[:, :, :0] for one in found[count:]]


@plant.fault("degenerate", lambda config: config.packing == "varlen" and config.q_len != config.kv_len)
class keys_without_queries_unwritten(Flash):
    """Writes no dk and dv for a sequence that has no query."""

    def store_keys(self, gradient: ndarray, sums: ndarray) -> None:
        if self.q_len:
            super().store_keys(gradient, sums)


@fault("paging", lambda config: config.packing == "paged")
class pages_taken_in_order(Flash):
    """Looks up only every other page, and takes the next to follow it."""

    def from_pages(self, cache: ndarray, pages: ndarray, length: int) -> ndarray:
        numbers = np.arange(len(pages))
        return super().from_pages(cache, (pages[numbers // 2 * 2] + numbers % 2) % len(cache), length)


@fault("paging", lambda config: config.packing == "paged" and config.page_size & config.page_size - 1)
class slot_by_a_bit_mask(Flash):
    """Finds a key's slot as if the page's size were a power of two."""

    def from_pages(self, cache: ndarray, pages: ndarray, length: int) -> ndarray:
        keys, size = np.arange(length), cache.shape[2]
        return cache[pages[keys // size], :, keys & size - 1].swapaxes(0, 1)[None]


@fault("masked-nan", lambda config: config.packing == "paged")
class unused_slots_times_zero(Flash):
    """Multiplies the rest of the last page by weights of 0."""

    def from_pages(self, cache: ndarray, pages: ndarray, length: int) -> ndarray:
        whole = super().from_pages(cache, pages, length + -length % cache.shape[2])
        return whole[:, :, :length] + (0 * whole[:, :, length:].astype(np.float32)).sum(2, keepdims=True)
