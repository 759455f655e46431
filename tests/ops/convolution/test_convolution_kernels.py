import numpy as np
import pytest

import kernsweep as ks
from kernsweep.ops.convolution.kernels import with_cuda, with_numpy
from kernsweep.ops.convolution.kernels.cuda import launching

STEPS = {
    "y": ("forward", "x", "weight"),
    "dx": ("backward_data", "dy", "weight"),
    "dweight": ("backward_weight", "x", "dy"),
}
TILED = "input=2x20x9x8 filters=18 groups=2 window=4x3 stride=4x1 dilation=2x3 pad=3x2 pad_end=1x0"
SPLIT = "input=3x2x14x15 filters=9 window=2"
NARROW = "input=3x3x190 groups=3 filters=6 window=3 pad=4 pad_end=-1"


def assert_exact(kernels, config, expect, draw_inputs, channels_last):
    def placed(array):
        return np.moveaxis(np.moveaxis(array, 1, -1).copy(), -1, 1) if channels_last else array

    inputs = {
        name: placed(np.rint(3 * each).astype(np.float32)) for name, each in draw_inputs(config).items()
    }
    for output, (step, *operands) in STEPS.items():
        right = expect(output, config, inputs).value
        got = placed(np.full(right.shape, np.nan, np.float32))
        getattr(kernels, step)(config, *(inputs[name] for name in operands), got)
        np.testing.assert_array_equal(got, right, err_msg=output)


@pytest.mark.parametrize("kernels", [with_numpy, with_cuda], ids=["numpy", "cuda-host"])
@pytest.mark.parametrize("case", [TILED, SPLIT, NARROW])
@pytest.mark.parametrize("channels_last", [False, True])
def test_whole_numbers_come_out_exactly(configure, expect, draw_inputs, kernels, case, channels_last):
    assert_exact(kernels, configure(case), expect, draw_inputs, channels_last)


@pytest.mark.parametrize("case", [TILED, NARROW])
def test_a_grid_at_its_limit_loops(configure, expect, draw_inputs, monkeypatch, case):
    monkeypatch.setattr(launching, "_MOST_BLOCKS", 1)
    monkeypatch.setattr(launching, "_choose", launching._choose.__wrapped__)
    assert_exact(with_cuda, configure(case), expect, draw_inputs, channels_last=False)


@pytest.mark.parametrize("name", ["convolution-edges", "convolution-networks", "convolution-resnet50"])
def test_every_shipped_case_can_run_and_differs_from_the_others(name):
    cases = list(ks.load_dataset(name))
    assert [case.name for case in cases if case.skip_reason] == []
    assert len({case.id for case in cases}) == len(cases)


@pytest.mark.gpu
def test_edges_on_the_gpu(cli):
    assert cli("run", "convolution-edges", "--all", "--impl", "cuda").status == 0


@pytest.mark.parametrize("kernels", [with_numpy, with_cuda], ids=["numpy", "cuda-host"])
@pytest.mark.parametrize("case", [TILED, NARROW, "input=1x600x2 filters=9 window=2"])
def test_a_bias_and_its_gradient_come_out_exactly(configure, expect, draw_inputs, kernels, case):
    config = configure(f"{case} bias=true")
    inputs = {name: np.rint(3 * each).astype(np.float32) for name, each in draw_inputs(config).items()}
    x, weight, dy, bias = inputs.values()
    y, dweight, dbias = (np.full_like(one, np.nan) for one in (dy, weight, bias))
    kernels.forward(config, x, weight, y, bias)
    kernels.backward_weight(config, x, dy, dweight, dbias)
    for output, got in (("y", y), ("dbias", dbias)):
        right = expect(output, config, inputs)
        np.testing.assert_array_equal(got, right.value, err_msg=output)
        assert np.max(right.bound) < 1e-300
