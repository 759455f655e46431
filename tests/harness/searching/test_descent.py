"""The walk itself, on predicates in place of kernels."""

import math

import pytest

from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.searching.descent import Descent, Failure, OutOfTime

LARGE = {"input": (8, 64, 112, 112), "window": (7, 7), "stride": (2, 2), "pad": (3, 3)}


def descent(values, fails, held=None, deadline=math.inf, op="pooling"):
    op = find_op(op)
    start = make_case(op, values)
    assert fails(start.config)
    return Descent(op, Failure(start, None), held or {}, lambda _, case: fails(case.config) or None, deadline)


def smallest(values, fails, held=None, op="pooling"):
    walk = descent(values, fails, held, op=op)
    walk.run()
    return walk.best.case


def test_every_axis_that_does_not_matter_goes():
    extras = {"dtype": "float16", "layout": "channels_last", "ceil_mode": True, "dilation": (2, 3)}
    case = smallest(LARGE | extras | {"pad_end": (1, 2), "mode": "avg"}, lambda c: c.mode == "avg")
    assert case.values == {"input": (1, 1, 1), "window": (1,), "mode": "avg"}


@pytest.mark.parametrize("limit", [32, 1000, 65535])
def test_a_threshold_is_met_exactly(limit):
    assert smallest({"input": (2, 70001, 3, 3)}, lambda c: c.input[1] > limit).config.input == (
        1,
        limit + 1,
        1,
    )


def test_a_remainder_is_kept():
    case = smallest({"input": (2, 2051, 9, 9)}, lambda c: c.input[1] > 100 and c.input[1] % 8 == 3)
    assert case.config.input == (1, 107, 1)


def test_an_input_comes_down_with_the_window_that_covers_it():
    start = {"input": (2, 3, 56, 56), "window": (56, 56)}
    case = smallest(start, lambda c: c.window == c.input[2:] and math.prod(c.window) > 20)
    assert math.prod(case.config.input) <= 25


def test_explicit_strides_give_way_to_a_named_layout():
    case = smallest(
        {"input": (2, 3, 8, 8), "layout": (192, 1, 24, 3)}, lambda c: c.y_layout == "channels_last"
    )
    assert case.values == {"input": (1, 1, 1), "window": (1,), "layout": "channels_last"}


def test_an_empty_output_is_kept_and_never_made():
    assert 0 not in smallest(LARGE, lambda c: c.input[1] > 2 or 0 in c.output).config.output
    empty = smallest({"input": (4, 8, 2, 9)}, lambda c: 0 in c.output).config
    assert empty.input == (1, 1, 1) and empty.output == (1, 1, 0)


def test_channels_filters_and_groups_come_down_together():
    start = {"input": (2, 96, 9, 9), "filters": 48, "groups": 12}
    config = smallest(start, lambda c: c.input[1] > c.groups > 1, op="convolution").config
    assert (config.input, config.filters, config.groups) == ((1, 4, 1), 2, 2)
    config = smallest(
        {"input": (2, 96, 9, 9), "groups": 96}, lambda c: c.input[1] > 32, op="convolution"
    ).config
    assert (config.input, config.filters, config.groups) == ((1, 33, 1), 1, 1)


def test_held_axes_stay():
    config = smallest(LARGE | {"mode": "avg"}, lambda c: True, {"window": (7, 7), "mode": "avg"}).config
    assert (config.window, config.mode, config.input) == ((7, 7), "avg", (1, 1, 1, 1))


def test_it_stops_at_the_deadline():
    with pytest.raises(OutOfTime):
        descent(LARGE, lambda c: True, deadline=0).run()
