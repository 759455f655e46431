import numpy as np
import pytest

from kernsweep.harness.data.sources import Stored, TileArrays
from kernsweep.harness.opkit import allowed_error
from kernsweep.ops.layernorm import OP, expected
from kernsweep.ops.layernorm.op import BACKWARD, FORWARD

DEFAULTS = {"accumulate": "float32", "flush_subnormals": False, "statistics": "wide", "affine": "wide"}


def reference(step, inputs, affine="wide", **values):
    inputs = {name: np.array(array, float) for name, array in inputs.items()}
    config = OP.configure({**OP.defaults, "input": inputs["x"].shape, **values})
    return OP.reference(step, config, inputs, DEFAULTS | {"affine": affine})


def random_inputs(shape, axis):
    draw = np.random.default_rng(0).normal
    sizes = {"x": shape, "dy": shape, "weight": shape[axis:], "bias": shape[axis:]}
    return {name: draw(1, 2, size) for name, size in sizes.items()}


def test_hand_worked_row():
    inputs = {"x": [[1, 7]], "weight": [2, 3], "bias": [10, 20], "dy": [[1, 0]]}
    results = {**reference(FORWARD, inputs, epsilon=16), **reference(BACKWARD, inputs, epsilon=16)}
    by_hand = {"mean": [[4]], "rstd": [[0.2]], "y": [[8.8, 21.8]], "dx": [[0.128, -0.128]]}
    for name, value in {**by_hand, "dweight": [-0.6, 0], "dbias": [1, 0]}.items():
        np.testing.assert_allclose(results[name].value, value, err_msg=name)
    np.testing.assert_allclose(reference(FORWARD, inputs, epsilon=0, rms=True)["y"].value, [[10.4, 24.2]])


def test_the_bound_grows_with_the_mean_and_not_with_its_square():
    row = np.random.default_rng(0).normal(size=16)
    near, far = (reference(FORWARD, {"x": row + mean})["rstd"].bound for mean in (100, 10_000))
    assert 50 < far / near < 110


@pytest.mark.parametrize("rms", [False, True])
@pytest.mark.parametrize("shape, axis", [((7,), 0), ((3, 5, 4), 0), ((3, 5, 4), 1), ((2, 3, 33), 2)])
def test_pytorch_in_float64_agrees(shape, axis, rms):
    torch = pytest.importorskip("torch")
    inputs = random_inputs(shape, axis)
    x, weight, bias = (torch.tensor(inputs[name], requires_grad=True) for name in ("x", "weight", "bias"))
    if rms:
        got = {"y": torch.nn.functional.rms_norm(x, shape[axis:], weight, 1e-5) + bias}
    else:
        outputs = torch.native_layer_norm(x, shape[axis:], weight, bias, 1e-5)
        got = dict(zip(FORWARD.outputs, outputs, strict=True))
    got["y"].backward(torch.tensor(inputs["dy"]))
    got |= {"dx": x.grad, "dweight": weight.grad, "dbias": bias.grad}
    values = {"axis": axis, "rms": rms, "dtype": "float64"}
    results = {**reference(FORWARD, inputs, **values), **reference(BACKWARD, inputs, **values)}
    for name, tensor in got.items():
        allowed = allowed_error(results[name], "float64")
        assert (np.abs(tensor.detach().numpy() - results[name].value) <= allowed).all(), name
        assert allowed.max() < 1e-10


@pytest.mark.parametrize(("parameters", "widened"), [("both", {"dx", "dweight"}), ("none", set())])
def test_affine_widens_only_the_gradients_that_pass_through_the_weight(parameters, widened):
    inputs, values = random_inputs((5, 9), 1), {"dtype": "bfloat16", "parameters": parameters}
    wide, narrow = (reference(BACKWARD, inputs, affine, **values) for affine in ("wide", "input"))
    assert {name for name in wide if (narrow[name].bound > wide[name].bound).any()} == widened


def test_dbias_in_bfloat16_shows_a_lost_term_where_an_ulp_is_1():
    dy = np.resize([8, -8], (50_001, 1))
    dy[-1] = 200
    dbias = reference(BACKWARD, {"x": dy, "dy": dy, "weight": [1]}, dtype="bfloat16")["dbias"]
    assert dbias.value == 200 and allowed_error(dbias, "bfloat16") < 1


def test_sums_across_rows_are_the_same_in_a_tile_of_their_own(monkeypatch):
    inputs = random_inputs((11, 3, 5), 1)
    whole = reference(BACKWARD, inputs, axis=1)
    config = OP.configure({**OP.defaults, "input": (11, 3, 5), "axis": 1})
    sources = {name: Stored.of(array) for name, array in inputs.items()}
    monkeypatch.setattr(expected, "_STRETCH", 31)
    tile = TileArrays(sources, OP.split_into_tiles(config, BACKWARD, None, 4)[0])
    apart = OP.reference(BACKWARD, config, tile, DEFAULTS)
    assert set(apart) == {"dweight", "dbias"}
    for name, one in apart.items():
        np.testing.assert_allclose(one.value, whole[name].value, rtol=1e-12)
        np.testing.assert_allclose(one.bound, whole[name].bound, rtol=1e-12)


def test_onnx_node_tests():
    pytest.importorskip("onnx")
    from onnx_node_tests import node_tests

    tests = node_tests("layernormalization", "rmsnormalization")
    assert {test.op_type for test in tests} == {"LayerNormalization", "RMSNormalization"}
    for test in tests:
        inputs = dict(zip(FORWARD.inputs, test.inputs, strict=False))
        results = reference(FORWARD, inputs, rms=test.op_type == "RMSNormalization", **test.attributes)
        for name, output in zip(FORWARD.outputs, test.outputs, strict=False):
            allowed = allowed_error(results[name], "float32")
            np.testing.assert_allclose(results[name].value, output, test.rtol, test.atol, err_msg=test.name)
            assert (np.abs(results[name].value - output) <= allowed).all(), test.name
