import warnings

import numpy as np
import pytest

from kernsweep.harness.model.case import make_case
from kernsweep.ops.pooling import OP
from kernsweep.ops.pooling.kernels import with_numpy


def pool(x, dy=None, **values):
    config = make_case(OP, {"input": x.shape, "dtype": x.dtype.name, **values}).config
    y, dx = np.empty(config.output, x.dtype), np.empty_like(x)
    indices = np.empty(config.output, config.index_type) if config.mode == "max" else None
    with warnings.catch_warnings(action="error"):
        with_numpy.forward(config, x, y, indices)
        with_numpy.backward(config, np.ones_like(y) if dy is None else dy, indices, dx)
    return y, indices, dx


def line(*values, dtype="float32"):
    return np.array(values, dtype)[None, None]


def test_overlapping_windows_add_their_gradients():
    y, indices, dx = pool(line(1, 5, 2, 2, 0), line(1, 2, 4, 8), window=(2,))
    assert y.ravel().tolist() == [5, 5, 2, 2]
    assert indices.ravel().tolist() == [1, 0, 0, 0]
    assert dx.ravel().tolist() == [0, 3, 4, 8, 0]


@pytest.mark.parametrize(("mode", "means"), [("avg", [1.5, 3, 5, 6]), ("avg_in", [1, 3, 5, 3])])
def test_divisors_with_padding_and_overhang(mode, means):
    values = {"window": (3,), "stride": (2,), "pad": (1,), "ceil_mode": True, "mode": mode}
    assert pool(line(1, 2, 3, 4, 5, 6), **values)[0].ravel().tolist() == means


def test_empty_windows_are_marked_and_pass_on_no_gradient():
    _, indices, dx = pool(line(-np.inf, np.nan), window=(2,), pad=(2,), index_mode="image")
    assert indices.ravel().tolist() == [255, 0, 1, 1, 255]
    assert dx.ravel().tolist() == [1, 2]


def test_half_is_summed_in_float32():
    y, _, dx = pool(np.ones((1, 1, 300, 300), np.float16), window=(300,), mode="avg")
    assert y.item() == 1
    assert (dx == np.float16(1 / 90000)).all()


def test_a_giant_dilation_takes_no_memory():
    y, indices, _ = pool(line(3, 4), window=(3,), pad=(2**40,), dilation=(2**40,))
    assert y.ravel().tolist() == [3, 4]
    assert indices.ravel().tolist() == [1, 1]


@pytest.mark.parametrize("mode", ["max", "avg"])
@pytest.mark.parametrize("shape", [(7, 2, 4, 5), (2, 7, 4, 5)])
def test_blocks_of_planes_change_nothing(monkeypatch, shape, mode):
    x = np.random.default_rng(0).normal(size=shape)
    whole = pool(x, mode=mode)
    monkeypatch.setattr(with_numpy, "_BLOCK", 100)
    np.testing.assert_equal(pool(x, mode=mode), whole)
