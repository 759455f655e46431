import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings

from kernsweep.harness.data.generate import make_recipe
from kernsweep.harness.data.sources import Filled, TileArrays
from kernsweep.harness.data.tiles import WHOLE, tiles_of
from kernsweep.harness.implementations.checking import COMMON_CONVENTIONS
from kernsweep.harness.model.case import make_case
from kernsweep.ops.convolution import OP, expected, fuzzing, reference

OUTPUTS = ("y", "dx", "dweight")
CONVENTIONS = {each.name: each.choices[0] for each in (*COMMON_CONVENTIONS, *OP.conventions)}
seeded = settings(
    max_examples=40, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def runnable(values):
    case = make_case(OP, values, 0)
    assume(case.skip_reason is None)
    return case.config


def filled(config, fill):
    specs = OP.tensors(config)
    contents = [(name, each) for name, each in OP.fills(config)[fill].items() if name in specs]
    return {name: Filled(specs[name], make_recipe(each, specs[name].dtype, name)) for name, each in contents}


def test_values_worked_by_hand(configure, expect):
    config = configure("input=1x1x4 window=2 stride=2 pad=1 pad_end=0 dilation=2")
    inputs = {"x": [[[1, 2, 3, 4]]], "weight": [[[10, 100]]], "dy": [[[5, 7]]]}
    assert expect("y", config, inputs).value.tolist() == [[[200, 420]]]
    assert expect("dx", config, inputs).value.tolist() == [[[0, 570, 0, 700]]]
    assert expect("dweight", config, inputs).value.tolist() == [[[14, 38]]]


@seeded
@given(values=fuzzing.strategy({}))
def test_all_three_agree_with_pytorch(expect, draw_inputs, values):
    torch = pytest.importorskip("torch")
    config = runnable(values)
    assume(0 not in config.input + config.output)
    inputs = draw_inputs(config)
    x, weight = (torch.tensor(inputs[name], requires_grad=True) for name in ("x", "weight"))
    pads = [size for pair in zip(config.pad[::-1], config.pad_end[::-1], strict=True) for size in pair]
    padded = torch.nn.functional.pad(x, [max(size, 0) for size in pads])
    padded = torch.nn.functional.pad(padded, [min(size, 0) for size in pads])
    convolve = getattr(torch.nn.functional, f"conv{len(config.window)}d")
    y = convolve(padded, weight, None, config.stride, 0, config.dilation, config.groups)
    y.backward(torch.tensor(inputs["dy"]))
    for output, theirs in zip(OUTPUTS, (y.detach(), x.grad, weight.grad), strict=True):
        np.testing.assert_allclose(expect(output, config, inputs).value, theirs, rtol=0, atol=1e-9)


@seeded
@given(values=fuzzing.strategy({}))
def test_the_gradients_are_forwards_adjoints(expect, draw_inputs, values):
    config = runnable(values)
    inputs = draw_inputs(config)
    partners = zip(OUTPUTS, ("dy", "x", "weight"), strict=True)
    products = [np.vdot(expect(output, config, inputs).value, inputs[other]) for output, other in partners]
    np.testing.assert_allclose(products, products[0], rtol=1e-9, atol=1e-8)


def test_onnx_node_tests(expect):
    pytest.importorskip("onnx")
    from onnx_node_tests import node_tests

    from kernsweep.harness.opkit import Layer, LeftOut, Operand
    from kernsweep.ops.convolution.importing import models

    converters = {mapping.names[0]: mapping.convert for mapping in models.MAPPINGS}
    passed, left_out = [], []
    for test in node_tests("conv", "convtranspose"):
        operands = [Operand(array.shape, "float32") for array in test.inputs]
        try:
            values = converters[test.op_type](Layer(test.op_type, test.attributes, operands, []))
        except LeftOut:
            left_out.append(test.name)
            continue
        output, data = ("y", "x") if test.op_type == "Conv" else ("dx", "dy")
        inputs = {data: test.inputs[0], "weight": test.inputs[1]}
        got = expect(output, make_case(OP, values, 0).config, inputs).value
        np.testing.assert_allclose(got, test.outputs[0], test.rtol, test.atol, err_msg=test.name)
        passed.append(test.op_type)
    assert passed.count("Conv") >= 6
    assert passed.count("ConvTranspose") >= 6
    names = {name.removeprefix("test_convtranspose_") for name in left_out}
    assert names == {"output_shape", "kernel_shape", "autopad_same"}


@pytest.mark.parametrize("geometry", ["window=3x2 stride=2x1 pad=1 groups=2", "window=1"])
@pytest.mark.parametrize("elements", [1, 200])
def test_blocks_and_pieces_change_nothing(configure, expect, draw_inputs, monkeypatch, geometry, elements):
    config = configure(f"input=5x4x6x7 filters=6 {geometry}")
    inputs = draw_inputs(config)
    whole = [expect(output, config, inputs) for output in OUTPUTS]
    monkeypatch.setattr(reference, "_BLOCK_ELEMENTS", elements)
    monkeypatch.setattr(expected, "_PIECE_ELEMENTS", 4 * elements)
    monkeypatch.setattr(expected, "_ADDED_AT_ONCE", elements)
    for output, before in zip(OUTPUTS, whole, strict=True):
        after = expect(output, config, inputs)
        np.testing.assert_allclose(after.value, before.value, rtol=0, atol=1e-12)
        np.testing.assert_allclose(after.bound, before.bound, rtol=1e-12)


@pytest.mark.parametrize(
    "case", ["input=7x4x100x100 filters=4 groups=2", "input=1x28x100x100 groups=28 bias=true"]
)
@pytest.mark.parametrize("step", OP.steps[:2], ids=lambda step: step.name)
def test_tiles_give_the_same_answer(configure, case, step):
    config, name = configure(f"{case} window=5x7"), step.outputs[0]
    sources, tiles = filled(config, "signed"), tiles_of(OP, config, step, OP.tensors(config), None)
    whole = OP.reference(step, config, TileArrays(sources, WHOLE), CONVENTIONS)[name]
    assert len(tiles) > 1
    for tile in tiles:
        part = OP.reference(step, config, TileArrays(sources, tile), CONVENTIONS)[name]
        np.testing.assert_allclose(part.value, whole.value[tile[name]], rtol=0, atol=1e-12)
        np.testing.assert_allclose(part.bound, whole.bound[tile[name]], rtol=1e-12)


def test_the_weight_gradient_never_holds_the_batch(configure, monkeypatch):
    monkeypatch.setattr(expected, "_cores", lambda: 1)
    config = configure("input=256x4x64x64 filters=4 window=3")
    inputs = TileArrays(filled(config, "integer"), WHOLE)
    tracemalloc.start()
    try:
        OP.reference(OP.steps[2], config, inputs, CONVENTIONS)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * np.prod(config.input)
