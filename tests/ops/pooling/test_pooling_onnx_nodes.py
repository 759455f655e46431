"""The reference against the answers that ship with ONNX, which were made with none of our code."""

import math

import numpy as np
import pytest

from kernsweep.ops.pooling import OP
from kernsweep.ops.pooling.op import FORWARD

onnx = pytest.importorskip("onnx")

PAD_MODES = {"NOTSET": "explicit", "SAME_UPPER": "same", "SAME_LOWER": "same_lower", "VALID": "valid"}
CONVENTIONS = {
    **{convention.name: convention.choices[0] for convention in OP.conventions},
    "accumulate": "float32",
    "flush_subnormals": False,
    "zeroed": (),
    "ties": "first",
}

# Its answer divides by the whole window where ceil_mode overhangs; onnxruntime and PyTorch clip the divisor.
COUNTS_OVERHANG = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"


def node_tests():
    from onnx_node_tests import node_tests

    return node_tests("maxpool", "averagepool", "globalmaxpool", "globalaveragepool")


def config_of(test):
    x, attributes = test.inputs[0], dict(test.attributes)
    rank = x.ndim - 2
    pads = attributes.pop("pads", (0,) * 2 * rank)
    average = "avg_in" if attributes.pop("count_include_pad", 0) else "avg"
    values = {
        "input": x.shape,
        "dtype": x.dtype.name,
        "mode": "max" if "Max" in test.op_type else average,
        "window": attributes.pop("kernel_shape", x.shape[2:]),
        "stride": attributes.pop("strides", (1,)),
        "dilation": attributes.pop("dilations", (1,)),
        "pad": pads[:rank],
        "pad_end": pads[rank:],
        "pad_mode": PAD_MODES[attributes.pop("auto_pad", "NOTSET")],
        "ceil_mode": bool(attributes.pop("ceil_mode", 0)),
        "index_mode": "image",
    }
    assert set(attributes) <= {"storage_order"}, "an attribute that the config would lose"
    return OP.configure({**OP.defaults, **values})


def in_onnx_numbering(indices, shape, storage_order):
    """Offsets in the whole tensor; with storage_order 1, each plane is numbered by columns."""
    place = np.unravel_index(indices.astype(np.int64), shape[2:])
    offsets = np.ravel_multi_index(place, shape[2:], order="F" if storage_order else "C")
    planes = np.arange(math.prod(shape[:2])).reshape(*shape[:2], *[1] * len(place))
    return offsets + planes * math.prod(shape[2:])


@pytest.mark.parametrize("test", node_tests(), ids=lambda test: test.name)
def test_the_reference_gives_onnxs_answer(test):
    config, x = config_of(test), test.inputs[0]
    conventions = CONVENTIONS | ({"overhang": "count"} if test.name == COUNTS_OVERHANG else {})
    expected = OP.reference(FORWARD, config, {"x": x.astype(np.float64)}, conventions)

    assert config.output == test.outputs[0].shape
    if config.mode == "max":
        np.testing.assert_array_equal(expected["y"].value, test.outputs[0])
    else:
        np.testing.assert_allclose(expected["y"].value, test.outputs[0], rtol=test.rtol, atol=test.atol)
    if len(test.outputs) > 1:
        indices = in_onnx_numbering(expected["indices"].value, x.shape, test.attributes.get("storage_order"))
        np.testing.assert_array_equal(indices, test.outputs[1])


def test_no_node_test_is_missed():
    tests = node_tests()
    assert {test.op_type for test in tests} == {
        "MaxPool",
        "AveragePool",
        "GlobalMaxPool",
        "GlobalAveragePool",
    }
    if onnx.__version__.startswith("1.24."):
        assert len(tests) == 48
