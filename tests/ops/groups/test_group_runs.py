"""Softmax, layer norm and batch norm, through the harness."""

import numpy as np
import pytest

from kernsweep.harness.data import tiles
from kernsweep.harness.model.registry import find_op
from kernsweep.ops._shared.cuda import groups

CONTRACT_KERNELS = """
import numpy as np
import kernsweep as ks

@ks.kernel("softmax.forward")
def softmax(config, x, y):
    shifted = x - x.max(config.axis, keepdims=True)
    total = np.exp(shifted).sum(config.axis, keepdims=True)
    y[...] = shifted - np.log(total) if config.log else np.exp(shifted) / total

@ks.kernel("layernorm.forward")
def layernorm(config, x, weight, bias, y):
    dims = tuple(range(config.axis, x.ndim))
    centred = x if config.rms else x - x.mean(dims, keepdims=True)
    y[...] = centred / np.sqrt((centred**2).mean(dims, keepdims=True) + config.epsilon) * weight + bias
"""


@pytest.mark.parametrize("op", ["softmax", "layernorm"])
def test_a_kernel_with_only_the_required_names_passes(cli, tmp_path, op):
    (tmp_path / "mine.py").write_text(CONTRACT_KERNELS)
    flags = "--dtype", "float32", "--config-iter-end", "30", "--jobs", "1"
    result = cli("run", f"{op}-edges", "--impl", tmp_path / "mine.py", *flags, records=True)
    assert result.status == 0 and result.summary["counts"]["passed"] == 30


def test_the_mean_of_squares_fails_on_a_row_of_4096(cli):
    impl = "kernsweep.ops.layernorm.faults:clamped_mean_of_squares"
    (case,) = cli("run", "layernorm", "--input", "16x4096", "--impl", impl, records=True).cases
    assert (case["status"], case["fill"]) == ("failed", "offset")


@pytest.mark.parametrize(
    "name, values",
    [
        ("softmax", {"axis": 1}),
        ("layernorm", {"axis": 2}),
        ("batchnorm", {}),
        ("batchnorm", {"mode": "per_activation"}),
    ],
)
def test_tiles_give_the_same_reference_as_the_whole(monkeypatch, name, values):
    monkeypatch.setattr(tiles, "TILE_ELEMENTS", 20)
    op = find_op(name)
    config = op.configure({**op.defaults, "input": (4, 5, 3, 2), **values})
    specs, draw = op.tensors(config), np.random.default_rng(0).uniform
    conventions = {"accumulate": "float32", "flush_subnormals": False}
    conventions |= {convention.name: convention.choices[0] for convention in op.conventions}
    for step in (step for step in op.steps if op.independent_dims(config, step)):
        inputs = {name: draw(1, 2, specs[name].shape) for name in step.inputs}
        whole, parts = (
            op.reference(step, config, inputs, conventions),
            tiles.tiles_of(op, config, step, specs, None),
        )
        assert len(parts) > 1
        for tile in parts:
            own = {name: array[tile.get(name, ...)] for name, array in inputs.items()}
            for output, part in op.reference(step, config, own, conventions).items():
                np.testing.assert_allclose(part.value, whole[output].value[tile[output]], atol=1e-12)
                np.testing.assert_allclose(part.bound, whole[output].bound[tile[output]], rtol=1e-6)


@pytest.mark.parametrize("reduced, strides", [((1,), (100, 1)), ((0,), (100, 1)), ((1,), (1, 100))])
def test_neighbouring_threads_take_neighbouring_elements(reduced, strides):
    _, threads, packed = groups._plan((100, 100), reduced, (strides,))
    # After an extent's count and rank come its lanes and their step, then eight sizes, then the strides.
    extents = np.frombuffer(packed, np.int64).reshape(2, -1)
    (fastest,) = [extent for extent in extents if extent[3] == 1]
    assert (fastest[2], fastest[12]) == (32, 1) and threads % 32 == 0
