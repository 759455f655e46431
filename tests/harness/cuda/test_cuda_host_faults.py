"""What the CPU catches, and that catching it changes no right result."""

import os
import struct
import subprocess
import sys

import numpy as np
import pytest

import kernsweep as ks
from kernsweep.harness.cuda.errors import KernelFault, LaunchError

SOURCE = ks.CudaSource("wrong_kernels.cu")


def array_at(offset, size, dtype):
    """Ones, starting `offset` elements past a multiple of 16 bytes."""
    memory = np.ones(size + offset + 16, dtype)
    return memory[-memory.ctypes.data % 16 // memory.itemsize + offset :][:size]


def line_of(text):
    lines = SOURCE.path.read_text().splitlines()
    return f"wrong_kernels.cu:{next(n for n, line in enumerate(lines, 1) if text in line)}"


@pytest.mark.parametrize(("name", "dtype"), [("char", np.int8), ("float", np.float32)])
@pytest.mark.parametrize("offset", [0, 1, 3])
@pytest.mark.parametrize("size", [1, 15, 1024, 4096])
def test_one_element_past_either_end_is_caught_at_any_alignment(name, dtype, offset, size):
    array, out = array_at(offset, size, dtype), np.zeros(1, dtype)
    for at, side in [(-1, "before the start"), (size, "past the end")]:
        with pytest.raises(KernelFault, match=f"read 1 element {side} of argument 2, which spans {size}"):
            SOURCE.launch(f"peek<{name}>", 1, 1, out, array, at)
        with pytest.raises(KernelFault, match=f"wrote 1 element {side} of argument 1"):
            SOURCE.launch(f"poke<{name}>", 1, 1, array, at)
    for at in (0, size - 1):
        array[at] = 9
        SOURCE.launch(f"peek<{name}>", 1, 1, out, array, at)
        assert out[0] == 9


@pytest.mark.parametrize(
    ("array", "at", "words"),
    [
        (np.ones(4, np.float32), 100_003, "100000 elements past the end of argument 2"),
        (np.ones(0, np.float32), 0, "1 element past the end of argument 2, which spans 0"),
        (np.ones(4, np.float32)[::-1], 1, "1 element past the end"),
        (np.broadcast_to(np.float32(1), (5, 5)), 1, "1 element past the end"),
        (None, 2, "null pointer, at offset 8"),
        (np.ones(4, np.float32), 1 << 58, "address"),
    ],
)
def test_other_stray_reads(array, at, words):
    with pytest.raises(KernelFault, match=words):
        SOURCE.launch("peek<float>", 1, 1, np.zeros(1, np.float32), array, at)


def test_a_write_between_rows_reaches_the_callers_memory():
    memory = np.zeros((2, 4), np.float32)
    SOURCE.launch("poke<float>", 1, 1, memory[:, :3], 3)
    assert memory.tolist() == [[0, 0, 0, 1], [0, 0, 0, 0]]


def test_a_read_only_array_is_not_written():
    array = np.frombuffer(bytes(8), np.float32)
    with pytest.raises(KernelFault, match="argument 1, which is a read-only array"):
        SOURCE.launch("poke<float>", 1, 1, array, 0)
    assert not array.any()


def test_vector_accesses_need_alignment_and_nothing_more():
    out, array = array_at(0, 4, np.float32), array_at(1, 10, np.float32)
    array[:] = range(10)
    SOURCE.launch("copy_four", 1, 1, out, array, 3)
    assert out.tolist() == [3, 4, 5, 6]
    with pytest.raises(
        KernelFault, match=f"misaligned access of argument 2 at .*{line_of('copy_four')}: .* 4 past"
    ):
        SOURCE.launch("copy_four", 1, 1, out, array, 0)


def test_a_vector_load_over_a_ragged_end_is_caught_or_reads_poison():
    from kernsweep.harness.cuda import host_compiler

    out, array = array_at(0, 4, np.float32), array_at(0, 7, np.float32)
    if any("unaligned" in flag for flag in host_compiler._known_flags(host_compiler.find_compiler())):
        with pytest.raises(KernelFault, match="read 1 element past the end of argument 2"):
            SOURCE.launch("copy_four", 1, 1, out, array, 4)
    else:
        try:
            SOURCE.launch("copy_four", 1, 1, out, array, 4)
        except KernelFault as fault:
            assert "past the end" in str(fault)
        else:
            assert not out[3] < 1e38


def test_aliases_stay_aliased_and_sums_are_applied_once():
    memory = array_at(1, 5, np.int32)
    SOURCE.launch("add_then_read", 1, 1, memory[:2], memory[1:3], memory[4:])
    assert memory.tolist() == [1, 6, 1, 1, 6]


def test_globals_and_printf_see_one_run_for_each_launch(capfd):
    out = np.zeros(1, np.int8)
    for _ in range(2):
        SOURCE.launch("count_launches", 1, 1, out)
    assert (out[0], capfd.readouterr().out) == (2, "launch 1\nlaunch 2\n")


@pytest.mark.parametrize("size", [1, 1 << 24], ids=["on the heap", "in a mapping of its own"])
def test_a_pointer_in_a_struct_is_written_through_once(size):
    target = np.zeros(size, np.int32)
    SOURCE.launch("add_through", 1, 1, np.zeros(1, np.int32), struct.pack("P", target.ctypes.data))
    assert target[0] == 1


def test_threads_at_different_barriers():
    with pytest.raises(KernelFault, match=f"{line_of('else __syncthreads')}.*{line_of('< 40')}"):
        SOURCE.launch("split_barrier", 1, 64, np.zeros(1, np.int32))


def test_wrong_shuffle_masks():
    out = np.zeros(16, np.int32)
    with pytest.raises(KernelFault, match=f"waits for ever at .*{line_of('__shfl_down_sync')}"):
        SOURCE.launch("shuffle_some", 1, 32, out, 0xFFFFFFFF)
    with pytest.raises(KernelFault, match="lane 8, which its own mask 0x000000ff leaves out"):
        SOURCE.launch("shuffle_some", 1, 32, out, 0xFF)
    SOURCE.launch("shuffle_some", 1, 32, out, 0xFFFF)
    assert out.tolist() == [1] * 8 + [0x7F7F7F7F] * 8


@pytest.mark.parametrize("threads", [4, 32, 256])
@pytest.mark.parametrize("step", [-1, 0, 1])
def test_a_missing_barrier_shows_in_a_single_block(threads, step):
    out = np.zeros(threads, np.int32)
    SOURCE.launch("pass_along", 1, threads, out, step)
    assert (out != 1).any()


def test_shared_memory_is_poisoned_for_each_block():
    out = np.zeros((2, 2), np.float32)
    SOURCE.launch("use_shared", 2, 1, out, 0, 0, shared=16)
    assert (out[0] > 1e38).all() and np.isnan(out[1]).all()


@pytest.mark.parametrize(
    ("places", "words"),
    [
        ((8, 0), "byte 32 of static shared memory, which has 32"),
        ((-1, 0), "byte -4 of static"),
        ((0, 4), "byte 16 of dynamic shared memory, which has 16"),
        ((0, -1), "byte -4 of dynamic"),
    ],
)
def test_writes_outside_shared_memory(source_of, places, words):
    # Alone in its file, since Clang keeps every kernel's shared memory.
    text = SOURCE.path.read_text()
    source = source_of(text[text.index("extern __shared__") :])
    with pytest.raises(KernelFault, match=words):
        source.launch("use_shared", 1, 1, np.zeros(2, np.float32), *places, shared=16)


def test_more_shared_memory_than_a_gpu_has():
    with pytest.raises(LaunchError, match="sm_90 allows 232448"):
        SOURCE.launch("use_shared", 1, 1, np.zeros(2, np.float32), 0, 0, shared=228 * 1024)


@pytest.mark.parametrize(
    ("how", "words"),
    [
        (0, rf"called __trap\(\) at .*{line_of('__trap')}"),
        (1, r"assert\(how != 1\)"),
        (3, "overflowed its stack"),
    ],
)
def test_a_kernel_that_gives_up_raises_and_the_next_launch_works(how, words):
    out = np.ones(1, np.int32)
    with pytest.raises(KernelFault, match=rf"give_up: thread \(\d+, 0, 0\) of block \(0, 0, 0\) .*{words}"):
        SOURCE.launch("give_up", 2, 64, out, how)
    SOURCE.launch("give_up", 1, 1, out, 2)
    assert out[0] == 7


def test_portable_fibers_work_and_later_crashes_reach_python():
    script = f"""
import ctypes, resource, numpy, kernsweep
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
sums = numpy.zeros(2, "i4")
source = kernsweep.CudaSource({str(SOURCE.path.with_name("right_kernels.cu"))!r})
source.launch("tree_sum", 2, 64, numpy.ones(128, "i4"), sums)
print(sums, flush=True)
ctypes.string_at(1)
"""
    compiler = os.environ.get("CXX", "c++") + " -DKERNSWEEP_PORTABLE_FIBERS"
    command = [sys.executable, "-X", "faulthandler", "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "CXX": compiler})
    assert done.stdout == "[64 64]\n", done.stderr
    assert "Fatal Python error: Segmentation fault" in done.stderr
