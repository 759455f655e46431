"""Chooses between the tuned paths and the general kernels."""

import math
from functools import lru_cache

from kernsweep.ops.pooling import OP
from kernsweep.ops.pooling.config import PoolingConfig
from kernsweep.ops.pooling.kernels.cuda import planes, tiles
from kernsweep.ops.pooling.kernels.cuda.launches import Call, Launch, Placement

# Below this, a tuned path saves microseconds and costs a compile.
FEWEST_ELEMENTS = 300_000
TUNED_DTYPES = ("float32", "float16", "bfloat16")


def is_worth_tuning(config: PoolingConfig) -> bool:
    large = math.prod(config.input) >= FEWEST_ELEMENTS
    return large and config.dtype in TUNED_DTYPES and 0 not in config.output


@lru_cache(maxsize=256)
def tuned_launch(call: Call) -> Launch | None:
    if any(min(one.strides) < 0 for one in (call.read, call.written, call.indices) if one):
        return None
    return planes.plan(call) or tiles.plan(call)


def expected_calls(config: PoolingConfig) -> list[Call]:
    """The calls that the harness makes for a config."""
    placed = {name: Placement.of_spec(spec) for name, spec in OP.tensors(config).items()}
    indices = placed.get("indices")
    calls = {
        "forward": (placed["x"], placed["y"], indices if config.with_indices else None),
        "backward": (placed["dy"], placed["dx"], indices),
    }
    return [Call(step.name, config, *calls[step.name]) for step in OP.steps_for(config)]


def expected_launches(config: PoolingConfig) -> dict[str, Launch | None]:
    """By direction; None stands for the general kernel."""
    if not is_worth_tuning(config):
        return dict.fromkeys(step.name for step in OP.steps_for(config))
    return {call.direction: tuned_launch(call) for call in expected_calls(config)}
