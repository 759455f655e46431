"""What `inputs` and the options mean, and the messages for those that are wrong. No kernel runs here."""

import numpy as np
import pytest
import torch

import kernsweep as ks
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.declaration import MARK

SCALED = {"x": "rows width", "weight": "width"}


def scaled(x, weight):
    return x * weight


def first_tensors(reference, **values):
    return reference.op.tensors(make_case(reference.op, values).config)


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (SCALED | {"x": "rows, width"}, {}, "the input x is 'rows, width'; 'rows,' is no size; use names"),
        (SCALED | {"x": "rows 2 * width"}, {}, "the input x .* with spaces only between sizes"),
        (SCALED | {"x": "rows width**2"}, {}, "the input x .* is no size"),
        (SCALED | {"x": "print(1)"}, {}, "the input x .* is no size"),
        (SCALED | {"x": (4, 3)}, {}, r"the input x is \(4, 3\); write a shape as a string"),
        (SCALED | {"x": "rows dtype"}, {}, "in the shape of x, dtype cannot be told from .*; rename one"),
        (SCALED | {"x": ks.Input("n", low=1, high=1)}, {}, "the input x .* make it greater"),
        (SCALED | {"x": ks.Input("n", dtype="flaot32")}, {}, "the input x .* did you mean float32"),
        (SCALED | {"weight": []}, {}, "the input weight .* list at least one value"),
        ({"x": "n", "wieght": "n"}, {}, "inputs has 'wieght', .* did you mean weight"),
        ({"x": "n"}, {}, "the reference takes weight, which inputs lacks; give it a shape string"),
        (SCALED, {"sizes": {"widht": [3]}}, "sizes has 'widht', which is in no shape; did you mean width"),
        (SCALED, {"sizes": {"width": [-1]}}, "the size width .* list whole numbers"),
        (SCALED, {"dtype": "int32"}, "dtype is 'int32'; use one of float32"),
        (SCALED, {"backward": "yes"}, "backward is 'yes'; use True or False"),
    ],
)
def test_a_wrong_declaration_is_named_with_the_remedy(inputs, options, message):
    with pytest.raises(ks.UsageError, match=f"^scaled: {message}"):
        ks.reference(inputs, **options)(scaled)


def test_a_reference_that_raises_is_shown_with_its_inputs():
    with pytest.raises(ks.UsageError) as raised:
        _ = ks.reference(SCALED | {"weight": "widht"})(scaled).op
    first, _, x, weight, remedy = str(raised.value).splitlines()
    assert first.startswith("scaled: the reference raised RuntimeError") and "in scaled)" in first
    assert x == '  x: "rows width", here float32 of shape (4, 32)'
    assert weight == '  weight: "widht", here float32 of shape (6,)'
    assert remedy.startswith("check these against the function")


@pytest.mark.parametrize(
    ("function", "x", "options", "message"),
    [
        (lambda x: x.sum().item(), "n", {}, "returned a float for out; return torch arrays"),
        (lambda x: None, "n", {}, "returns nothing and changes no input"),
        (lambda x: x[x > 0], "n", {}, "depends on the values; return a mask"),
        (lambda x: np.tanh(x), "n", {"backward": True}, "NumPy has no autograd"),
        (lambda x: x.argmax(), "n", {"backward": True}, "no result has a gradient"),
        (torch.neg, ks.Input("n", make=lambda s, r: [1]), {}, r"make for x gave the shape \(1,\)"),
    ],
)
def test_a_reference_that_cannot_be_an_op_says_why(function, x, options, message):
    with pytest.raises(ks.UsageError, match=message):
        _ = ks.reference({"x": x}, **options)(function).op


def test_check_knows_its_own_keywords():
    with pytest.raises(ks.UsageError, match="unknown keyword bakward; did you mean backward"):
        ks.check(scaled, scaled, SCALED, bakward=True)


@pytest.mark.parametrize(
    ("function", "backward", "arrays"),
    [
        (lambda x: x * x, False, "numpy"),
        (lambda x: x * x, True, "torch"),
        (lambda x: x.square(), False, "torch"),
    ],
)
def test_a_kernel_that_names_numpy_gets_its_arrays_only_if_the_reference_could(function, backward, arrays):
    op = ks.reference({"x": "n"}, backward=backward)(function).op
    forward, *_ = op.kernels_of(lambda x: x * x * np.sqrt(1), None)
    assert getattr(forward, MARK)[0].arrays == arrays


def test_a_reference_stays_callable():
    assert ks.reference(SCALED)(scaled)(2, weight=3) == 6


def test_a_shape_may_have_arithmetic_and_fixed_sizes():
    reference = ks.reference({"x": "rows 2*width+1 3", "weight": ""})(scaled)
    specs = first_tensors(reference, rows=5, width=7)
    assert [specs[name].shape for name in ("x", "weight", "out")] == [(5, 15, 3), (), (5, 15, 3)]


def test_an_example_is_the_first_case_and_its_equal_sizes_stay_equal():
    x, weight = torch.randn(768, 5).bfloat16().T, torch.randn(768).bfloat16()
    reference = ks.reference((x, weight))(scaled)
    op, spec = reference.op, first_tensors(reference)["x"]
    assert (spec.shape, spec.strides, spec.dtype.name) == ((5, 768), (1, 5), "bfloat16")
    first, *others = (make_case(op, row).config for row in op.own_cases({})[0])
    assert op.default_fills(first)[0] == "example"
    given = op.fills(first)["example"]["x"].make(None, {})
    assert np.array_equal(given.astype(np.float32), x.float())
    shapes = [(op.tensors(one)["x"].shape, op.tensors(one)["weight"].shape) for one in others]
    assert len(set(shapes)) > 100 and all(x[1:] == weight for x, weight in shapes)
