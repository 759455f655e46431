import numpy as np
import pytest

from kernsweep.harness.opkit import allowed_error
from kernsweep.ops.batchnorm import OP
from kernsweep.ops.batchnorm.op import BACKWARD, BACKWARD_INFERENCE, FORWARD

PARAMETERS = FORWARD.inputs[1:]


def reference(step, inputs, running_variance="unbiased", **values):
    inputs = {name: np.array(array, float) for name, array in inputs.items()}
    conventions = {"accumulate": "float32", "flush_subnormals": False, "running_variance": running_variance}
    config = OP.configure({**OP.defaults, "input": inputs["x"].shape, **values})
    return OP.reference(step, config, inputs, conventions)


def test_hand_worked_channel():
    inputs = {"x": [[1], [7]], "weight": [2], "bias": [10], "running_mean": [2], "running_var": [84]}
    values = {"epsilon": 16, "momentum": 0.25}
    results = reference(FORWARD, inputs, **values)
    by_hand = {"mean": 4, "rstd": 0.2, "new_running_mean": 2.5, "new_running_var": 67.5, "y": [[8.8], [11.2]]}
    for name, value in by_hand.items():
        np.testing.assert_allclose(results[name].value, value, err_msg=name)
    assert reference(FORWARD, inputs, "biased", **values)["new_running_var"].value == 65.25
    np.testing.assert_allclose(reference(FORWARD, inputs, training=False, **values)["y"].value, [[9.8], [11]])


def test_in_inference_dx_owes_nothing_to_x():
    inputs = {"x": [[1, 0], [7, np.nan]], "dy": [[5, 5], [-10, 0]], "weight": [2, 2]}
    inputs |= {"running_mean": [2, 2], "running_var": [84, 9]}
    results = reference(BACKWARD_INFERENCE, inputs, training=False, epsilon=16)
    for name, value in {"dx": [[1, 2], [-2, 0]], "dweight": [-5.5, np.nan], "dbias": [-5, 5]}.items():
        np.testing.assert_allclose(results[name].value, value, err_msg=name)
        assert results[name].bound.max() < 1e-4


@pytest.mark.parametrize("count", [3, 392, 100_003])
def test_dbias_may_be_a_mean_times_the_count_but_may_not_lose_a_term(count):
    random, channels = np.random.default_rng(0), 2**19 // max(count, 512)
    whole = random.integers(-8, 9, (count, channels)).astype(np.float32)
    lone = np.eye(count, channels, dtype=np.float32) * random.uniform(1, 2, channels).astype(np.float32)
    inexact = False
    for dy in (whole, lone):
        dbias = reference(BACKWARD, {"x": whole, "dy": dy, "weight": np.ones(channels)})["dbias"]
        allowed, share = allowed_error(dbias, "float32"), np.float32(1 / count)
        for mean in (dy.sum(0) / count, dy.sum(0) * share, (dy * share).sum(0)):
            assert (np.abs(mean * count - dbias.value) <= allowed).all()
            inexact |= (mean * count != dbias.value).any()
        assert allowed.max() < 1 / 2
    assert inexact


def test_an_empty_batch_has_gradients_of_zero():
    results = reference(BACKWARD, {"x": np.zeros((0, 2)), "dy": np.zeros((0, 2)), "weight": [1, 1]})
    for name in ("dweight", "dbias"):
        assert not results[name].value.any() and results[name].bound.max() < 1e-30


@pytest.mark.parametrize("mode", ["spatial", "per_activation"])
@pytest.mark.parametrize("shape", [(5, 3), (5, 3, 4), (6, 2, 3, 2, 4)])
def test_pytorch_in_float64_agrees(shape, mode):
    torch = pytest.importorskip("torch")
    small, flat = ((shape[1],), shape) if mode == "spatial" else (shape[1:], (shape[0], -1))
    draw = np.random.default_rng(0).uniform
    inputs = {
        "x": draw(-3, 5, shape),
        "dy": draw(-1, 1, shape),
        **{name: draw(1, 2, small) for name in PARAMETERS},
    }
    x = torch.tensor(inputs["x"].reshape(flat), requires_grad=True)
    weight, bias, mean, variance = (torch.tensor(inputs[name].ravel()) for name in PARAMETERS)
    arguments = x, weight.requires_grad_(), bias.requires_grad_(), mean, variance
    outputs = torch.native_batch_norm(*arguments, True, 0.1, 1e-5)
    outputs[0].backward(torch.tensor(inputs["dy"].reshape(flat)))
    got = *outputs, mean, variance, x.grad, weight.grad, bias.grad
    results = {**reference(FORWARD, inputs, mode=mode), **reference(BACKWARD, inputs, mode=mode)}
    for name, tensor in zip(FORWARD.outputs + BACKWARD.outputs, got, strict=True):
        assert results[name].value.shape == (shape if name in ("y", "dx") else small)
        np.testing.assert_allclose(
            results[name].value.ravel(), tensor.detach().ravel(), atol=1e-12, err_msg=name
        )


def test_onnx_node_tests():
    pytest.importorskip("onnx")
    from onnx_node_tests import node_tests

    tests = node_tests("batch_normalization")
    assert {len(test.outputs) for test in tests} == {1, 3}
    for test in tests:
        values = {"epsilon": test.attributes.get("epsilon", 1e-5), "training": len(test.outputs) > 1}
        results = reference(FORWARD, dict(zip(FORWARD.inputs, test.inputs, strict=True)), "biased", **values)
        for name, output in zip(("y", "new_running_mean", "new_running_var"), test.outputs, strict=False):
            assert (np.abs(results[name].value - output) <= allowed_error(results[name], "float32")).all(), (
                test.name
            )


def test_a_momentum_above_1_is_refused(cli):
    result = cli("run", "batchnorm", "--momentum", "1.5")
    assert result.status == 2 and "from 0 to 1" in result.err
