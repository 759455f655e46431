"""The reference against PyTorch, ONNX and values worked by hand, and what its bounds let through."""

import itertools
import math

import numpy as np
import pytest

from kernsweep.harness.data import sources
from kernsweep.harness.data.sources import Stored, TileArrays
from kernsweep.harness.data.tiles import WHOLE
from kernsweep.harness.opkit import Layer, Mismatch, Operand, allowed_error
from kernsweep.ops.reduce import OP, importing
from kernsweep.ops.reduce.config import MODES
from kernsweep.ops.reduce.op import FORWARD

CONVENTIONS = {
    **{convention.name: convention.choices[0] for convention in OP.conventions},
    "accumulate": "float32",
    "flush_subnormals": False,
}
AXES_OF_THREE = [axes for count in (1, 2, 3) for axes in itertools.combinations(range(3), count)]


def answers(x, mode, axes=None, got=None, dtype="float32", **conventions):
    x, conventions = np.array(x, float), CONVENTIONS | conventions
    config = OP.configure({**OP.defaults, "input": x.shape, "mode": mode, "axes": axes, "dtype": dtype})
    inputs = TileArrays({"x": Stored.of(x)}, WHOLE)
    found = OP.reference(FORWARD, config, inputs, conventions)
    if got is None:
        return found
    return OP.settle(FORWARD, config, inputs, conventions, found, {"indices": np.array(got, float)})


def passes(got, expected):
    return (np.abs(np.array(got, float) - expected.value) <= allowed_error(expected, "float32")).all()


@pytest.mark.parametrize(
    ("mode", "y", "index", "of_nothing"),
    [
        ("sum", 3, None, 0),
        ("mean", 1, None, np.nan),
        ("product", -36, None, 1),
        ("min", -6, 1, np.inf),
        ("max", 6, 2, -np.inf),
        ("norm1", 15, None, 0),
        ("norm2", 9, None, 0),
        ("norm_inf", 6, 1, 0),
    ],
)
def test_values_worked_by_hand(mode, y, index, of_nothing):
    found = answers([1, -6, 6] if mode == "product" else [3, -6, 6], mode)
    assert found["y"].value.tolist() == [y]
    assert index is None or found["indices"].value.tolist() == [index]
    np.testing.assert_array_equal(answers(np.empty((2, 0)), mode, (1,))["y"].value, [[of_nothing]] * 2)


@pytest.mark.parametrize("axes", AXES_OF_THREE)
def test_pytorch_agrees_in_float64(axes):
    torch = pytest.importorskip("torch")
    x = torch.tensor(np.random.default_rng(0).normal(size=(3, 4, 5)))
    rows = x.movedim(axes, tuple(range(-len(axes), 0))).flatten(-len(axes))
    wanted = {"sum": rows.sum(-1), "mean": rows.mean(-1), "product": rows.prod(-1)}
    wanted |= {"norm1": rows.norm(1, -1), "norm2": rows.norm(2, -1)}
    for mode, y in wanted.items():
        np.testing.assert_allclose(answers(x.numpy(), mode, axes)["y"].value.ravel(), y.ravel(), rtol=1e-12)
    for mode, (y, indices) in {
        "min": rows.min(-1),
        "max": rows.max(-1),
        "norm_inf": rows.abs().max(-1),
    }.items():
        found = answers(x.numpy(), mode, axes)
        np.testing.assert_array_equal(found["y"].value.ravel(), y.ravel())
        np.testing.assert_array_equal(found["indices"].value.ravel(), indices.ravel())


def test_onnxs_node_tests_pass():
    pytest.importorskip("onnx")
    from onnx_node_tests import node_tests

    [nodes] = [mapping for mapping in importing.MAPPINGS if "ReduceSum" in mapping.names]
    tests = node_tests(*(name.lower() for name in nodes.names))
    assert {test.op_type for test in tests} == set(nodes.names)
    for test in tests:
        x, [y] = test.inputs[0], test.outputs
        if x.dtype == bool:
            continue
        operands = [Operand(each.shape, "", values=tuple(each.ravel().tolist())) for each in test.inputs]
        values = nodes.convert(Layer(test.op_type, test.attributes, operands, []))
        problem = x.reshape(values["input"]), values["mode"], values["axes"]
        found = answers(*problem)
        if test.op_type.startswith("Arg"):
            got = y.reshape(found["y"].value.shape)
            ties = "any" if test.attributes.get("select_last_index") else "first"
            np.testing.assert_array_equal(answers(*problem, got, ties=ties)["indices"].value, got, test.name)
        else:
            np.testing.assert_allclose(
                found["y"].value.ravel(), y.ravel(), test.rtol, test.atol, err_msg=test.name
            )


