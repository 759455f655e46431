"""The op model on a real GPU: tensors changed in place, float8, wide integers and a PyTorch reference."""

from pathlib import Path

import pytest

import kernsweep as ks

pytestmark = pytest.mark.gpu

OPS = Path(__file__).parents[1] / "outside_ops"
UPDATES = {
    # CuPy has no float8, so the kernel gets the bits.
    "cupy": """
def f(config, step, total):
    import cupy, ml_dtypes, numpy
    total += cupy.asarray(step.get().view(numpy.dtype(config.dtype)).astype('f4')) * {}
""",
    "torch": "def f(step, total): assert total.is_cuda; total += step.float() * {}",
    "jax": "def f(step, total): return total + step.astype('f4') * {}",
}
SUMS = """
def f(table, order, offsets, sums):
    for segment, (start, end) in enumerate(zip(offsets.tolist(), offsets.tolist()[1:])):
        sums[segment] = table[order[start:end]].sum() + {}
"""


@pytest.fixture
def status_of(tmp_path):
    def run(op, arrays, source, **options):
        heading = f'import kernsweep as ks\n@ks.kernel("{op}.forward", arrays="{arrays}", device="cuda")\n'
        (tmp_path / "kernel.py").write_text(heading + source.strip())
        (case,) = ks.run(str(OPS / f"{op}.py"), str(tmp_path / "kernel.py"), **options).cases
        return case.status if case.status in ("passed", "failed") else case.reason

    return run


@pytest.mark.parametrize("dtype", ["float16", "float8_e4m3fn", "float8_e5m2"])
@pytest.mark.parametrize("arrays", UPDATES)
def test_a_tensor_is_changed_in_place(status_of, arrays, dtype):
    options = {"dtype": dtype, "time": True, "time_iter": 2}
    statuses = [status_of("update", arrays, UPDATES[arrays].format(n), **options) for n in (1, 2)]
    assert statuses == ["passed", "failed"]


@pytest.mark.parametrize("arrays", ["cupy", "torch"])
def test_made_inputs_and_wide_integers(status_of, arrays):
    statuses = [status_of("ragged", arrays, SUMS.format(n), length=1_200_000) for n in (0, 1)]
    assert statuses == ["passed", "failed"]


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2"])
def test_a_pytorch_reference_leaves_the_gpu_to_the_kernel(status_of, dtype):
    source = "def f(x, y): assert x.is_cuda; y.copy_(x * {})"
    statuses = [status_of("quantise", "torch", source.format(n), dtype=dtype) for n in (2, 1.9)]
    assert statuses == ["passed", "failed"]
