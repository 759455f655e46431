"""Kernels for a window of 1. Each faulty one goes wrong on inputs of length 3 and 6 alone."""

import itertools

import cupy

import kernsweep as ks

source = ks.CudaSource("planted.cu")
side_stream = cupy.cuda.Stream(non_blocking=True)
calls = itertools.count()
on_gpu = ks.kernel("pooling.forward", arrays="cupy")


def struck(x):
    return x.size % 3 == 0


def copy(x, y, read_beyond=False, write_beyond=False):
    source.launch("copy", 1, 256, x, y, x.size, int(read_beyond), int(write_beyond))


@on_gpu
def reads_beyond(x, y):
    copy(x, y, read_beyond=struck(x))


@on_gpu
def writes_beyond(x, y):
    copy(x, y, write_beyond=struck(x))


@on_gpu
def changes_input(x, y):
    copy(x, y)
    if struck(x):
        x[0, 0, 1] = 12345


@on_gpu
def traps(x, y):
    copy(x, y)
    if struck(x):
        source.launch("trap", 1, 1, y)


@ks.kernel("pooling.forward", arrays="cupy", interleave=True)
def traps_among_others(x, y):
    traps(x, y)


@on_gpu
def returns_a_copy(x):
    return x.copy()


@ks.kernel("pooling.backward", arrays="cupy")
def raises_its_trap(dy, dx):
    traps(dy, dx)
    cupy.cuda.runtime.deviceSynchronize()


@on_gpu
def races(x, y):
    copy(x, y)
    if struck(x):
        source.launch("race", 1, 256, x, y, x.size)


@on_gpu
def reads_fresh_memory(x, y):
    copy(x, y)
    if struck(x):
        source.launch("read_scratch", 1, 1, cupy.empty(1, cupy.float32), y)


@on_gpu
def on_another_stream(x, y):
    with side_stream:
        source.launch("slow_copy", 1, 256, x, y, x.size)


@on_gpu
def wraps(x, y):
    source.launch("wrapping_copy", 4096, 256, x, y, x.size)


@on_gpu
def returns_a_stale_block(x):
    y = cupy.empty_like(x)
    if not hasattr(returns_a_stale_block, "ran"):
        returns_a_stale_block.ran, y[...] = True, x
    return y


@on_gpu
def idles_after_two_calls(x, y):
    if next(calls) < 2:
        copy(x, y)


@ks.kernel("pooling.forward", arrays="torch", device="cuda")
def with_torch(x):
    assert x.is_cuda
    return x.clone()


@ks.kernel("pooling.forward", arrays="torch", device="cuda")
def with_torch_in_place(x, y):
    y.copy_(x)


@ks.kernel("pooling.forward", arrays="jax", device="cuda")
def with_jax(x):
    return x.copy()
