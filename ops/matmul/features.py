"""What can send a matmul kernel down another path, for `kernsweep audit --coverage`."""

from collections.abc import Mapping
from typing import Any

from kernsweep.harness.opkit import FLOAT_TYPES, Features, Value
from kernsweep.ops._shared.features import ANY_SIZE
from kernsweep.ops.matmul.config import INPUT_TYPES, LAYOUTS, SCALINGS, MatmulConfig, usual_out_dtype

# This many multiplications, over all fills, take as long as an element of another op.
_PRODUCTS_AN_ELEMENT = 8
# Its fills take about this many times as long over an element.
_SLOWER = 12
_USUAL = "as usual"


def _of(config: MatmulConfig) -> dict[str, Any]:
    is_usual = config.out_dtype == usual_out_dtype(config.dtype, config.scaling)
    return {
        "out_dtype": _USUAL if is_usual else config.out_dtype,
        "alpha": config.alpha != 1,
        "beta": "0" if not config.beta else "1" if config.beta == 1 else "other",
        # Scales are for 8-bit types, though any type may be given them.
        "scaling": None if config.dtype in FLOAT_TYPES and config.scaling != "none" else config.scaling,
        "block": config.block if config.scaling == "block" else None,
        "batched": config.batch > 0,
        "batch": config.batch or None,
    }


def _values(features: Mapping[str, Any]) -> dict[str, Value]:
    scaling = "block" if features["block"] != 128 else features["scaling"]
    dtype = "float8_e4m3fn" if scaling != "none" and features["dtype"] == "float32" else features["dtype"]
    is_whole = features["out_dtype"] == _USUAL and usual_out_dtype(dtype, scaling) == "int32"
    return {
        "dtype": dtype,
        "scaling": "none" if dtype in FLOAT_TYPES else scaling,
        "block": 128 if dtype in FLOAT_TYPES else features["block"],
        "out_dtype": None if features["out_dtype"] == _USUAL else features["out_dtype"],
        "alpha": (3.0 if is_whole else 0.3) if features["alpha"] else 1.0,
        "beta": {"0": 0.0, "1": 1.0, "other": -2.0 if is_whole else -1.5}[features["beta"]],
        "batch": features["batch"] if features["batched"] or features["batch"] > 1 else 0,
    }


def _cost(config: MatmulConfig) -> float:
    return max(_SLOWER * config.largest_tensor, config.multiplications / _PRODUCTS_AN_ELEMENT)


FEATURES = Features(
    {
        "dtype": INPUT_TYPES,
        "out_dtype": (_USUAL, "float32", "float16"),
        **dict.fromkeys(("a_layout", "b_layout", "y_layout"), LAYOUTS),
        "alpha": (False, True),
        "beta": ("0", "1", "other"),
        "bias": (False, True),
        "scaling": SCALINGS,
        "block": (128, 32),
        "batched": (False, True),
    },
    dict.fromkeys(("m", "n", "k", "batch"), ANY_SIZE),
    _of,
    _values,
    _cost,
)
