"""What layer norm's outputs should be. The bounds are derived in `_shared/norm_bounds.py`."""

import math
import operator
from collections.abc import Mapping
from functools import partial, reduce
from typing import Any

import numpy as np

from kernsweep.harness.opkit import Conventions, Expected
from kernsweep.ops._shared import norm_bounds as norms
from kernsweep.ops._shared.group_arithmetic import Arithmetic, bounded
from kernsweep.ops.layernorm.config import LayerNormConfig, stretches_of_rows

Arrays = Mapping[str, np.ndarray]

# The sums across rows go through this many elements at a time, so that their temporaries stay in the cache.
_STRETCH = 2**16


@np.errstate(all="ignore")
def forward(config: LayerNormConfig, inputs: Arrays, conventions: Conventions) -> dict[str, Expected]:
    x, arithmetic = inputs["x"], Arithmetic.declared(config.dtype, conventions)
    statistics = norms.measured(
        x, tuple(range(config.axis, x.ndim)), config.epsilon, not config.rms, arithmetic
    )
    weight, bias = inputs.get("weight", np.ones(1)), inputs.get("bias", np.zeros(1))
    normal = norms.standardised(x, statistics, arithmetic)
    y = statistics.expect(norms.scaled(normal, weight, bias, arithmetic, conventions["affine"] == "input"))
    saved = _as_saved(statistics, arithmetic, conventions)
    return {"y": y, "mean": saved.expect(saved.mean), "rstd": saved.expect(saved.rstd)}


@np.errstate(all="ignore")
def backward(config: LayerNormConfig, inputs: Any, conventions: Conventions) -> dict[str, Expected]:
    """From x, with room for the error of saved statistics: so a kernel may use those, or make its own.

    A tile has either some rows of dx or the sums across all rows, unless it is the whole.
    """
    arithmetic, rank = Arithmetic.declared(config.dtype, conventions), len(config.input)
    across, along = tuple(range(config.axis)), tuple(range(config.axis, rank))
    results, known = {}, dict[int, norms.Statistics]()
    narrow = conventions["affine"] == "input" and config.parameters in ("both", "weight")

    def normalised(x: np.ndarray, part: int) -> norms.Inexact:
        if part not in known:
            statistics = norms.measured(x, along, config.epsilon, not config.rms, arithmetic)
            known[part] = _as_saved(statistics, arithmetic, conventions)
        return norms.standardised(x, known[part], arithmetic)

    def read(part: int, region: tuple[slice, ...]) -> tuple[norms.Inexact, np.ndarray]:
        return normalised(inputs.read("x", region), part), inputs.read("dy", region)

    has_some = getattr(inputs, "has_some", lambda name: True)
    parts: list[Any]
    if has_some("dx"):
        normal, dy, weight = normalised(inputs["x"], 0), inputs["dy"], inputs.get("weight", np.ones(1))
        rstd, centred = known[0].rstd, not config.rms
        dx = norms.input_gradient(normal, dy, weight, rstd, along, centred, arithmetic, narrow)
        results["dx"], parts = known[0].expect(dx), [lambda: (normal, dy)]
    else:
        # The GPU holds no more than each row's statistics, so it takes all the rows at once.
        at_once = math.inf if inputs.on_gpu else _STRETCH
        regions = stretches_of_rows(config, math.prod(config.input) / at_once)
        parts = [partial(read, *numbered) for numbered in enumerate(regions)]
    if config.parameters != "none" and has_some("dweight") and has_some("dbias"):
        dweight, dbias = norms.parameter_gradients(parts, across, arithmetic, narrow)
        any_free: Any = reduce(operator.or_, (statistics.free.any() for statistics in known.values()))
        results["dweight"] = bounded(dweight.value.squeeze(across), dweight.error.squeeze(across), any_free)
        results["dbias"] = bounded(dbias.value.squeeze(across), dbias.error.squeeze(across))
    return results


def _as_saved(
    statistics: norms.Statistics, arithmetic: Arithmetic, conventions: Conventions
) -> norms.Statistics:
    return norms.stored_narrow(statistics, arithmetic) if conventions["statistics"] == "input" else statistics
