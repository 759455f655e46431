"""The data that shows attention's faults. q and k are sized by the scores that they should give."""

import math
from collections.abc import Mapping
from functools import lru_cache, partial

from kernsweep.harness.opkit import Fill, Mixture, Pattern
from kernsweep.ops.attention import placing
from kernsweep.ops.attention.config import AttentionConfig
from kernsweep.ops.attention.tensors import largest_operand

NAMES = ("signed", "uniform", "sparse", "wide", "rising", "jump", "negative", "positive", "huge", "masked")
_FOR_LARGE_CASES = ("signed", "uniform", "sparse", "rising", "jump", "negative", "positive", "masked")
_LARGE = 2**20
# Structured data is made whole on the host, which a case with larger tensors should not wait for.
_MOST_MADE = 2**24
# So many terms of one size can share a sum before its bound hides one: when they are equal, and when each
# is rounded to 16 bits.
_EQUAL_TERMS, _ROUNDED_TERMS = 1024, 16
_SHORT = 16

_USUAL, _ZERO = Pattern(-2, 2), Pattern(0, 0)


@lru_cache(maxsize=64)
def fills(config: AttentionConfig) -> Mapping[str, Fill]:
    size, scale = config.head_dim, abs(config.scale) or 1.0
    is_made, level = _is_made(config), 1 / math.sqrt(scale * size)
    few_queries = max(_ROUNDED_TERMS // config.group, 2)

    def spread(deviation: float) -> dict[str, Pattern]:
        most = math.sqrt(3 * deviation / (scale * math.sqrt(size)))
        return dict.fromkeys("qk", Pattern(-most, most))

    def thin(name: str, terms: int, value: float) -> Pattern | placing.Maker:
        if is_made:
            return partial(placing.one_in_each_row, terms=terms, value=value)
        length = config.kv_len if name in "kv" else config.q_len
        width = size if name in "qk" else config.v_dim
        return Pattern(-1, 1, whole=True, density=min(2 / width, terms / max(length, 1), 1))

    def peaked(ramp: float, peak: float) -> dict[str, Pattern | placing.Maker]:
        keys = partial(placing.peaked, level=math.copysign(level, config.scale), ramp=ramp, peak=peak)
        return {"q": Pattern(0.75 * level, 1.25 * level), "k": keys}

    def alternating(size: float, factor: float) -> Pattern | placing.Maker:
        return (
            partial(placing.alternating, size=size, factor=factor)
            if is_made
            else Pattern(factor * size, size)
        )

    low, huge, keys = 14 * level, math.sqrt(1e5 / scale), math.log(max(config.kv_len, 1))
    usual = {
        **spread(2),
        "v": _USUAL,
        "dy": _USUAL,
        "bias": Pattern(0.25, 0.5, spread=8) if config.bias == "alibi" else _USUAL,
        "sinks": Pattern(-2, keys + 4),
    }
    changes: dict[str, Mapping[str, Pattern | Mixture | placing.Maker]] = {
        "signed": {},
        "uniform": {
            "q": _ZERO,
            "v": thin("v", _EQUAL_TERMS, 1),
            "dy": thin("dy", few_queries, 1),
            "bias": _ZERO,
            "sinks": Pattern(-2, 0),
        },
        "sparse": {"q": thin("q", few_queries, scale**-0.5), "k": thin("k", _ROUNDED_TERMS, scale**-0.5)},
        "wide": {**spread(30), "sinks": Pattern(-100, 100)},
        "rising": peaked(4, keys + 4),
        "jump": peaked(0, 120),
        "negative": {
            "q": Pattern(low, 1.1 * low),
            "k": Pattern(-1.1 * low, -low),
            "sinks": Pattern(-220, -200),
        },
        # A score's gradient has the sign of its key, so that no sum cancels, not even dq's.
        # Half the queries are 0, since equal scores have the narrowest bound.
        "positive": {
            "q": alternating(level / 2, 0),
            "k": alternating(level / 2, -1),
            "v": alternating(64, 0),
            "dy": Pattern(1 / 64, 1 / 32),
        },
        "huge": {"q": Pattern(-huge, huge, density=min(2 / size, 1)), "k": Pattern(-huge, huge)},
        "masked": {
            "bias": Mixture(
                (_USUAL, Pattern(-2, 2, neg_inf=0.5), Pattern(0, 0, neg_inf=1)),
                max(2 * config.kv_len // 3, 1),
            )
        },
    }
    left_out = ["masked"] * (config.bias != "dense") + ["rising", "jump"] * (
        not is_made or config.kv_len <= _SHORT
    )
    return {
        name: placing.placed(config, {**usual, **changes[name]}, is_made)
        for name in NAMES
        if name not in left_out
    }


def default_fills(config: AttentionConfig) -> list[str]:
    own = fills(config)
    if max(config.scores, largest_operand(config)) < _LARGE:
        return [*own]
    return [name for name in own if name in _FOR_LARGE_CASES or (name == "wide" and "rising" not in own)]


def blind_spot(config: AttentionConfig) -> str | None:
    if not _is_made(config):
        return "it is too large for data that is aimed at single keys; check those on a smaller case"
    if config.kv_len > _EQUAL_TERMS * config.v_dim:
        return f"values of this size show the loss of only some single keys among {config.kv_len}"
    return None


def _is_made(config: AttentionConfig) -> bool:
    return largest_operand(config) <= _MOST_MADE
