"""What can send an attention kernel down another path, for `kernsweep audit --coverage`."""

from collections.abc import Mapping
from typing import Any

from kernsweep.harness.opkit import Features, Value
from kernsweep.ops._shared.features import ANY_SIZE
from kernsweep.ops.attention.config import (
    BIASES,
    CORNERS,
    LAYOUTS,
    PACKINGS,
    TYPES,
    AttentionConfig,
    usual_scale,
)

# Kernels are compiled for each size of head, so it is a choice: the two that all take, and one of each kind.
_HEADS = {"64": 64, "128": 128, "a multiple of 8": 40, "past 128": 256, "no multiple of 8": 19}
_PAGES = {"16": 16, "1": 1, "no power of two": 5, "another power of two": 256}
_WINDOWS = ("none", "left", "right", "both")
_GROUPS = ("one each", "shared by some", "shared by all")
# What an element of q or k, a score, and a sequence of its own each cost, in another op's elements.
_ELEMENT, _SCORE, _SEQUENCE = 30, 24, 2**15


def _kind_of_head(size: int) -> str:
    if size in (64, 128):
        return str(size)
    return "no multiple of 8" if size % 8 else "past 128" if size > 128 else "a multiple of 8"


def _kind_of_page(size: int) -> str:
    return str(size) if size in (1, 16) else "no power of two" if size & size - 1 else "another power of two"


def _of(config: AttentionConfig) -> dict[str, Any]:
    hides_left, hides_right = config.hides
    is_ragged, shorter = config.packing != "dense", min(config.q_len, config.kv_len)
    return {
        "head": _kind_of_head(config.head_dim),
        "values": "as keys" if config.v_dim == config.head_dim else "of another size",
        "key_heads": _GROUPS[0 if config.group == 1 else 2 if config.kv_heads == 1 else 1],
        "window": _WINDOWS[hides_left + 2 * (hides_right and config.causal == "none")],
        "own_scale": config.scale != usual_scale(config.head_dim),
        "capped": config.softcap > 0,
        "pages": _kind_of_page(config.page_size) if config.packing == "paged" else None,
        # One sequence is not ragged.
        "packing": None if is_ragged and config.batch == 1 else config.packing,
        # Queries and keys that a causal mask leaves out of every product prove little.
        "q_len": shorter if config.causal == "bottom_right" else config.q_len,
        "kv_len": shorter if config.causal == "top_left" else config.kv_len,
    }


def _values(features: Mapping[str, Any]) -> dict[str, Value]:
    size, heads, window = _HEADS[features["head"]], features["heads"], features["window"]
    q_len, kv_len = features["q_len"], features["kv_len"]
    kv_heads = 1 if features["key_heads"] == _GROUPS[2] else heads
    if features["key_heads"] == _GROUPS[1]:
        kv_heads = next((count for count in range(2, heads) if heads % count == 0), heads)
    side = kv_len * 2 // 3 if min(q_len, kv_len) <= 128 else 37
    return {
        "head_dim": size,
        "v_dim": size if features["values"] == "as keys" else 32,
        "kv_heads": kv_heads,
        "window_left": side if window in ("left", "both") else -1,
        "window_right": min(q_len // 3, 21) if window in ("right", "both") else -1,
        "scale": 0.3 if features["own_scale"] else None,
        "softcap": 30.0 * features["capped"],
        "page_size": _PAGES[features["pages"]],
    }


def _cost(config: AttentionConfig) -> float:
    rows = config.batch * max(config.heads * config.q_len, config.kv_heads * config.kv_len)
    sequences = config.batch * (config.packing != "dense")
    return max(_ELEMENT * rows * config.head_dim, _SCORE * config.scores, _SEQUENCE * sequences)


FEATURES = Features(
    {
        "dtype": TYPES,
        "layout": LAYOUTS,
        "head": [*_HEADS],
        "values": ("as keys", "of another size"),
        "key_heads": _GROUPS,
        "causal": CORNERS,
        "window": _WINDOWS,
        "own_scale": (False, True),
        "capped": (False, True),
        "bias": BIASES,
        "sinks": (False, True),
        "packing": PACKINGS,
        "pages": [*_PAGES],
    },
    {"batch": ANY_SIZE, "heads": range(1, 257), "q_len": ANY_SIZE, "kv_len": range(2, 2**25)},
    _of,
    _values,
    _cost,
)
