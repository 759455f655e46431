import itertools

import pytest

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.registry import find_op, op_names
from kernsweep.harness.searching.drawing import drawn_cases


def draws(count, seed=0, op=None, **pins):
    return list(itertools.islice(drawn_cases(op or find_op("pooling"), pins, seed), count))


@pytest.mark.parametrize("name", op_names())
def test_a_seed_gives_its_own_distinct_runnable_cases(name):
    cases = draws(20, op=find_op(name))
    assert cases == draws(20, op=find_op(name)) != draws(20, seed=1, op=find_op(name))
    assert len({case.id for case in cases}) == 20 and not any(case.skip_reason for case in cases)


def test_pooling_draws_reach_every_axis_and_many_stay_plain():
    cases = draws(300)
    assert {axis for case in cases for axis in case.values} == set(find_op("pooling").defaults)
    assert any(max(case.config.input) > 1000 for case in cases)
    plain = {"input", "window", "stride", "pad", "mode", "with_indices"}
    assert sum(case.values.keys() <= plain for case in cases) > 60


def test_pins_hold_and_the_rest_fits_them():
    cases = draws(30, window=(5, 4, 3), pad=(1,), dtype="float64")
    assert {(c.config.window, c.config.pad, c.config.dtype) for c in cases} == {
        ((5, 4, 3), (1, 1, 1), "float64")
    }


def test_pins_that_allow_no_case_are_refused():
    with pytest.raises(UsageError, match="window has 3 sizes"):
        draws(1, input=(1, 1, 4, 4), window=(2, 2, 2))


def test_an_op_without_a_strategy_is_drawn_from_its_axes(monkeypatch):
    op = find_op("pooling")
    monkeypatch.setattr(op, "part", lambda name: None)
    cases = draws(30, op=op)
    assert {case.config.mode for case in cases} == {"max", "avg", "avg_in"}
    assert len({case.config.input for case in cases}) > 20
