import math

import numpy as np
import pytest

from kernsweep.harness.opkit import allowed_error
from kernsweep.ops.softmax import OP
from kernsweep.ops.softmax.op import BACKWARD, FORWARD

DEFAULTS = {"accumulate": "float32", "flush_subnormals": False, "logsumexp": False, "folds_scale": False}


def reference(step, x, dy=None, declared=(), **values):
    config = OP.configure({**OP.defaults, "input": np.shape(x), **values})
    inputs = {"x": np.array(x, float), "dy": np.array(dy, float)}
    (expected,) = OP.reference(step, config, inputs, DEFAULTS | dict.fromkeys(declared, True)).values()
    return expected


def test_hand_worked_row():
    x = [0, math.log(3), -math.inf]
    np.testing.assert_allclose(reference(FORWARD, x).value, [0.25, 0.75, 0])
    np.testing.assert_allclose(
        reference(FORWARD, x, log=True).value, [-math.log(4), math.log(0.75), -math.inf]
    )
    np.testing.assert_allclose(reference(BACKWARD, x, [1, 0, 5]).value, [3 / 16, -3 / 16, 0])
    np.testing.assert_allclose(reference(BACKWARD, x, [1, 0, 3], log=True).value, [0, -3, 3], atol=1e-15)


def test_a_masked_row_is_free_and_a_row_with_nan_is_nan():
    y = reference(FORWARD, [[-np.inf, -np.inf], [np.nan, 1], [0, -np.inf]])
    assert np.isinf(y.bound).tolist() == [[True, True], [False, False], [False, False]]
    assert np.isnan(y.value[1]).all()


@pytest.mark.parametrize("log", [False, True])
def test_the_bound_does_not_grow_with_the_logits(log):
    near, far = (reference(FORWARD, np.arange(5) + start, log=log) for start in (1, -1e7))
    np.testing.assert_array_equal(near.bound, far.bound)
    assert (allowed_error(near, "float32") < 1e-5 * np.abs(near.value)).all()


@pytest.mark.parametrize(
    ("log", "convention", "roundoffs"),
    [(True, "logsumexp", 2), (False, "logsumexp", 0), (True, "folds_scale", 4), (False, "folds_scale", 4)],
)
def test_a_convention_costs_a_few_roundoffs_of_the_maximum(log, convention, roundoffs):
    near, far = (reference(FORWARD, np.arange(5) - start, None, [convention], log=log) for start in (3, 1003))
    grown = (far.bound - near.bound) / (1 if log else far.value)
    np.testing.assert_allclose(grown, roundoffs * 1000 * 2.0**-24, rtol=0.01)


def test_only_folding_frees_a_row_and_only_where_it_can_overflow():
    rows = np.arange(5) + np.array([[-(2.0**23)], [1e10], [-3e38]])
    for convention, free in (("logsumexp", [False] * 3), ("folds_scale", [False, True, True])):
        assert np.isinf(reference(FORWARD, rows, None, [convention], log=True).bound).any(1).tolist() == free


@pytest.mark.parametrize("declared", [(), ("folds_scale",)])
def test_one_lost_term_shows_in_a_row_of_100000(declared):
    y = reference(FORWARD, np.zeros(100_000), declared=declared)
    assert (allowed_error(y, "float32") < 1 / 99_999 - 1 / 100_000).all()


def test_one_lost_term_shows_in_the_logarithm_of_a_row_of_140000():
    y = reference(FORWARD, np.zeros(140_000), log=True)
    assert (allowed_error(y, "float32") < math.log(140_000 / 139_999)).all()


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("shape, axis", [((7,), 0), ((3, 5, 4), 0), ((3, 5, 4), 1), ((2, 3, 4, 33), -1)])
def test_pytorch_in_float64_is_within_the_bound(shape, axis, log):
    torch = pytest.importorskip("torch")
    x, dy = np.random.default_rng(0).normal(0, 4, (2, *shape))
    leaf = torch.tensor(x, requires_grad=True)
    y = (torch.log_softmax if log else torch.softmax)(leaf, axis)
    y.backward(torch.tensor(dy))
    for step, got in ((FORWARD, y.detach()), (BACKWARD, leaf.grad)):
        expected = reference(step, x, dy, axis=axis, log=log, dtype="float64")
        assert (np.abs(got.numpy() - expected.value) <= allowed_error(expected, "float64")).all()
        assert expected.bound.max() < 1e-10


def test_onnx_node_tests():
    pytest.importorskip("onnx")
    from onnx_node_tests import node_tests

    tests = node_tests("softmax", "logsoftmax")
    assert {test.op_type for test in tests} == {"Softmax", "LogSoftmax"}
    for test in tests:
        y = reference(FORWARD, test.inputs[0], log=test.op_type == "LogSoftmax", **test.attributes)
        rounded = y.value.astype(test.outputs[0].dtype)
        np.testing.assert_allclose(rounded, test.outputs[0], test.rtol, test.atol, err_msg=test.name)


def test_length_resizes_the_axis_and_stays_out_of_the_repro(cli):
    flags = "--input", "2x3x4", "--axis", "-2", "--length", "9"
    (case,) = cli("run", "softmax", *flags, "--dry-run", records=True).cases
    assert (case["config"]["input"], case["config"]["axis"]) == ([2, 9, 4], 1)
    assert "--input 2x9x4" in case["repro"] and "--length" not in case["repro"]
