"""The sizes and the data that a function gets unasked."""

import itertools

import numpy as np
import pytest
import torch

import kernsweep as ks
from kernsweep.harness.data.inputs import sources_of
from kernsweep.harness.model.case import make_case

ROWS = {"x": "rows width"}
HOSTILE = [1, 2, 3, 7, 9, 31, 33, 64, 127, 129, 1025, 4096, 65537]


def op_of(function, inputs=ROWS, **options):
    return ks.reference(inputs, **options)(function).op


def test_every_pair_of_values_is_met_as_far_as_a_thin_tensor_allows():
    rows, notes = op_of(lambda x, eps: x + eps, ROWS | {"eps": [1e-6, 1e-3]}).own_cases({})
    axes = {name: {row[name] for row in rows[1:]} for name in rows[0]}
    assert sorted(axes["rows"]) == sorted(axes["width"]) == HOSTILE and not notes
    assert (len(axes["eps"]), len(axes["dtype"]), len(axes["layout"])) == (2, 3, 5)
    for one, other in itertools.combinations(axes, 2):
        wanted = set(itertools.product(axes[one], axes[other]))
        if {one, other} == {"rows", "width"}:
            wanted = {(a, b) for a, b in wanted if a * b <= 200_000}
        assert wanted <= {(row[one], row[other]) for row in rows}, (one, other)
    assert max(row["rows"] * row["width"] for row in rows) <= 200_000


def test_sizes_keep_to_their_limits_and_listed_ones_run_whatever_they_cost():
    sizes = {"rows": [0, 2**20], "width": ks.Size(multiple_of=8, max=100)}
    rows, _ = op_of(torch.neg, sizes=sizes).own_cases({})
    assert {row["rows"] for row in rows} == {0, 2**20}
    assert {row["width"] for row in rows} == {8, 16, 32, 40, 64, 96}


def test_a_size_that_the_reference_refuses_is_replaced_and_noted():
    rows, notes = op_of(lambda x: x.unflatten(-1, (-1, 4)).sum(-1)).own_cases({})
    assert {row["width"] for row in rows} >= {4, 36, 132, 65540}
    assert notes[0].startswith("width 1, 2, 3, 7, 9, 31, 33, 127, 129, 1025, 65537 did not run")


def test_a_listed_value_that_the_reference_refuses_is_an_error():
    with pytest.raises(ks.UsageError, match=r"the reference raised(.|\n)*dim: 5"):
        op_of(lambda x, dim: x.sum(dim), ROWS | {"dim": [0, 5]}).own_cases({})


def test_two_tensors_differ_in_their_gaps_in_one_case_and_in_their_order_in_another():
    op, seen = op_of(torch.relu, backward=True), set()
    for row in (row for row in op.own_cases({})[0] if min(row["rows"], row["width"]) > 1):
        specs = op.tensors(make_case(op, row).config)
        if specs["x"].strides != (strides := specs["grad_out"].strides):
            seen.add("order" if strides[0] == 1 else "gaps")
    assert seen == {"order", "gaps"}


def test_a_thin_input_does_not_hide_a_huge_intermediate():
    rows, _ = op_of(lambda x: (x @ x.T).softmax(-1) @ x).own_cases({})
    assert (max(row["rows"] for row in rows), max(row["width"] for row in rows)) == (1025, 65537)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_every_default_fill_is_finite_and_keeps_to_the_ranges(dtype):
    inputs = ROWS | {
        "p": ks.Input("rows width", low=0.1, high=1),
        "label": ks.Input("rows", dtype="int64", low=-1, high="width"),
    }
    op = op_of(lambda x, p, label: x * p + label[:, None], inputs)
    config = make_case(op, {"rows": 129, "width": 7, "dtype": dtype}).config
    assert len(op.default_fills(config)) == 11
    labels = set()
    for fill in op.default_fills(config):
        sources = sources_of(op.fills(config)[fill], op.tensors(config), fill, {})
        x, p, label = (sources[name].read(None) for name in inputs)
        assert np.isfinite(x).all() and p.min() >= 0.1 and p.max() < 1, fill
        labels.update(label.tolist())
    assert labels == set(range(-1, 7))


@pytest.mark.parametrize(
    ("function", "dims"),
    [
        (lambda x: x.softmax(-1), (0,)),
        (lambda x: x.cumsum(0), (1,)),
        (lambda x: x / x.sum(), None),
        (lambda x: x.sum(-1) / len(x), None),
        (lambda x: x.sum(-1) + torch.arange(len(x)), None),
        # The rows are joined only where the values are large.
        (lambda x: x / (x.abs().max() / 100).clamp(min=1), None),
    ],
)
def test_a_case_is_cut_only_along_sizes_that_the_function_never_looks_across(function, dims):
    op = op_of(function)
    config = make_case(op, {"rows": 65, "width": 33}).config
    assert op.independent_dims(config, op.steps[0]).get("x") == dims
