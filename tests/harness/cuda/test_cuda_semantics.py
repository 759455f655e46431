"""The CPU's model of CUDA. Where there is a GPU, it must give the same answers."""

import math
import struct

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kernsweep as ks

SOURCE = ks.CudaSource("right_kernels.cu")
HALVES = [("__half", np.float16), ("__nv_bfloat16", ml_dtypes.bfloat16)]


def test_every_thread_of_a_3d_launch_runs_once(launch):
    out = np.zeros(24 * 45, np.int32)
    launch(SOURCE, "positions", (2, 3, 4), [5, 3, 3], out)
    assert_array_equal(out, np.arange(out.size) + 1)


PAIR = np.array((7, 0.125), np.dtype([("whole", "i4"), ("real", "f8")], align=True))[()]


@pytest.mark.parametrize(
    "values",
    [
        (True, -3, 2**32 - 1, 2**40, 1.5, 0.1, np.float16(2.5), 1, struct.pack("id", 7, 0.125)),
        (np.True_, np.int8(-3), np.int32(-1), np.int64(2**40), np.float32(1.5), np.float64(0.1),
         np.float16(2.5), np.int32(1), PAIR),
    ],
    ids=["python", "numpy"],
)  # fmt: skip
def test_arguments_arrive(launch, values):
    out = np.zeros(11)
    launch(SOURCE, "echo", 1, 1, out, None, *values)
    assert out.tolist() == [1, 1, -3, 2**32 - 1, 2**40, 1.5, 0.1, 2.5, 1, 7, 0.125]


@pytest.mark.parametrize("count", [100, 12_000, 7_000])
def test_dynamic_shared_memory_past_48_kb(launch, count):
    values = np.arange(3.0 * count).reshape(3, count)
    expected = values[:, ::-1].copy()
    launch(SOURCE, "blocks::reverse<double>", 3, 100, values, count, shared=8 * count)
    assert_array_equal(values, expected)


@pytest.mark.parametrize("threads", [1, 16, 1024])
def test_barriers_in_a_loop(launch, threads):
    x, sums = np.arange(5 * threads, dtype=np.int32), np.zeros(5, np.int32)
    launch(SOURCE, "tree_sum", 5, threads, x, sums)
    assert_array_equal(sums, x.reshape(5, -1).sum(axis=1))


def test_votes_count_the_threads_that_have_not_ended(launch):
    out = np.zeros((7, 64), np.int32)
    launch(SOURCE, "votes", 1, 96, out)
    assert_array_equal(out[:5].T, [[16, 1, 0, 0, 7]] * 64)
    assert_array_equal(out[5:], [np.arange(64) < 32, np.arange(64) >= 32])


