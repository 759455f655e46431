import math
from itertools import combinations, product
from random import Random

import pytest

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.space.selecting import select


def met(rows, strength):
    return {combination for row in rows for combination in combinations(enumerate(row), strength)}


def rows_of(space, *axes):
    cases = [case for case in select(space) if not case.skip_reason]
    return [[getattr(case.config if axis != "name" else case, axis) for axis in axes] for case in cases]


def grid_rows(space):
    return rows_of(space, *space.axes)


@pytest.mark.parametrize(
    ("values", "axes", "strength", "most"), [(3, 13, 2, 18), (10, 20, 2, 210), (3, 6, 3, 50)]
)
def test_every_combination_is_met_in_few_cases(grid, values, axes, strength, most):
    rows = grid_rows(grid([values] * axes, cover=strength))
    assert len(met(rows, strength)) == math.comb(axes, strength) * values**strength
    assert len(rows) <= most


def test_a_cover_is_repeatable_and_keeps_the_indices_of_the_whole(grid):
    cases = list(select(grid([3, 4, 2, 3], cover=2)))
    assert cases == list(select(grid([3, 4, 2, 3], cover=2, seed=5)))
    assert cases == [grid([3, 4, 2, 3]).case(case.index) for case in cases]


@pytest.mark.parametrize("seed", range(8))
def test_any_set_of_runnable_cases_is_covered(grid, seed):
    random, strength = Random(seed), 2 + seed % 2
    sizes = [random.randint(1, 4) for _ in range(5)]
    runnable = {point for point in product(*map(range, sizes)) if random.random() < 0.05 + seed / 10}
    rows = grid_rows(grid(sizes, lambda *point: point in runnable, cover=strength))
    assert met(rows, strength) == met(runnable, strength)


def test_rare_combinations_are_found_in_a_space_too_large_to_walk(grid):
    def runs(size, window, dilation, pad, *_):
        return window * (dilation + 1) <= size + pad // 4

    space = grid([6] * 4 + [3] * 10, runs, cover=2)
    cores = [core for core in product(range(6), repeat=4) if runs(*core)]
    expected = met([(*core, *[rest] * 10) for core in cores for rest in range(3)], 2)
    expected |= {
        ((a, i), (b, j)) for a, b in combinations(range(4, 14), 2) for i in range(3) for j in range(3)
    }
    assert met(grid_rows(space), 2) == expected


def test_a_search_that_gives_up_says_so(grid):
    selected = select(grid([3] * 10, lambda a, b, *_: a + b < 4, cover=2))
    assert selected.notes == [
        "--cover searched in vain for a runnable case of 1 combination, such as a0 2, a1 2"
    ]


HOSTILE = """
cases:
  - {name: small, input: 1x1x3x3}
  - {name: large, input: 1x1x20x20}
  - {name: average, input: 1x1x9x9, mode: avg}
  - {name: wide, input: 1x1x8x8, index_type: uint32}
axes:
  mode: [max, avg]
  window: [2, 7]
  pad: [0, 1]
  index_type: [uint8, uint32]
  index_mode: [mask, image]
skip:
  - {mode: avg, repeats_over: [index_type, index_mode]}
  - {mode: max, pad: 1, window: 2}
"""


@pytest.mark.parametrize("strength", [2, 3])
def test_rows_rules_and_what_cannot_run(space_of, strength):
    axes = ("name", "mode", "window", "pad", "index_type", "index_mode")
    whole, selected = rows_of(space_of(HOSTILE), *axes), select(space_of(HOSTILE, cover=strength))
    rows = rows_of(space_of(HOSTILE, cover=strength), *axes)
    assert met(rows, strength) == met(whole, strength)
    assert selected.count == len(rows) < len(whole)
    assert not selected.notes


def test_a_value_that_another_sets_aside_is_not_met_by_that_case(space_of):
    text = (
        "axes: {input: 1x1x9, pad_mode: [valid, explicit], pad: [1, 2, 3], mode: [max, avg], stride: [1, 2]}"
    )
    axes = ("pad_mode", "pad", "mode", "stride")
    assert met(rows_of(space_of(text, cover=2), *axes), 2) == met(rows_of(space_of(text), *axes), 2)


def test_a_row_that_overrides_every_axis_still_runs(space_of):
    space = space_of("cases: [{input: 1x1x9}, {input: 1x1x9, window: 5}]\naxes: {window: [2, 3]}", cover=2)
    assert rows_of(space, "window") == [[(2,)], [(3,)], [(5,)]]


def test_fewer_axes_than_the_strength(grid):
    assert grid_rows(grid([1], cover=2)) == [[0]]
    assert grid_rows(grid([2, 1, 2], cover=3)) == [[0, 0, 0], [0, 0, 1], [1, 0, 0], [1, 0, 1]]


def test_where_nothing_runs_one_case_says_why(grid):
    assert [case.skip_reason for case in select(grid([2, 2], lambda *_: False, cover=2))] == ["cannot run"]


def test_a_cover_that_would_be_huge_is_refused(grid):
    with pytest.raises(UsageError, match=r"would need 1000000 cases or more.*--sample"):
        select(grid([1000, 1000, 2], cover=2))
