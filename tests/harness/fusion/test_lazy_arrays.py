"""The GPU's stand-in arrays give what NumPy's do. With no GPU, their kernels run on the CPU."""

import math

import numba
import numpy as np
import pytest
from numba import prange

from kernsweep.harness.base.errors import BadOp
from kernsweep.harness.data.sources import Given, Stored
from kernsweep.harness.data.widening import widen
from kernsweep.harness.fusion import device, geometry, views
from kernsweep.harness.fusion.lazy import as_lazy
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.opkit import parallel_loop
from kernsweep.harness.verdict.on_gpu import OnGpu

SPECIAL = np.array([0.0, -0.0, 1.0, -2.5, 0.5, 3.5, 1e-310, 1e300, np.inf, -np.inf, np.nan])

ELEMENTWISE = [
    lambda a, b: a * b - a / b + np.square(-a) + a**3,
    lambda a, b: np.maximum(a, b) + 2 * np.minimum(a, b),
    lambda a, b: np.fmax(a, b) + 2 * np.fmin(a, b),
    lambda a, b: np.where((a < b) | ~(a != 1) & np.isfinite(b), np.sign(a), np.rint(b)),
    lambda a, b: np.isnan(a) + 2 * np.isinf(b) + (a >= b) * 4,
    lambda a, b: np.exp(a) + np.log1p(np.abs(b)) + np.clip(a, -1, 1),
    lambda a, b: (np.arange(-5, 6, like=a) // 3 + np.arange(11, 0, -1, like=a)[:, None] % -4) * 1.0,
]
REDUCTIONS = [
    lambda x, dims: x.sum(dims),
    lambda x, dims: (x - x.max(dims, keepdims=True)).min(dims, initial=-3.0),
    lambda x, dims: np.where(x > 0.9, x, 1).prod(dims, where=x < 1.1),
    lambda x, dims: (x > 3).any(dims) + 2 * (x > -3).all(dims) + 4 * (x > 0).sum(dims),
]


def assert_same(lazy, expected):
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(np.asarray(lazy), expected, rtol=1e-12, atol=1e-11)


@pytest.mark.parametrize("function", ELEMENTWISE)
def test_elementwise_functions_agree_on_every_kind_of_number(gpu, function):
    with np.errstate(all="ignore"):
        expected = function(SPECIAL[:, None], SPECIAL)
    assert_same(function(as_lazy(gpu.device, SPECIAL)[:, None], as_lazy(gpu.device, SPECIAL)), expected)


@pytest.mark.parametrize("function", REDUCTIONS)
def test_reductions_agree_along_any_dimensions(gpu, function):
    x = np.random.default_rng(0).normal(size=(3, 70, 1, 45))
    for order in ((0, 1, 2, 3), (0, 3, 2, 1)):
        for dims in (None, 0, -1, (1,), (0, 3), (0, 1), ()):
            lazy = as_lazy(gpu.device, x).transpose(order)
            assert_same(function(lazy, dims), np.asarray(function(x.transpose(order), dims)))


@pytest.mark.parametrize("dims", [(1,), (0,), (0, 1)])
def test_a_large_launch_gives_the_same_with_its_strides_compiled_in(gpu, monkeypatch, dims):
    for module in (device, geometry):
        monkeypatch.setattr(module, "SPECIALISED_FROM", 1)
    x = np.random.default_rng(0).normal(size=(301, 211)).astype(np.float32)
    lazy, x = as_lazy(gpu.device, x), x.astype(float)
    assert_same((lazy * lazy[:, :1] + lazy[0]).sum(dims), np.asarray((x * x[:, :1] + x[0]).sum(dims)))


def test_sums_of_nothing_and_the_first_maximum(gpu):
    assert_same(as_lazy(gpu.device, np.ones((2, 0))).sum(1), np.zeros(2))
    x = np.array([[1, 5, 5], [np.nan, 9, np.nan]])
    assert_same(as_lazy(gpu.device, x).argmax(-1), x.argmax(-1))


@pytest.mark.parametrize(
    "index", [1, (..., -1), (None, slice(None, None, -2), 2), (0, slice(3, 3)), ()], ids=str
)
def test_views_copies_and_assignments(gpu, index):
    x = np.arange(24.0).reshape(2, 3, 4)
    lazy, target, expected = (
        as_lazy(gpu.device, x),
        np.zeros(x.shape, like=as_lazy(gpu.device, x)),
        np.zeros(x.shape),
    )
    assert_same((lazy + 1)[index].reshape(-1), (x + 1)[index].reshape(-1))
    target[index], expected[index] = lazy[index], x[index]
    assert_same(np.sort(-target.repeat(2, 1), 0), np.sort(-expected.repeat(2, 1), 0))


def test_a_reshape_is_a_view_just_where_numpys_is():
    whole = np.empty((4, 6, 1, 6))
    for array in (whole, whole[::2], whole[:, :3], whole[..., :2], whole.transpose(1, 0, 2, 3)):
        for shape in [(-1,), (2, -1), (-1, 2), (2, 1, 3, -1), (len(array), -1, 2)]:
            reshaped = array.reshape(shape)
            strides = views.reshaped_strides(array.shape, array.strides, reshaped.shape)
            assert (strides is not None) == np.shares_memory(array, reshaped)
            pairs = zip(reshaped.shape, strides or (), reshaped.strides, strict=False)
            assert all(size == 1 or ours == theirs for size, ours, theirs in pairs)


@pytest.mark.parametrize("name", DTYPES)
def test_every_type_is_read_as_numpy_converts_it(gpu, name):
    size = DTYPES[name].itemsize
    bits = np.arange(256**size) if size <= 2 else np.random.default_rng(0).integers(0, 2**64, 4096, np.uint64)
    bits = bits >> 11 if DTYPES[name].numpy == np.uint64 else bits
    array = bits.astype(f"u{size}").view(DTYPES[name].numpy)[::-1]
    with np.errstate(invalid="ignore"):
        for read in (widen(array), OnGpu(gpu, Stored.of(array), None).read(None)):
            np.testing.assert_array_equal(np.asarray(read), array.astype(np.float64))


@pytest.mark.parametrize("values", [np.uint64([1, 2**63]), np.int64([1, -(2**53) - 1])], ids=str)
def test_inputs_that_float64_cannot_tell_apart_are_left_to_the_cpu(gpu, values):
    assert OnGpu(gpu, Given.of(values[:1]), None).fetch(None).tolist() == [1]
    with pytest.raises(NotImplementedError):
        OnGpu(gpu, Given.of(values), None).fetch(None)


@parallel_loop("void(in2, out2)")
def mirror(values, into):
    for row in numba.prange(values.shape[-2]):
        for column in prange(values.shape[-1]):
            into[row, column] = values[row, -1 - column]


def test_shifts_and_indices_from_the_end(gpu):
    x = np.arange(1200.0).reshape(2, 600)
    lazy, into = as_lazy(gpu.device, x) + 0, np.zeros(x.shape, like=as_lazy(gpu.device, x))
    mirror(lazy, into)
    assert_same(
        into.repeat(2, -1) - lazy.mean(-1, keepdims=True), x[:, ::-1].repeat(2, -1) - x.mean(-1)[:, None]
    )
    lazy[:, 1:], x[:, 1:] = lazy[:, :-1], x[:, :-1]
    assert_same(lazy, x)


@pytest.mark.parametrize("use", [abs, np.copy, np.sum, lambda a: a[0] * 2])
@pytest.mark.parametrize("write", [lambda a: a.__setitem__(0, 5), lambda a: mirror(np.ones((2, 3)), a)])
def test_a_later_assignment_never_shows_in_an_earlier_result(gpu, use, write):
    array = as_lazy(gpu.device, np.zeros((2, 3)))
    earlier = use(array)
    write(array)
    with pytest.raises(TypeError, match="assigned to"):
        np.asarray(earlier)


def test_narrower_types_are_refused(gpu):
    with pytest.raises(TypeError, match="not float16"):
        as_lazy(gpu.device, SPECIAL).astype(np.float16)


@parallel_loop("void(in2, UniTuple(int64, 2), out1)")
def histogram(values, ends, counts):
    low, high = ends
    for row in prange(values.shape[0]):
        for column in prange(values.shape[1]):
            place = int(np.floor(values[row, column]))
            if low <= place < high and place % -3 != -1:
                counts[(place - low) // 2] += max(1 / 4, math.sqrt(abs(place)))


def test_a_loop_gives_the_same_on_both(gpu):
    values = np.random.default_rng(0).normal(0, 5, (40, 30))
    on_cpu, on_gpu = np.zeros(8), np.zeros(8, like=as_lazy(gpu.device, values))
    for counts in (on_cpu, on_gpu):
        histogram(values, (-9, 7), counts)
    assert on_cpu.all()
    assert_same(on_gpu, on_cpu)


@parallel_loop("void(out1)")
def allocates(values):
    for i in prange(len(values)):
        values[i] = np.ones(i).sum()


@parallel_loop("void(out1)")
def carries_a_sum(values):
    total = 0.0
    for i in prange(len(values)):
        total += values[i]
        values[i] = total


def test_a_variable_that_threads_would_share_is_refused(gpu):
    with pytest.raises(BadOp, match="cannot hold `total`"):
        carries_a_sum(as_lazy(gpu.device, np.ones(3)))


def test_a_loop_that_cannot_be_translated_is_refused_by_its_line(gpu):
    with pytest.raises(BadOp, match=r"test_lazy_arrays.py:\d+: a loop for the GPU cannot hold `np.ones"):
        allocates(as_lazy(gpu.device, np.ones(3)))