@pytest.mark.parametrize("axes", AXES_OF_THREE)
@pytest.mark.parametrize("mode", MODES)
def test_pieces_give_the_answer_of_the_whole(mode, axes, monkeypatch):
    random = np.random.default_rng(1)
    x = random.choice([-2, -1, 1, 2, 0.5, np.nan], (4, 5, 7), p=[0.2, 0.2, 0.2, 0.2, 0.195, 0.005])
    got = random.integers(-1, 9, answers(x, mode, axes)["y"].value.shape)

    def every_way():
        return [
            answers(x, mode, axes, choice, nan=nan)
            for choice in (None, got)
            for nan in ("ignore", "propagate")
        ]

    wholes = every_way()
    for elements in (3, 16):
        monkeypatch.setattr(sources, "TILE_ELEMENTS", elements)
        for whole, pieced in zip(wholes, every_way(), strict=True):
            for name in whole:
                np.testing.assert_array_equal(pieced[name].value, whole[name].value)
                np.testing.assert_array_equal(pieced[name].bound, whole[name].bound)


def test_any_tie_passes_and_nothing_else():
    rows, got = [[7, 1, 7]] * 5, [[0], [2], [1], [3], [-1]]
    assert answers(rows, "max", (1,), got)["indices"].value.ravel().tolist() == [0, 2, 0, 0, 0]
    assert answers(rows, "max", (1,), got, ties="first")["indices"].value.ravel().tolist() == [0] * 5


def test_a_kernel_that_may_flush_need_not():
    for index in (0, 1):
        settled = answers([0, 1e-40], "max", got=[index], ties="first", flush_subnormals=True)
        assert settled["indices"].value == index


def test_nan_conventions():
    rows = [[1, np.nan, 2], [np.nan] * 3]
    assert answers(rows, "max", (1,))["indices"].value.ravel().tolist() == [1, 0]
    ignoring = answers(rows, "max", (1,), nan="ignore")["y"]
    assert (ignoring.value[0], ignoring.bound.ravel().tolist()) == (2, [0, np.inf])
    assert np.isinf(answers(rows, "max", (1,), nan="any")["y"].bound).all()


@pytest.mark.parametrize("mode", ["sum", "mean", "norm1", "norm2"])
def test_one_lost_term_shows_in_a_long_row_of_ones(mode):
    def density(length):
        fills = OP.fills(OP.configure({**OP.defaults, "input": (length,), "mode": mode}))
        return (fills.get("counting") or fills["integer"])["x"].density

    count = max(2**power for power in range(21) if density(2**power) == 1)
    assert count >= 2**19
    right, short = (
        {"mean": total / count, "norm2": math.sqrt(total)}.get(mode, total) for total in (count, count - 1)
    )
    expected = answers(np.ones(count), mode)["y"]
    assert passes([np.float32(right)], expected)
    assert not passes([np.float32(short)], expected)


@pytest.mark.parametrize("length", [2, 7, 100, 1000])
def test_a_running_mean_and_a_scaled_norm_pass(length):
    random = np.random.default_rng(length)
    for x in (random.normal(3, 4, (200, length)), random.integers(1, 17, (200, length))):
        x, mean = x.astype(np.float32), np.zeros(200, np.float32)
        for count, column in enumerate(x.T, 1):
            mean += (column - mean) / count
        assert passes(mean[:, None], answers(x, "mean", (1,))["y"])
        scale = np.abs(x).max(1, keepdims=True)
        assert passes(
            scale * np.sqrt(np.square(x / scale).sum(1, keepdims=True)), answers(x, "norm2", (1,))["y"]
        )


@pytest.mark.parametrize("mode", ["sum", "norm1"])
@pytest.mark.parametrize("length", [3, 41, 1000])
def test_a_sum_may_be_a_mean_times_the_length(mode, length):
    random = np.random.default_rng(length)
    for x in (random.uniform(0, 8, (500, length)), random.integers(1, 17, (500, length))):
        x, share = x.astype(np.float32), np.float32(1 / length)
        for mean in (x.mean(1), x.sum(1) * share, (x * share).sum(1)):
            assert passes(mean[:, None] * length, answers(x, mode, (1,))["y"])


def test_a_whole_sum_near_the_accumulators_limit_may_be_off_by_1_only_if_it_is_scaled():
    x, short = [2**23, 2**22, 1], [2**23 + 2**22]
    assert not passes(short, answers(x, "sum")["y"])
    assert passes(short, answers(x, "sum", scales_terms=True)["y"])
    assert not passes([0], answers([2**22, -(2**22), 1], "sum", scales_terms=True)["y"])


def test_nothing_is_required_where_some_order_overflows():
    assert np.isinf(answers([3e38, 3e38, -3e38], "sum")["y"].bound)
    assert np.isinf(answers([1e30, 1e30, 1e-30], "product")["y"].bound)
    assert passes([0], answers([1e-30, 1e-30, 1e30], "product")["y"])
    assert not passes([0], answers([1e-10, 1e-10, 1e10], "product")["y"])


def test_axes_are_put_in_order_or_refused():
    def resolve(text):
        return OP.configure({**OP.defaults, "input": (2, 3, 4), "axes": OP.find_axis("axes").parse(text)})

    assert (resolve("-1,0").axes, resolve("-1,0").output) == ((0, 2), (1, 3, 1))
    assert resolve("all").output == (1, 1, 1)
    for text, message in (("3", "does not have"), ("-4", "does not have"), ("2,-1", "twice")):
        with pytest.raises(Mismatch, match=message):
            resolve(text)
