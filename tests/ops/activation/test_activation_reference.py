"""The reference against PyTorch, ONNX and values worked by hand, and what its bounds let through."""

import math

import numpy as np
import pytest

from kernsweep.harness.opkit import DTYPES, FLOAT_TYPES, Layer, LeftOut, Operand, allowed_error
from kernsweep.ops.activation import OP, importing
from kernsweep.ops.activation.config import MODES, RECTIFIERS
from kernsweep.ops.activation.kernels import with_numpy
from kernsweep.ops.activation.op import BACKWARD, FORWARD

CONVENTIONS = {"nan": "propagate", "narrow_mode": None, "accumulate": "float32", "flush_subnormals": False}


def config_for(**values):
    return OP.configure({**OP.defaults, "input": (1,), **values})


def expected(config, x, dy=None, **conventions):
    inputs = {"x": np.array(x, float), "dy": np.array(dy, float)}
    [answer] = OP.reference(
        FORWARD if dy is None else BACKWARD, config, inputs, CONVENTIONS | conventions
    ).values()
    return answer


@pytest.mark.parametrize(
    ("mode", "x", "y", "slope"),
    [
        ("relu", -2, 0, 0),
        ("relu", 3, 3, 1),
        ("leaky_relu", -2, -0.02, 0.01),
        ("sigmoid", math.log(3), 3 / 4, 3 / 16),
        ("tanh", math.log(2), 3 / 5, 16 / 25),
        ("silu", math.log(3), math.log(3) * 3 / 4, 3 / 4 + math.log(3) * 3 / 16),
        ("gelu", 0, 0, 1 / 2),
        ("gelu_tanh", 0, 0, 1 / 2),
        # The tails, where the textbook formulas give 0.
        ("sigmoid", 50, 1, math.exp(-50)),
        ("tanh", -25, -1, 4 * math.exp(-50)),
    ],
)
def test_values_worked_by_hand(mode, x, y, slope):
    config = config_for(mode=mode)
    np.testing.assert_allclose(expected(config, [x]).value, [y], rtol=1e-14)
    np.testing.assert_allclose(expected(config, [x], [2]).value, [2 * slope], rtol=1e-14)


@pytest.mark.parametrize("mode", MODES)
def test_pytorch_agrees_in_float64(mode):
    torch = pytest.importorskip("torch")
    from kernsweep.ops.activation.kernels.with_torch import _activate

    config, random = config_for(mode=mode, slope=0.3), np.random.default_rng(0)
    x, dy = random.normal(0, 4, 2000), random.normal(size=2000)
    leaf = torch.tensor(x, requires_grad=True)
    y = _activate(config, leaf)
    y.backward(torch.tensor(dy))
    np.testing.assert_allclose(expected(config, x).value, y.detach(), rtol=1e-13, atol=1e-13)
    np.testing.assert_allclose(expected(config, x, dy).value, leaf.grad, rtol=1e-13, atol=1e-13)


def test_onnxs_node_tests_pass():
    pytest.importorskip("onnx")
    from onnx_node_tests import node_tests

    [nodes] = [mapping for mapping in importing.MAPPINGS if "Relu" in mapping.names]
    tests = node_tests(*(name.lower() for name in nodes.names))
    assert {test.op_type for test in tests} == set(nodes.names)
    for test in tests:
        [x], [y] = test.inputs, test.outputs
        values = nodes.convert(Layer(test.op_type, test.attributes, [Operand(x.shape, x.dtype.name)], []))
        config = config_for(**{name: value for name, value in values.items() if value is not None})
        np.testing.assert_allclose(expected(config, x).value, y, test.rtol, test.atol, err_msg=test.name)
    with pytest.raises(LeftOut, match="alpha other than 1"):
        nodes.convert(Layer("Swish", {"alpha": 2.0}, [Operand((3,), "float32")], []))


@pytest.mark.parametrize("dtype", FLOAT_TYPES)
@pytest.mark.parametrize("mode", MODES)
def test_the_textbook_formulas_keep_within_the_bound_on_a_dense_scan(mode, dtype):
    config, kind = config_for(mode=mode, dtype=dtype), DTYPES[dtype].numpy
    x = np.concatenate([np.linspace(-20, 20, 20001), -np.geomspace(1e-4, 6e4, 2000)]).astype(kind)
    y, dx, dy = np.empty_like(x), np.empty_like(x), np.full_like(x, 1.7)
    with_numpy.forward(config, x, y)
    with_numpy.backward(config, x, y, dy, dx)
    for got, answer in ((y, expected(config, x)), (dx, expected(config, x, dy))):
        assert (np.abs(got.astype(float) - answer.value) <= allowed_error(answer, dtype)).all()


@pytest.mark.parametrize("mode", MODES)
def test_float32_bounds_stay_near_its_precision_even_far_out(mode):
    config, x = config_for(mode=mode), np.array([-1e30, -1e6, -30, -3, -0.5, 0.5, 3, 30, 1e6, 1e30])
    y = expected(config, x)
    assert (y.bound <= 1.5e-5 + 1e-6 * np.abs(y.value)).all()
    assert expected(config, x[2:-2], np.ones(6)).bound.max() < 5e-5


@pytest.mark.parametrize("mode", RECTIFIERS)
def test_any_slope_between_the_two_passes_at_zero_and_nowhere_else(mode):
    config, left = config_for(mode=mode, slope=0.25), 0 if mode == "relu" else -1
    inputs = {"x": np.array([0, 0, 0, -0.0, 0, 0, 0, 1e-45]), "dy": np.full(8, -4.0)}
    got = {"dx": np.array([left, -2, -4, -4, -5, 1, np.nan, left])}
    answers = OP.reference(BACKWARD, config, inputs, CONVENTIONS)
    settled = OP.settle(BACKWARD, config, inputs, CONVENTIONS, answers, got)["dx"]
    assert settled.value.tolist() == [left, -2, -4, -4, -4, left, left, -4]


def test_what_is_required_of_nan_and_infinity():
    x = [np.nan, np.inf, -np.inf]
    assert np.isinf(expected(config_for(mode="relu"), x).bound).tolist() == [False, False, False]
    assert np.isinf(expected(config_for(mode="relu"), x, nan="any").bound).tolist() == [True, False, False]
    assert np.isinf(expected(config_for(mode="silu"), x).bound).tolist() == [False, False, True]
    np.testing.assert_array_equal(expected(config_for(mode="tanh"), x, [1, 1, 1]).value, [np.nan, 0, 0])


def test_a_narrow_mode_widens_no_other():
    def bound(mode, **conventions):
        return expected(config_for(mode=mode, dtype="float16"), [1.0], **conventions).bound

    assert bound("sigmoid", narrow_mode="sigmoid") == bound("sigmoid", accumulate="input") > bound("sigmoid")
    assert bound("tanh", narrow_mode="sigmoid") == bound("tanh")
    assert bound("tanh", narrow_mode=("sigmoid", "tanh")) > bound("tanh")
    assert bound("tanh", narrow_mode="gelu_tanh") == bound("tanh")
