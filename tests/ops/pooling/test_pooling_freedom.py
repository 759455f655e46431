"""What is free among ties passes, and nothing beyond it."""

import numpy as np
import pytest

from kernsweep.harness.model.case import make_case
from kernsweep.harness.opkit import allowed_error
from kernsweep.ops.pooling import OP

FORWARD, BACKWARD = OP.steps
CONVENTIONS = {c.name: c.choices[0] for c in OP.conventions} | {
    "accumulate": "float32",
    "flush_subnormals": False,
}


def passes(step, values, inputs, got, **declared):
    config, conventions = make_case(OP, values).config, CONVENTIONS | declared
    inputs, got = ({name: np.array([[row]], float) for name, row in rows.items()} for rows in (inputs, got))
    settled = OP.settle(
        step, config, inputs, conventions, OP.reference(step, config, inputs, conventions), got
    )
    return all(
        (np.abs(got[name] - settled[name].value) <= allowed_error(settled[name], config.dtype)).all()
        for name in got
    )


@pytest.mark.parametrize(
    ("indices", "anyhow", "first"),
    [
        ([0, 0], True, True),
        ([2, 2], True, False),
        ([1, 0], False, False),
        ([3, 0], False, False),
        ([-1, 0], False, False),
    ],
)
def test_an_index_may_point_at_any_maximum_in_its_own_window(indices, anyhow, first):
    case = (
        FORWARD,
        {"input": (1, 1, 6), "stride": (3,)},
        {"x": [5, 1, 5, 5, 0, 5]},
        {"y": [5, 5], "indices": indices},
    )
    assert (passes(*case), passes(*case, ties="first")) == (anyhow, first)


def test_an_image_index_between_dilated_taps_is_wrong():
    values = {"input": (1, 1, 3), "window": (2,), "dilation": (2,), "index_mode": "image"}
    verdicts = [passes(FORWARD, values, {"x": [5, 5, 5]}, {"y": [5], "indices": [at]}) for at in range(3)]
    assert verdicts == [True, False, True]


@pytest.mark.parametrize(
    ("dx", "legal"),
    [
        ([6, 0, 0, 10, 0, 0], True),
        ([0, 0, 6, 0, 0, 10], True),
        ([3, 0, 3, 5, 0, 5], True),
        ([6, 0, 6, 10, 0, 10], False),
        ([0, 0, 0, 10, 0, 0], False),
        ([0, 6, 0, 10, 0, 0], False),
        ([7, 0, -1, 10, 0, 0], False),
        ([4, 0, 4, 4, 0, 4], False),
        ([np.nan, 0, 3, 5, 0, 5], False),
        ([3.00001, 0, 3, 5, 0, 5], False),
    ],
)
def test_with_no_indices_a_gradient_is_judged_by_where_it_lands_and_its_sum(dx, legal):
    inputs = {"x": [5, 1, 5, 5, 0, 5], "dy": [6, 10]}
    assert passes(BACKWARD, {"input": (1, 1, 6), "stride": (3,)}, inputs, {"dx": dx}) == legal


def test_with_indices_a_gradient_must_follow_them():
    inputs = {"x": [5, 1, 5], "dy": [6], "indices": [2]}
    verdicts = [passes(BACKWARD, {"input": (1, 1, 3)}, inputs, {"dx": dx}) for dx in ([0, 0, 6], [6, 0, 0])]
    assert verdicts == [True, False]


def test_an_empty_window_passes_on_no_gradient_whatever_its_index():
    values = {"input": (1, 1, 1), "window": (1,), "pad": (1,), "index_mode": "image"}
    inputs = {"x": [5], "dy": [1, 2, 4], "indices": [0, 0, 0]}
    assert [passes(BACKWARD, values, inputs, {"dx": [dx]}) for dx in (2, 7)] == [True, False]


@pytest.mark.parametrize(
    ("x", "rounding", "legal"),
    [
        ([1, 2], "nearest", {1, 2}),
        ([2, 2], "nearest", {2}),
        ([1, 2], "truncate", {1}),
        ([-1, -2], "truncate", {-1}),
    ],
)
def test_an_integer_average_rounds_as_declared(x, rounding, legal):
    values = {"input": (1, 1, 2), "window": (2,), "mode": "avg", "dtype": "int8"}
    assert {
        y for y in range(-4, 5) if passes(FORWARD, values, {"x": x}, {"y": [y]}, integer_rounding=rounding)
    } == legal


def test_a_split_gradient_that_rounds_up_to_a_power_of_two_passes():
    third = float(np.float16(1 / 3))
    inputs = {"x": [5, 5, 5, 1], "dy": [1.0, 2 * (0.5 - 1 / 3) - 2.0**-12]}
    values = {"input": (1, 1, 4), "dtype": "float16"}
    assert passes(BACKWARD, values, inputs, {"dx": [third, 0.5, 0.5, 0]})


def test_an_average_may_scale_up_the_whole_windows_mean_even_among_subnormals():
    step, values = 2.0**-149, {"input": (1, 1, 1), "window": (21,), "pad": (10,), "mode": "avg"}
    x = 1060 * step
    assert passes(FORWARD, values, {"x": [x]}, {"y": [float(np.float32(x / 21)) * 21]})
    assert not passes(FORWARD, values, {"x": [x]}, {"y": [0]})


@pytest.mark.parametrize(("pad", "x", "legal"), [(1, -np.inf, True), (0, -np.inf, False), (1, -9, False)])
def test_a_gradient_may_be_lost_only_where_padding_ties_with_the_maximum(pad, x, legal):
    values = {"input": (1, 1, 2), "window": (2 + pad,), "pad": (pad,), "pad_end": (0,)}
    assert passes(BACKWARD, values, {"x": [x, x], "dy": [3]}, {"dx": [0, 0]}) == legal
