"""Include folders, options, a target of the file's own, and the toolkit's libraries of headers."""

import numpy as np
import pytest

import kernsweep as ks
from kernsweep.harness.cuda.gpu import runs_on
from kernsweep.harness.cuda.program import Instance

WARP_SUM = """
#include <stdint.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void sum(float* x) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    x[threadIdx.x] = cg::reduce(warp, x[int64_t(threadIdx.x)], cg::plus<float>());
}
"""
BLOCK_SUM = """
#include <cstdint>
#include <cub/block/block_reduce.cuh>
__global__ void sum(float* x) {
    __shared__ cub::BlockReduce<float, 32>::TempStorage room;
    float total = cub::BlockReduce<float, 32>(room).Sum(x[std::int64_t(threadIdx.x)]);
    if (threadIdx.x == 0) *x = total;
}
"""
# The instruction needs four warps, so it is compiled and never reached.
HOPPER_ONLY = (
    '__global__ void sum(float* x) { if (*x < 0) asm volatile("wgmma.fence.sync.aligned;"); *x = 32; }'
)


def cubin(nvrtc, source):
    return nvrtc.compile_cubin(Instance.of(source._program, "sum", {}), "sm_90").image


@pytest.fixture
def written(tmp_path):
    def write(text, **keywords):
        (tmp_path / "k.cu").write_text(text)
        return ks.CudaSource(tmp_path / "k.cu", **keywords)

    return write


def test_an_edit_to_a_header_in_an_include_folder_or_to_the_options_is_seen(written, launch, tmp_path):
    (tmp_path / "headers/lib").mkdir(parents=True)
    text = "#include <lib/base.h>\n__global__ void sum(float* x) { *x = BASE + MORE; }"
    for base, more in ((1, 10), (2, 10), (2, 20)):
        (tmp_path / "headers/lib/base.h").write_text(f"#define BASE {base}")
        options = ["--use_fast_math", f"--define-macro=MORE={more}"]
        source, x = written(text, include=tmp_path / "headers", options=options), np.zeros(1, np.float32)
        launch(source, "sum", 1, 1, x)
        assert x[0] == base + more


@pytest.mark.parametrize("text", [WARP_SUM, BLOCK_SUM], ids=["cooperative groups", "cub"])
def test_the_toolkits_libraries_compile_for_the_gpu(written, nvrtc, text):
    if not nvrtc._cccl_headers():
        pytest.skip("needs nvidia-cuda-cccl")
    assert cubin(nvrtc, written(text)).startswith(b"\x7fELF")


def test_a_files_own_target_and_options_reach_the_compiler(written, nvrtc):
    with pytest.raises(ks.UsageError, match=r"not supported on \.target 'sm_90'"):
        cubin(nvrtc, written(HOPPER_ONLY))
    assert cubin(nvrtc, written(HOPPER_ONLY, arch="sm_90a", options="-std=c++20")).startswith(b"\x7fELF")
    with pytest.raises(ks.UsageError, match=r"refuses its options.*--fast"):
        cubin(nvrtc, written(HOPPER_ONLY, options="--fast"))


@pytest.mark.gpu
@pytest.mark.parametrize(("text", "arch"), [(WARP_SUM, None), (BLOCK_SUM, None), (HOPPER_ONLY, "sm_90a")])
def test_they_run_on_the_gpu(written, text, arch):
    import cupy

    if arch and cupy.cuda.Device().compute_capability != "90":
        pytest.skip("needs Hopper")
    written(text, arch=arch).launch("sum", 1, 32, x := cupy.ones(32, np.float32))
    assert x[0] == 32


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"include": ["nowhere"]}, "nowhere: no such include folder"),
        ({"options": ["-I/usr/include"]}, r"use include=\[FOLDER\]"),
        ({"options": "-arch=sm_90"}, "use arch="),
        ({"options": ["-D", "X"]}, "join a flag to its value"),
        ({"arch": "9.0"}, 'write it like "sm_90"'),
    ],
)
def test_wrong_keywords(written, keywords, message):
    with pytest.raises(ks.UsageError, match=message):
        written(HOPPER_ONLY, **keywords)


def test_which_gpus_run_a_target():
    assert runs_on("sm_90a", "sm_90") and runs_on("sm_80", "sm_86") and runs_on("sm_100f", "sm_103")
    assert not any(runs_on(*pair) for pair in (("sm_100a", "sm_103"), ("sm_86", "sm_80"), ("sm_80", "sm_90")))
