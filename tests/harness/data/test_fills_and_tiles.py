import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernsweep.harness.data.generate import generate, make_recipe
from kernsweep.harness.data.tiles import coordinates_at, cut, tiles_of
from kernsweep.harness.data.widening import narrow, widen
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.fills import Mixture, Pattern
from kernsweep.harness.model.registry import find_op

FLOAT32 = DTYPES["float32"]
MIXED = make_recipe(Mixture((Pattern(-1, 1), Pattern(5, 6, nan=0.5)), 7), FLOAT32, "a test")


def values(pattern, dtype="float32", identity="a test"):
    return generate(make_recipe(pattern, DTYPES[dtype], identity), (20_000,))


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(1, 7), min_size=1, max_size=4), st.integers(1, 60))
def test_regions_cover_a_tensor_once_and_each_can_be_made_alone(shape, pieces):
    whole, visits = generate(MIXED, tuple(shape)), np.zeros(shape)
    for region in cut(shape, pieces):
        visits[region] += 1
        assert np.array_equal(generate(MIXED, tuple(shape), region), whole[region], equal_nan=True)
    assert (visits == 1).all()


def test_a_fill_does_not_repeat_after_2_to_the_32_elements():
    recipe = make_recipe(Pattern(-1, 1), FLOAT32, "a test")
    near, far = (generate(recipe, (2**33,), (slice(start, start + 100),)) for start in (0, 2**32))
    assert not (near == far).any()
    assert np.array_equal(generate(recipe, (2**33,), (slice(2**32 - 50, 2**32 + 100),))[50:], far)


def test_patterns_hold_what_they_say():
    assert set(values(Pattern(-1, 2, whole=True))) == {-1, 0, 1, 2}
    assert set(values(Pattern(-500, 500), "int8")) == set(range(-128, 128))
    special = values(Pattern(1, 2, density=0.5, nan=0.1, inf=0.2, neg_inf=0.3))
    shares = [
        np.mean(kind) for kind in (np.isnan(special), special == np.inf, special == -np.inf, special == 0)
    ]
    assert shares == pytest.approx([0.1, 0.2, 0.3, 0.2], abs=0.02)
    assert set(np.signbit(special[np.isnan(special)])) == {False, True}


def test_float64_fills_use_bits_that_float32_lacks_and_keys_matter():
    wide = values(Pattern(1, 2), "float64")
    assert np.mean(wide != wide.astype(np.float32)) > 0.99
    assert abs(np.corrcoef(wide, values(Pattern(1, 2), "float64", "another"))[0, 1]) < 0.05


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_widening_by_table_is_exact(dtype):
    array = np.arange(2**16, dtype=np.uint16).view(DTYPES[dtype].numpy).reshape(256, 256).T
    with np.errstate(invalid="ignore"):
        assert np.array_equal(widen(array), array.astype(np.float64), equal_nan=True)


@pytest.mark.parametrize("dtype", ["uint8", "uint64"])
def test_narrowing_saturates(dtype):
    assert narrow(np.array([-3, 7, 2.0**64]), DTYPES[dtype]).tolist() == [0, 7, DTYPES[dtype].max]


@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
def test_a_sample_of_tiles_holds_both_ends_and_both_sides_of_each_wrap(layout):
    op = find_op("pooling")
    config = make_case(
        op, {"input": (1400, 63, 225, 223), "stride": (2,), "dtype": "float16", "layout": layout}
    ).config
    specs = op.tensors(config)
    x, tiles = specs["x"], tiles_of(op, config, op.steps[0], specs, sample_seed=0)
    assert len(tiles) < 60
    for offset in (0, 2**30 - 1, 2**30, 2**31 - 1, 2**31, 2**32 - 1, 2**32, x.span - 1):
        at = coordinates_at(offset, x.shape, x.strides)
        assert any(
            all(part.start <= n < part.stop for n, part in zip(at, tile["x"], strict=True)) for tile in tiles
        )
