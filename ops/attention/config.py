"""Attention's axes, and the config that they resolve to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from kernsweep.harness.opkit import Axis, Choice, Mismatch, dtype_axis, parse_boolean, real, whole

TYPES = ("float16", "bfloat16", "float32")
LAYOUTS = ("bhsd", "bshd", "fused_qkv", "padded")
CORNERS = ("none", "top_left", "bottom_right")
BIASES = ("none", "dense", "alibi")
PACKINGS = ("dense", "varlen", "paged")

_PAGE_SIZE = 16
# Pages that no sequence owns. The unused entries of the page table point at one.
_SPARE_PAGES = 2


@dataclass(frozen=True)
class AttentionConfig:
    batch: int
    heads: int
    kv_heads: int
    q_len: int
    kv_len: int
    head_dim: int
    v_dim: int
    causal: str
    window_left: int
    window_right: int
    scale: float
    softcap: float
    bias: str
    sinks: bool
    packing: str
    page_size: int
    dtype: str
    layout: str

    @property
    def output(self) -> tuple[int, ...]:
        return self.batch, self.heads, self.q_len, self.v_dim

    @property
    def group(self) -> int:
        """The query heads that share a key head."""
        return self.heads // self.kv_heads

    @property
    def reach(self) -> tuple[int, int]:
        """How many keys a query may see on the left of its diagonal, and on the right."""
        far = self.q_len + self.kv_len
        left, right = (far if side < 0 else min(side, far) for side in (self.window_left, self.window_right))
        return left, right if self.causal == "none" else 0

    def diagonal(self, q_len: Any, kv_len: Any) -> Any:
        """The key on the first query's diagonal, in a sequence of these lengths."""
        return (kv_len - q_len) * (self.causal != "top_left")

    @property
    def hides(self) -> tuple[bool, bool]:
        """Whether, at the longest lengths, the mask hides any key on the left, and on the right."""
        (left, right), diagonal = self.reach, self.diagonal(self.q_len, self.kv_len)
        return self.q_len - 1 + diagonal > left, diagonal + right < self.kv_len - 1

    @property
    def lengths(self) -> list[tuple[int, int]]:
        """The queries and keys of the first few sequences. The others repeat these in turn."""
        q, kv = self.q_len, self.kv_len
        if self.packing == "dense" or self.batch == 1:
            return [(q, kv)]
        queries = [q - q // 3, q, 0, 1, q // 2 + 1, q - 1, q // 3, 0]
        keys = queries if q == kv else [kv - kv // 4, kv, kv // 2 + 1, 0, 1, kv // 3, kv - 1, 0]
        pairs = [
            (q if self.packing == "paged" else min(max(one, 0), q), min(max(other, 0), kv))
            for one, other in zip(queries, keys, strict=True)
        ]
        return pairs[2:] + pairs[:2] if self.batch > len(pairs) else pairs

    def over_the_batch(self, amounts: list[int]) -> int:
        """The total of an amount that is given for each of `lengths`."""
        return sum(one * len(range(at, self.batch, len(amounts))) for at, one in enumerate(amounts))

    @property
    def pages(self) -> int:
        return self.over_the_batch([-(-keys // self.page_size) for _, keys in self.lengths]) + _SPARE_PAGES

    @property
    def scores(self) -> int:
        """The pairs of a query and a key that it sees, over all heads."""
        left, right = self.reach
        pairs = [
            _pairs_up_to(self.diagonal(*own) + right, *own)
            - _pairs_up_to(self.diagonal(*own) - left - 1, *own)
            for own in self.lengths
        ]
        return self.heads * self.over_the_batch(pairs)


def _pairs_up_to(offset: int, queries: int, keys: int) -> int:
    """Those in which the key's place is at most `offset` past the query's: a triangle, cut to fit."""
    sides = (queries + offset, offset, queries + offset - keys, offset - keys)
    whole, above, beside, both = (math.comb(max(side, 0) + 1, 2) for side in sides)
    return whole - above - beside + both


def _following(name: str, leader: str, least: int, help: str, *aliases: str) -> Axis:
    help = f"{help} (default: as {leader})"
    return Axis(name, whole(least), help, derived=lambda config: getattr(config, leader), aliases=aliases)


def usual_scale(head_dim: int) -> float:
    return 1 / math.sqrt(head_dim)


AXES = (
    Axis("batch", whole(0), "number of sequences", 1),
    Axis("heads", whole(1), "query heads", 1),
    _following("kv_heads", "heads", 1, "key and value heads; they must divide heads"),
    Axis("q_len", whole(0), "queries in the longest sequence", required=True),
    _following("kv_len", "q_len", 0, "keys in the longest sequence"),
    Axis("head_dim", whole(1), "size of a query and of a key", 64),
    _following("v_dim", "head_dim", 1, "size of a value"),
    Axis("causal", Choice(CORNERS, {"false": "none"}), ", ".join(CORNERS), "none"),
    Axis("window_left", whole(-1), "keys seen before the diagonal; -1 is all", -1),
    Axis("window_right", whole(-1), "keys seen after the diagonal; -1 is all", -1),
    Axis(
        "scale",
        real(),
        "multiplies the scores (default: 1 / sqrt(head_dim))",
        derived=lambda config: usual_scale(config.head_dim),
    ),
    Axis("softcap", real(0), "c in c tanh(score / c); 0 is none", 0.0),
    Axis("bias", Choice(BIASES, {"false": "none"}), ", ".join(BIASES), "none"),
    Axis("sinks", parse_boolean, "each head has one more logit, in the denominator alone", False),
    Axis("packing", Choice(PACKINGS), ", ".join(PACKINGS), "dense"),
    Axis("page_size", whole(1), "keys in a page, where they are paged", _PAGE_SIZE),
    replace(dtype_axis(TYPES), default=TYPES[0]),
    Axis(
        "layout", Choice(LAYOUTS, {"contiguous": "bhsd"}), ", ".join(LAYOUTS), "bhsd", affects_reference=False
    ),
)


def configure(values: Mapping[str, Any]) -> AttentionConfig:
    followed = {
        "kv_heads": values["heads"],
        "kv_len": values["q_len"],
        "v_dim": values["head_dim"],
        "scale": usual_scale(values["head_dim"]),
    }
    config = AttentionConfig(
        **{**values, **{name: one for name, one in followed.items() if values[name] is None}}
    )
    if config.heads % config.kv_heads:
        raise Mismatch("kv_heads must divide heads")
    if config.bias == "dense" and config.packing != "dense":
        raise Mismatch("a dense bias needs dense packing")
    return config if config.packing == "paged" else replace(config, page_size=_PAGE_SIZE)
