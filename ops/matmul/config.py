"""Matmul's axes, and the config that they resolve to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.opkit import (
    DTYPES,
    FLOAT_TYPES,
    Axis,
    Choice,
    Mismatch,
    dtype_axis,
    parse_boolean,
    real,
    whole,
)

FLOAT8_TYPES = ("float8_e4m3fn", "float8_e5m2")
INPUT_TYPES = (*FLOAT_TYPES, *FLOAT8_TYPES, "int8")
OUTPUT_TYPES = (*FLOAT_TYPES, *FLOAT8_TYPES, "int32")
LAYOUTS = ("row", "column", "padded", "offset")
SCALINGS = ("none", "tensor", "row", "block")

Shape = tuple[int, ...]


@dataclass(frozen=True)
class MatmulConfig:
    m: int
    n: int
    k: int
    batch: int
    dtype: str
    out_dtype: str
    layout: str
    a_layout: str
    b_layout: str
    y_layout: str
    alpha: float
    beta: float
    bias: bool
    scaling: str
    block: int
    output: Shape

    @property
    def multiplications(self) -> int:
        return max(self.batch, 1) * self.m * self.n * self.k

    @property
    def largest_tensor(self) -> int:
        return max(self.batch, 1) * max(self.m * self.k, self.k * self.n, self.m * self.n)

    @property
    def shapes(self) -> dict[str, Shape]:
        """Of the tensors that the case has."""
        m, n, k, batch = self.m, self.n, self.k, self.output[:-2]
        shapes = {"a": (*batch, m, k), "b": (*batch, k, n), "y": self.output}
        if self.beta:
            shapes["c"] = self.output
        if self.bias:
            shapes["bias"] = (n,)
        if self.scaling != "none":
            k_blocks, n_blocks = -(-k // self.block), -(-n // self.block)
            sizes = {"tensor": (1, 1, 1), "row": (m, 1, n), "block": (m, k_blocks, n_blocks)}[self.scaling]
            shapes |= {"scale_a": (*batch, *sizes[:2]), "scale_b": (*batch, *sizes[1:])}
        return shapes


def usual_out_dtype(dtype: str, scaling: str) -> str:
    if dtype == "int8" and scaling == "none":
        return "int32"
    return dtype if dtype in FLOAT_TYPES else "bfloat16"


_parse_layout = Choice(
    LAYOUTS, {"contiguous": "row", "row_major": "row", "column_major": "column", "transposed": "column"}
)


def _layout_axis(tensor: str, help: str) -> Axis:
    return Axis(
        f"{tensor}_layout",
        _parse_layout,
        f"of {help} (default: as layout)",
        derived=lambda config: config.layout,
        affects_reference=False,
    )


AXES = (
    Axis("m", whole(0), "rows of a and y", required=True),
    Axis("n", whole(0), "columns of b and y", required=True),
    Axis("k", whole(0), "columns of a and rows of b: the length of each sum", required=True),
    Axis("batch", whole(0), "number of products; 0 is one, with no batch dimension", 0),
    dtype_axis(INPUT_TYPES),
    Axis(
        "out_dtype",
        dtype_axis(OUTPUT_TYPES).parse,
        "of y, c and bias (default: as dtype; int32 for unscaled int8; bfloat16 for other 8-bit cases)",
        derived=lambda config: usual_out_dtype(config.dtype, config.scaling),
    ),
    Axis("layout", _parse_layout, f"of a, b and y: {', '.join(LAYOUTS)}", "row", affects_reference=False),
    _layout_axis("a", "a"),
    _layout_axis("b", "b"),
    _layout_axis("y", "y and c"),
    Axis("alpha", real(), "multiplies the product", 1.0),
    Axis("beta", real(), "multiplies c; with 0 there is no c", 0.0),
    Axis("bias", parse_boolean, "add a value for each column to y", False),
    Axis("scaling", Choice(SCALINGS), f"what a scale of a or b covers: {', '.join(SCALINGS)}", "none"),
    Axis("block", whole(1), "side of a block that has one scale", 128),
)


def configure(values: Mapping[str, Any]) -> MatmulConfig:
    resolved = {
        "out_dtype": values["out_dtype"] or usual_out_dtype(values["dtype"], values["scaling"]),
        **{name: values[name] or values["layout"] for name in ("a_layout", "b_layout", "y_layout")},
        **{name: float(values[name]) for name in ("alpha", "beta")},
        "output": (*[values["batch"]] * bool(values["batch"]), values["m"], values["n"]),
    }
    config = MatmulConfig(**{**values, **resolved})
    if not DTYPES[config.out_dtype].is_float:
        if config.dtype != "int8" or config.scaling != "none":
            raise Mismatch("out_dtype int32 needs dtype int8 and no scaling")
        if config.alpha % 1 or config.beta % 1:
            raise Mismatch("out_dtype int32 needs whole numbers for alpha and beta")
    return config
