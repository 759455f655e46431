import pytest

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.space.selecting import select

LAYERS = """
cases: [{name: a}, {name: b, window: 5}]
axes:
  input: {values: [8x1x9, 3x1x9, 0x1x9], per_limit: 1}
  window: [2, 3]
  stride: [1, 2]
variants:
  wide: {dilation: [1, 2], window: [4]}
  many: {input: [1x1x9, 2x1x9, 3x1x9, 4x1x9]}
"""


def column(space, axis):
    return [getattr(case.config, axis)[0] for case in select(space)]


def test_rows_vary_slowest_and_the_last_axis_fastest(space_of):
    space = space_of(LAYERS)
    assert [case.name for case in select(space)] == ["a"] * 8 + ["b"] * 4
    assert column(space, "input") == [8] * 4 + [3] * 4 + [8, 8, 3, 3]
    assert column(space, "stride") == [1, 2] * 6


def test_a_pin_beats_a_row_a_row_a_variant_and_a_variant_an_axis(space_of):
    assert column(space_of(LAYERS), "window") == [2, 2, 3, 3] * 2 + [5] * 4
    assert column(space_of(LAYERS, variant="wide"), "window") == [4] * 8 + [5] * 8
    assert column(space_of(LAYERS, pins={"window": (7,)}), "window") == [7] * 8


def test_a_variant_keeps_the_order_and_the_limit(space_of):
    assert list(space_of(LAYERS, variant="1").axes_as_read()) == [
        "cases",
        "input",
        "window",
        "stride",
        "dilation",
    ]
    assert space_of(LAYERS, variant="MANY").axes_as_read()["input"] == ["1x1x9", "2x1x9"]
    assert column(space_of(LAYERS, variant="2", all=False), "input") == [1]


@pytest.mark.parametrize("variant", ["3", "-1", "wid", ""])
def test_an_unknown_variant_lists_the_known_ones(space_of, variant):
    with pytest.raises(UsageError, match=r"has only 0, 1 \(wide\), 2 \(many\)"):
        space_of(LAYERS, variant=variant)


@pytest.mark.parametrize(("limit", "kept"), [(1, 1), (2, 2), (9, 3), (0, 3), (-1, 3)])
def test_the_limit_cuts_only_axes_with_per_limit(space_of, limit, kept):
    space = space_of(LAYERS, limit=limit)
    assert space.size == 6 * kept
    cut = f"{3 - kept} of 3 values of input, by --limit {limit} (--limit 0 keeps all)"
    assert space.left_out() == [cut] * (kept < 3)


@pytest.mark.parametrize(("factor", "batches"), [(0, [8, 3, 0]), (2, [4, 1, 0]), (100, [1, 1, 0])])
def test_the_batch_factor_divides_the_batch(space_of, factor, batches):
    assert column(space_of(LAYERS, limit=0, batch_factor=factor), "input")[:12:4] == batches


def test_a_pin_can_give_a_required_axis(space_of):
    space = space_of("axes: {window: [2, 3]}", pins={"input": (1, 1, 4)})
    assert space.axes_as_read() == {"window": ["2", "3"], "input": ["1x1x4"]}


def test_any_case_of_a_giant_space(space_of):
    ranges = ", ".join(f"{axis}: {{from: 1, to: 1e10}}" for axis in ("stride", "pad", "pad_end"))
    space = space_of(f"axes: {{input: 1x1x4, {ranges}}}")
    config = space.case(6 * 10**20 + 4 * 10**10 + 2).config
    assert (space.size, config.stride, config.pad, config.pad_end) == (10**30, (7,), (5,), (3,))
    for index in (-1, 10**30):
        with pytest.raises(UsageError, match=f"has {10**30} cases"):
            space.case(index)


SKIPS = """
axes: {input: 1x1x4x4, mode: [avg, max], index_type: [uint8, uint32], pad_mode: [explicit, same]}
skip:
  - {mode: avg, repeats_over: [index_type], reason: repeat}
  - {mode: avg, pad: 0}
"""


def reasons(space):
    return [case.skip_reason for case in select(space)]


def test_skip_rules_see_resolved_values(space_of):
    by_line = "the dataset's skip rule on line 6"
    assert reasons(space_of(SKIPS)) == [by_line, None, "repeat", "repeat"] + [None] * 4


def test_a_value_that_a_row_sets_is_no_repeat(space_of):
    rows = "cases: [{index_type: uint32, mode: avg, pad_mode: same}]"
    assert reasons(space_of(SKIPS + rows)) == [None]


def test_a_pinned_value_is_no_repeat(space_of):
    assert reasons(space_of(SKIPS, pins={"mode": "avg", "index_type": "uint32", "pad_mode": "same"})) == [
        None
    ]


def test_skip_rules_spare_an_index_and_a_single_case(space_of):
    assert reasons(space_of(SKIPS, index=2)) == reasons(space_of(SKIPS, all=False)) == [None]


def test_values_that_make_no_config_are_a_skip(space_of):
    assert (
        reasons(space_of(SKIPS, pins={"window": (2, 2, 2)}))[0] == "window has 3 sizes, but the input is 2-D"
    )
