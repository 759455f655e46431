"""Cuts a step by sequence and key head, and forward by query too."""

import itertools
from collections.abc import Iterator

from kernsweep.harness.opkit import cut
from kernsweep.ops.attention.config import AttentionConfig

Tile = dict[str, tuple[slice, ...]]

_ALL = slice(None)


def tiles(config: AttentionConfig, count: int, by_query: bool) -> list[Tile]:
    """Each tile reads all of a head's keys, so one has at least as many rows as a key has elements."""
    rows = max(config.q_len * config.group // config.head_dim, 1) if by_query else 1
    parts = min(rows, max(config.q_len, 1))
    boxes = cut((config.batch, config.kv_heads, parts), count)
    if config.packing == "varlen":
        return list(_packed(config, boxes, parts))
    return [_dense(config, batch, heads, _share(part, parts, config.q_len)) for batch, heads, part in boxes]


def _share(part: slice, parts: int, length: int, first: int = 0) -> slice:
    return slice(first + part.start * length // parts, first + part.stop * length // parts)


def _query_heads(config: AttentionConfig, kv_heads: slice) -> slice:
    return slice(kv_heads.start * config.group, kv_heads.stop * config.group)


def _dense(config: AttentionConfig, sequences: slice, kv_heads: slice, rows: slice) -> Tile:
    heads = _query_heads(config, kv_heads)
    return {
        **dict.fromkeys(("q", "y", "lse", "dy", "dq"), (sequences, heads, rows)),
        **dict.fromkeys(("k", "v", "dk", "dv"), (_ALL if config.packing == "paged" else sequences, kv_heads)),
        "bias": (sequences, heads, rows) if config.bias == "dense" else (heads,),
        "sinks": (heads,),
        **dict.fromkeys(("seqlens_k", "page_table"), (sequences,)),
    }


def _packed(config: AttentionConfig, boxes: list[tuple[slice, ...]], parts: int) -> Iterator[Tile]:
    q_starts, k_starts = (
        [0, *itertools.accumulate(itertools.islice(itertools.cycle(side), config.batch))]
        for side in zip(*config.lengths, strict=True)
    )
    for sequences, kv_heads, part in boxes:
        first, heads = q_starts[sequences.start], _query_heads(config, kv_heads)
        rows = _share(part, parts, q_starts[sequences.stop] - first, first)
        keys = slice(k_starts[sequences.start], k_starts[sequences.stop])
        yield {
            **dict.fromkeys(("q", "y", "dy", "dq"), (rows, heads)),
            **dict.fromkeys(("k", "v", "dk", "dv"), (keys, kv_heads)),
            "lse": (heads, rows),
            **dict.fromkeys(("bias", "sinks"), (heads,)),
            **dict.fromkeys(("cu_seqlens_q", "cu_seqlens_k"), (slice(sequences.start, sequences.stop + 1),)),
        }
