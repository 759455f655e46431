"""Data with structure along each sequence, and the inputs that say where the sequences lie."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from kernsweep.harness.opkit import Fill, Made, Mixture, Pattern
from kernsweep.ops._shared.aimed import Grouping
from kernsweep.ops.attention.config import AttentionConfig
from kernsweep.ops.attention.tensors import tensors

Shape = tuple[int, int, int, int]
Maker = Callable[[Any, Shape], Any]
"""Gives sequences x heads x length x size, from a NumPy generator."""

_LAST = 128


def placed(config: AttentionConfig, contents: Mapping[str, Pattern | Mixture | Maker], is_made: bool) -> Fill:
    """A paged cache is made too where it may be, so that every slot which holds no key can be NaN."""
    fill: dict[str, Pattern | Mixture | Made] = {}
    for name, one in contents.items():
        if is_made and config.packing == "paged" and name in "kv" and isinstance(one, Pattern):
            one = partial(_drawn, one)
        fill[name] = Made(partial(_in_place, config, name, one)) if callable(one) else one
    return fill | {
        "cu_seqlens_q": Made(lambda *_: _starts(config, 0)),
        "cu_seqlens_k": Made(lambda *_: _starts(config, 1)),
        "seqlens_k": Made(lambda *_: _lengths(config, 1)),
        "page_table": Made(partial(_page_table, config)),
    }


def one_in_each_row(random: Any, shape: Shape, terms: int, value: float) -> Any:
    """Each row has a value in one column, and a column's signs alternate, so that its sums stay small.

    If a column would get more than `terms`, only the last rows, the risky ones and some others have a value.
    """
    import numpy as np

    length, size = shape[2:]
    has_one = random.random(shape[:3]) * length < terms * size
    has_one[..., Grouping((length,), (0,)).risky()] = has_one[..., -min(_LAST, terms * size // 2) :] = True
    marks = has_one[..., None] & (random.integers(size, size=(*shape[:3], 1)) == np.arange(size))
    return marks * np.where(np.logical_xor.accumulate(marks, 2), np.float32(value), np.float32(-value))


def peaked(random: Any, shape: Shape, level: float, ramp: float, peak: float) -> Any:
    """Keys whose scores, against queries of `level`, rise by `ramp`, and jump to `peak` at one late place."""
    import numpy as np

    length = shape[2]
    late = np.array([place for place in Grouping((length,), (0,)).risky() if 2 * place >= length - 1])
    heights = np.tile(np.linspace(0, ramp, length, dtype="f4"), (shape[0] * shape[1], 1))
    heads = np.arange(len(heights))
    heights[heads, late[heads % len(late)]] = peak
    noise = (random.random(shape, "f4") - 0.5) * np.float32(shape[3] ** 0.5)
    return (heights.reshape(*shape[:3], 1) + noise) * np.float32(level)


def alternating(random: Any, shape: Shape, size: float, factor: float) -> Any:
    """Positive numbers of about this size, with every other row multiplied by `factor`."""
    values = _drawn(Pattern(0.75 * size, 1.25 * size), random, shape)
    values[:, :, ::2] *= factor
    return values


def _drawn(pattern: Pattern, random: Any, shape: Shape) -> Any:
    return pattern.low + (pattern.high - pattern.low) * random.random(shape, "f4")


def _in_place(config: AttentionConfig, name: str, make: Maker, random: Any, inputs: Any) -> Any:
    import numpy as np

    shape, side, kinds = tensors(config)[name].shape, int(name in "kv"), len(config.lengths)
    whole = np.full(shape, np.nan, "f4")
    for kind, lengths in enumerate(config.lengths):
        count, within = len(range(kind, config.batch, kinds)), np.arange(lengths[side])
        if not (count and len(within)):
            continue
        values = make(random, (count, shape[1], len(within), shape[-1]))
        if config.packing == "varlen":
            whole[_starts(config, side)[kind:-1:kinds, None] + within] = values.swapaxes(1, 2)
        elif config.packing == "paged" and side:
            pages = inputs["page_table"][kind::kinds, within // config.page_size]
            whole[pages, :, within % config.page_size] = values.swapaxes(1, 2)
        else:
            whole[kind::kinds] = values
    return whole


def _lengths(config: AttentionConfig, side: int) -> Any:
    import numpy as np

    return np.resize([pair[side] for pair in config.lengths], config.batch)


def _starts(config: AttentionConfig, side: int) -> Any:
    import numpy as np

    return np.cumsum([0, *_lengths(config, side)])


def _page_table(config: AttentionConfig, random: Any, _: Any) -> Any:
    import numpy as np

    pages, shape = random.permutation(config.pages), tensors(config)["page_table"].shape
    is_used = np.arange(shape[1]) * config.page_size < _lengths(config, 1)[:, None]
    table = np.full(shape, pages[-1])
    table[is_used] = pages[: is_used.sum()]
    return table
