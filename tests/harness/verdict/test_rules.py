import math

import numpy as np
import pytest

from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.op import Expected
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.verdict.tally import criteria_for, judge_output, tally_tile

NAN, INF, ULP = math.nan, math.inf, 2.0**-23


def judge(got, value, bound=0.0, dtype="float32", rms_fill=False, **settings):
    got, value = np.atleast_1d(np.array(got, float)), np.atleast_1d(np.array(value, float))
    criteria = criteria_for(
        Settings(**settings), DTYPES[dtype], positions=False, flushes=False, rms_fill=rms_fill
    )
    with np.errstate(all="ignore"):
        return judge_output([tally_tile(got, Expected(value, bound), criteria, got.shape, None)], criteria)


def passes(*arguments, **settings):
    return judge(*arguments, **settings)[0]["passed"]


@pytest.mark.parametrize(
    "rule",
    [{}, {"checks": ("rms",)}, {"checks": ("equal",)}, {"rtol": 1e30, "atol": 1e30}, {"tolerance": 1e30}],
)
def test_kinds_must_agree_under_every_rule(rule):
    kinds = [1.0, NAN, INF, -INF]
    verdicts = [[passes(got, value, 1e-9, **rule) for got in kinds] for value in kinds]
    assert np.array_equal(verdicts, np.eye(4, dtype=bool))


def test_exact_means_exact_but_zeros_are_equal():
    assert not passes(1 - ULP / 2, 1)
    assert not passes(2.0**-149, 0)
    assert passes(-0.0, 0.0)


def test_half_an_ulp_is_added_to_the_bound():
    assert passes(1 + ULP, 1 + 0.51 * ULP, 1e-30)
    assert not passes(1 + ULP, 1 + 0.49 * ULP, 1e-30)
    assert passes(1 + ULP, 1 + 0.49 * ULP, 0.02 * ULP)


def test_an_ulp_is_never_less_than_the_subnormal_spacing():
    assert passes(0, 0.49 * 2.0**-24, 1e-30, "float16")
    assert not passes(0, 0.51 * 2.0**-24, 1e-30, "float16")


def test_an_overflow_passes_only_where_the_bound_allows_it():
    assert passes(INF, 65521, 1e-9, "float16")
    assert passes(-INF, -65510, 20, "float16")
    assert not passes(INF, 65510, 1e-9, "float16")
    assert not passes(-INF, 65521, 1e-9, "float16")


def test_an_infinite_bound_allows_anything_and_is_weak():
    check, zero_would_fail = judge([NAN, 7], [1, 2], INF)
    assert check["passed"]
    assert not zero_would_fail


@pytest.mark.parametrize(
    ("value", "telling"), [(0, False), (1e-9, False), (1, True), (NAN, True), (INF, True)]
)
def test_whether_zeros_would_fail(value, telling):
    assert judge(value, value, 1e-6)[1] == telling


@pytest.mark.parametrize("scale", [1, 1e300, 1e-300])
def test_rms_is_test_drivers_at_any_magnitude(scale):
    check, _ = judge(np.array([1, 2, 3, 5]) * scale, np.array([1, 2, 3, 4]) * scale, dtype="float64")
    assert check["rms"] == pytest.approx(math.sqrt(1 / 4) / 5)
    assert check["rms_limit"] == 80 * 2.0**-52


def test_rms_decides_on_its_fill_even_within_the_bound():
    assert passes(1.001, 1, 0.1)
    assert judge(1.001, 1, 0.1, rms_fill=True)[0]["rules"] == ["rms"]


def test_named_rules_replace_the_default():
    assert not passes(1 + 40 * ULP, 1)
    assert passes(1 + 40 * ULP, 1, checks=("rms",))
    assert not passes(1 + 40 * ULP, 1, checks=("rms",), tolerance=20)
    assert passes(1.05, 1, checks=("eps",), epsilon=1e-3)
    assert not passes(1.1, 1, checks=("eps",), epsilon=1e-3)
    assert [passes(1 + n * ULP, 1 + 0.1 * ULP, checks=("equal",)) for n in (1, 2)] == [True, False]


def test_tolerance_scales_the_bound_and_rtol_replaces_it():
    assert [passes(1.15, 1, 0.1, tolerance=tolerance) for tolerance in (80, 160)] == [False, True]
    assert [passes(1.05, 1, 0.1, rtol=rtol) for rtol in (0.01, 0.06)] == [False, True]


def test_a_failure_names_the_first_and_the_worst_element():
    check, _ = judge([[0, 1.5], [9, 3]], [[0, 1], [2, 3]])
    assert check["wrong"] == 2
    assert check["first"] == {"at": [0, 1], "got": 1.5, "expected": 1, "allowed": 0}
    assert check["worst"]["at"] == [1, 0]
    assert check["map"] == [[0, 1], [1, 0]]


@pytest.mark.parametrize("at", [0, 1023, 1024, 5000, 19_999])
@pytest.mark.parametrize("fault", [NAN, INF, 1 + 2 * ULP])
def test_one_wrong_element_among_many_right_ones_is_found(at, fault):
    value = np.ones(20_000)
    got = value.copy()
    got[at] = fault
    check, _ = judge(got, value, ULP)
    assert (check["wrong"], check["first"]["at"]) == (1, [at])


def test_a_tighter_rule_holds_to_the_last_element():
    got, value = np.ones(20_000), np.ones(20_000)
    got[-1] = 1.05
    assert [passes(got, value, 0.1, **rule) for rule in ({}, {"tolerance": 8}, {"rtol": 0.01})] == [
        True,
        False,
        False,
    ]
