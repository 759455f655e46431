"""Tests on a config, which say where a fault lives or what a narrow kernel supports."""

import math

from kernsweep.harness.opkit import DTYPES, Where
from kernsweep.ops._shared.windows import extent
from kernsweep.ops.pooling.config import PoolingConfig


def both(*tests: Where) -> Where:
    return lambda config: all(test(config) for test in tests)


def having(**fields: object) -> Where:
    return lambda config: all(getattr(config, name) == value for name, value in fields.items())


def of_rank(rank: int) -> Where:
    return lambda config: len(config.window) == rank


maximum = having(mode="max")
indexed = having(mode="max", with_indices=True)
inference = having(mode="max", with_indices=False)
channels_last = having(layout="channels_last")
ceil = having(ceil_mode=True)


def average(config: PoolingConfig) -> bool:
    return config.mode != "max"


def floating(config: PoolingConfig) -> bool:
    return DTYPES[config.dtype].is_float


def integer(config: PoolingConfig) -> bool:
    return not floating(config)


def half(config: PoolingConfig) -> bool:
    return config.dtype in ("float16", "bfloat16")


def padded(config: PoolingConfig) -> bool:
    return any(config.pad + config.pad_end)


def uneven_pads(config: PoolingConfig) -> bool:
    return config.pad != config.pad_end


def dilated(config: PoolingConfig) -> bool:
    return max(config.dilation) > 1


def extents(config: PoolingConfig) -> list[int]:
    return list(map(extent, config.window, config.dilation))


def overlapping(config: PoolingConfig) -> bool:
    return any(stride < reach for stride, reach in zip(config.stride, extents(config), strict=True))


def tap_count(config: PoolingConfig) -> int:
    return math.prod(config.window)


def filled(config: PoolingConfig) -> bool:
    return 0 not in config.input + config.output


def small(config: PoolingConfig) -> bool:
    return math.prod(config.input) < 2**16


def plain_2d(config: PoolingConfig) -> bool:
    """What a first kernel supports: dense 2-D windows, even pads of at most half, contiguous float32."""
    layouts = {config.layout, config.y_layout, config.dy_layout, config.dx_layout}
    return (
        len(config.window) == 2
        and config.dtype == "float32"
        and layouts == {"channels_first"}
        and not (config.ceil_mode or dilated(config) or uneven_pads(config))
        and all(2 * pad <= window for pad, window in zip(config.pad, config.window, strict=True))
        and filled(config)
    )