def test_shuffles(launch):
    out, t = np.zeros((7, 64)), np.arange(64)
    lane, first = t % 32, t // 32 * 32
    launch(SOURCE, "shuffles", 1, 64, out)
    assert_array_equal(out[0], t // 8 * 8 + 3)
    assert_array_equal(out[1], np.where(t % 16 < 3, t, t - 3))
    assert_array_equal(out[2], np.where(lane > 26, t, t + 5))
    assert_array_equal(out[3], t ^ 9)
    assert_array_equal(out[4], np.where(lane < 16, first + 2, -first - 17))
    assert_array_equal(out[5], 32 * first + 496)
    assert_array_equal(out[6], 15 << lane // 4 * 4)


def test_atomics(launch):
    types = np.int32, np.uint64, np.float32, np.float64, np.float16
    arrays = [np.zeros(size, dtype) for size, dtype in zip((6, 1, 2, 1, 2), types, strict=True)]
    launch(SOURCE, "atomics", 4, 33, *arrays)
    ints, wide, floats, real, halves = (array.tolist() for array in arrays)
    assert ints == [264, 131, -131, 255, 2, 396]
    assert (wide, real, halves) == ([132 << 33], [33], [0, 132])
    assert floats == [66, 0], "subnormal terms are flushed"


@pytest.mark.parametrize(("name", "dtype"), HALVES)
@np.errstate(all="ignore")
def test_every_half_value_and_every_rounding_boundary(launch, name, dtype):
    bits = np.arange(2**16, dtype=np.uint16)
    value = bits.view(dtype).astype(np.float64)
    following = (bits + 1).view(dtype).astype(np.float64)
    # Beyond the largest number, the boundary lies where the next one would.
    following = np.where(np.isinf(following), 2 * value - np.roll(value, 1), following)
    usable = np.isfinite(value) & np.isfinite(following)
    tie = bits + (bits & 1)
    for nudge, of_double in [(0, tie), (1e-12, bits + 1), (-1e-12, bits)]:
        widened, from_float, from_double = np.zeros(2**16, np.float32), bits * 0, bits * 0
        wide = (value + following) / 2 * (1 + nudge)
        launch(SOURCE, f"convert<{name}>", 256, 256, bits, widened, wide, from_float, from_double)
        assert_array_equal(widened, value)
        assert_array_equal(from_float[usable], tie[usable])
        assert_array_equal(from_double[usable], of_double[usable])
        assert np.isnan(from_float.view(dtype)[np.isnan(wide)].astype(float)).all()


@pytest.mark.parametrize(("name", "dtype"), HALVES)
@np.errstate(all="ignore")
def test_pairs_of_halves(launch, name, dtype):
    samples = np.array([np.nan, -np.inf, np.inf, 0, -1.5, 0.333, 1000, 6e-8], dtype)
    a, b = np.repeat(samples, 8), np.tile(samples, 8)
    out, masks = np.zeros((4, 64), dtype), np.zeros((2, 64), np.uint16)
    launch(SOURCE, f"pairs<{name}2>", 1, 32, a, b, out, masks)
    a, b = a.astype(np.float32), b.astype(np.float32)
    expected = np.array([np.fmax(a, b), np.maximum(a, b), a + b, a * b]).astype(dtype)
    assert_array_equal(out.astype(np.float32), expected.astype(np.float32))
    assert_array_equal(masks, 0xFFFF * np.array([a > b, a != b]))


def test_integer_intrinsics_and_conversions(launch):
    a, b, out = 0x12F45678, 0x9A345608, np.zeros(21, np.int64)
    launch(SOURCE, "integers", 1, 1, out, a, b, 1e20)
    assert out.tolist() == [
        a * b >> 32, a * b >> 24, 0x9A560878, a.bit_count(), 3, 32, 4, int(f"{a:032b}"[::-1], 2), 0x0000FF00,
        0x12345678, -1, b, 0xFF800000, 1 << 62, 2**31 - 1, 2, -3, 0, 0x7BFF, 0xBC01, 0x3F81,
    ]  # fmt: skip


def test_arguments_convert_to_the_types_that_cuda_has(launch):
    out = np.zeros(12, np.int64)
    launch(SOURCE, "conversions", 1, 32, out, 1e20)
    assert out.tolist() == [5, 6400, -3, 2**32 - 1, 15, 2**31 - 1, 0, 127, 0, 7, 3, 77]


def test_math_library(launch):
    out = np.zeros(11, np.float32)
    launch(SOURCE, "reals", 1, 1, np.array([4, 0.5, -8, np.nan], np.float32), out)
    root_e = math.exp(0.5)
    assert_allclose(out, [0.5, root_e, math.erf(0.5), root_e, -8, -0.5, -6, 1, 8, 2, 0.5], rtol=1e-6)


@pytest.mark.parametrize(
    "name", ["echo", "convert<__nv_bfloat16>", "pairs<__half2>", "blocks::reverse<double>"]
)
def test_these_kernels_compile_for_the_gpu_with_the_same_parameters(nvrtc, name):
    from kernsweep.harness.cuda import host_compiler
    from kernsweep.harness.cuda.program import Instance, Program
    from kernsweep.harness.cuda.signature import Signature

    SOURCE.compile(name, device="cpu")
    instance = Instance.of(Program.read(SOURCE.path), name, {})
    cubin = nvrtc.compile_cubin(instance, "sm_90")
    assert f".text.{cubin.symbol}\0".encode() in cubin.image
    assert b".debug_line" in cubin.image
    on_cpu = Signature(host_compiler.load_kernel(instance)[1], name)
    assert Signature(cubin.image, name).parameters == on_cpu.parameters
