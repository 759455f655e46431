"""The reference, the bound and the fills, with no worker."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from kernsweep.harness.data import tiles
from kernsweep.harness.data.inputs import sources_of
from kernsweep.harness.data.sources import TileArrays
from kernsweep.harness.implementations.checking import COMMON_CONVENTIONS
from kernsweep.harness.model.case import make_case
from kernsweep.harness.opkit import DTYPES, allowed_error
from kernsweep.ops.matmul import OP
from kernsweep.ops.matmul.config import INPUT_TYPES
from kernsweep.ops.matmul.faults.tensor_cores import Hopper

(STEP,) = OP.steps
DEFAULTS = {one.name: one.choices[0] for one in (*COMMON_CONVENTIONS, *OP.conventions)}
E4M3 = "float8_e4m3fn"


def configured(m, n, k, **values):
    return make_case(OP, {"m": m, "n": n, "k": k, **values}).config


def inputs_of(config, fill, tile=tiles.WHOLE):
    return TileArrays(sources_of(OP.fills(config)[fill], OP.tensors(config), "a test", {}), tile)


def expect(config, inputs, **declared):
    with np.errstate(all="ignore"):
        return OP.reference(STEP, config, inputs, DEFAULTS | declared)["y"]


def scale_at(config, inputs, i, j, at):
    if config.scaling == "none":
        return 1, 1
    row, column = (0, 0) if config.scaling == "tensor" else (i, j)
    block, column = (at // config.block, j // config.block) if config.scaling == "block" else (0, column)
    return inputs["scale_a"][..., row, block], inputs["scale_b"][..., block, column]


def fails(config, expected, values):
    stored = values.astype(DTYPES[config.out_dtype].numpy).astype(float)
    return (abs(stored - expected.value) > allowed_error(expected, config.out_dtype)).any()


@pytest.mark.parametrize("scaling", ["none", "tensor", "row", "block"])
def test_the_reference_is_the_definition_in_exact_arithmetic(scaling):
    config = configured(3, 5, 7, dtype="float64", scaling=scaling, block=2, alpha=0.3, beta=-1.7, bias=True)
    inputs = inputs_of(config, "signed")
    expected = expect(config, inputs)
    for i, j in np.ndindex(3, 5):
        factors = (
            (0.3, inputs["a"][i, at], inputs["b"][at, j], *scale_at(config, inputs, i, j, at))
            for at in range(7)
        )
        terms = [*factors, (-1.7, inputs["c"][i, j]), (inputs["bias"][j],)]
        exact = sum(np.prod([Fraction(float(one)) for one in term]) for term in terms)
        assert abs(exact - Fraction(expected.value[i, j])) < expected.bound[i, j] / 2 < 1e-13


@pytest.mark.parametrize(("scaling", "batch"), [*itertools.product(["tensor", "row", "block"], [0, 3])])
def test_tiles_and_samples_give_their_part_of_the_whole(monkeypatch, scaling, batch):
    config = configured(9, 23, 11, dtype=E4M3, scaling=scaling, block=4, batch=batch, beta=2.0, bias=True)
    specs, whole = OP.tensors(config), expect(config, inputs_of(config, "signed"))
    monkeypatch.setattr(tiles, "_SMALL_ELEMENTS", 8)
    parts = [
        *tiles.split(OP, config, STEP, specs, None, 12),
        tiles.small_tile(OP, config, STEP, specs, None, ""),
    ]
    assert any(part["y"][-1].start % 4 for part in parts)
    for part in parts:
        own = expect(config, inputs_of(config, "signed", part))
        np.testing.assert_allclose(
            [own.value, own.bound], [whole.value[part["y"]], whole.bound[part["y"]]], 1e-12
        )


@pytest.mark.parametrize(
    ("sizes", "values", "declared"),
    [
        *(((1, 1, 100003), {"dtype": dtype}, {}) for dtype in INPUT_TYPES),
        ((1, 1, 100003), {}, {"tf32": True}),
        ((1, 1, 30011), {"dtype": E4M3, "scaling": "block"}, {"promote_every": "never"}),
        ((2, 3, 70001), {"dtype": E4M3, "scaling": "row"}, {"promote_every": "never"}),
        ((2, 3, 70001), {"dtype": "float8_e5m2"}, {"promote_every": "never"}),
        ((3, 4, 20011), {"dtype": "bfloat16", "alpha": 0.3}, {}),
        ((8, 8, 15013), {"dtype": "bfloat16"}, {"narrow_splits": 64}),
    ],
    ids=str,
)
def test_the_sparse_fill_shows_any_one_lost_term(sizes, values, declared):
    config = configured(*sizes, **values)
    inputs = inputs_of(config, "sparse")
    expected, (rows, columns) = expect(config, inputs, **declared), np.indices(config.output)
    assert OP.blind_spot(config) is None and not fails(config, expected, expected.value)
    assert (abs(inputs["a"]).sum(0) * abs(inputs["b"]).sum(1)).all()
    for at in (0, config.k - 1, *np.random.default_rng(0).integers(config.k, size=30)):
        scale_a, scale_b = scale_at(config, inputs, rows, columns, at)
        term = config.alpha * np.outer(inputs["a"][:, at], inputs["b"][at]) * scale_a * scale_b
        assert fails(config, expected, expected.value - term), at


def test_in_a_large_case_every_k_is_still_a_term_of_a_short_sum():
    config = configured(520, 64, 8200, dtype="bfloat16")
    a, b = (inputs_of(config, "sparse")[name] != 0 for name in "ab")
    assert (a.any(0) & b.any(1)).all() and (a[:8, :, None] & b).sum(1).max() < 256


def test_a_case_that_may_hide_a_term_says_so():
    assert "lost term" in OP.blind_spot(configured(1, 1, 70001, alpha=0.3))


@pytest.mark.parametrize("scaling", ["row", "block"])
def test_any_one_scale_that_is_its_neighbours_shows(scaling):
    config = configured(3, 130, 1300, dtype=E4M3, scaling=scaling)
    inputs = dict(inputs_of(config, "signed_integer"))
    expected = expect(config, inputs, promote_every="never")
    for name, dim in itertools.product(("scale_a", "scale_b"), (0, 1)):
        scales = inputs[name]
        assert (np.frexp(scales)[0] != 0.5).all() and np.diff(scales, axis=dim).all()
        for place in [place for place in np.ndindex(scales.shape) if place[dim]][-6:]:
            wrong = scales.copy()
            wrong[place] = np.roll(scales, 1, dim)[place]
            assert fails(config, expected, expect(config, inputs | {name: wrong}).value), (name, place)


@pytest.mark.parametrize(
    ("dtype", "first", "rest", "declared", "least_share"),
    [
        # Each of the other products is just under the last place that is kept beside the first.
        (E4M3, (256, 256), (3.75, 1.875), {}, 0.75),
        (E4M3, (256, 256), (3.75, 1.875), {"promote_every": "never"}, 0.75),
        ("float16", (256, 256), (2**-5, 1.999 / 2**5), {}, 0.2),
    ],
)
def test_the_worst_data_for_a_tensor_core_comes_near_the_bound(dtype, first, rest, declared, least_share):
    config = configured(1, 1, 512 if declared else 128, dtype=dtype, out_dtype="float32")
    a, b = np.array([first, *[rest] * (config.k - 1)], DTYPES[dtype].numpy).astype(np.float32).T
    got = Hopper(config).multiply(a[None, None], b[None, :, None])
    expected = expect(config, {"a": a[None].astype(float), "b": b[:, None].astype(float)}, **declared)
    assert got.item() == 2**16
    assert least_share < ((expected.value - got) / expected.bound).item() < 1


@pytest.mark.parametrize("dtype", INPUT_TYPES)
def test_by_default_every_element_of_every_fill_is_judged(dtype):
    config = configured(2, 3, 20011, dtype=dtype, scaling="row", out_dtype="float16", alpha=0.001, beta=3.0)
    for fill in OP.fills(config):
        assert np.isfinite(expect(config, inputs_of(config, fill)).bound).all(), fill


@pytest.mark.parametrize(
    ("layout", "strides", "offset"),
    [("row", (12, 4, 1), 0), ("column", (12, 1, 3), 0), ("padded", (26, 7, 1), 0), ("offset", (12, 4, 1), 1)],
)
def test_layouts(layout, strides, offset):
    specs = OP.tensors(configured(3, 4, 5, batch=2, y_layout=layout, beta=1.0))
    assert specs["c"] == specs["y"] and (specs["y"].strides, specs["y"].offset) == (strides, offset)
    assert specs["a"].strides == (15, 5, 1) and "c" not in OP.tensors(configured(3, 4, 5))


@pytest.mark.parametrize(
    ("values", "problem"),
    [({"out_dtype": "int32"}, "needs dtype int8"), ({"dtype": "int8", "alpha": 0.5}, "whole numbers")],
)
def test_an_integer_output_needs_integer_arithmetic(values, problem):
    assert problem in make_case(OP, {**OP.example, **values}).skip_reason
