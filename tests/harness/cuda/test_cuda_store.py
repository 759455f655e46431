import numpy as np
import pytest

from kernsweep.harness.cuda import host_compiler
from kernsweep.harness.cuda.program import Instance, Program

FILL = '#include "outer.cuh"\n__global__ void fill(int* out) { *out = VALUE; }'


@pytest.fixture
def run(source_of, tmp_path):
    (tmp_path / "outer.cuh").write_text('#include "inner.cuh"')

    def run(value):
        (tmp_path / "inner.cuh").write_text(f"#define VALUE {value}")
        out = np.zeros(1, np.int32)
        source_of(FILL).launch("fill", 1, 1, out)
        return out[0]

    return run


def test_a_kernel_is_compiled_again_only_when_a_header_changes(run, monkeypatch):
    assert [run(1), run(2)] == [1, 2]
    monkeypatch.setattr(host_compiler, "compile_library", lambda *_: pytest.fail("compiled again"))
    assert run(1) == 1


def test_cubins_are_kept_by_architecture_and_defines(nvrtc, source_of, monkeypatch):
    program = Program.read(source_of(FILL.partition("\n")[2]).path)

    def images():
        choices = [(1, "sm_90"), (2, "sm_90"), (1, "sm_80")]
        return [nvrtc.compile_cubin(Instance.of(program, "fill", {"VALUE": v}), a) for v, a in choices]

    first = images()
    monkeypatch.setattr(nvrtc, "_build", lambda *_: pytest.fail("compiled again"))
    assert images() == first and len(set(first)) == 3


def test_a_folder_that_cannot_be_written_only_costs_time(run, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KERNSWEEP_KERNEL_CACHE", str(tmp_path / "file" / "kernels"))
    assert run(3) == 3
