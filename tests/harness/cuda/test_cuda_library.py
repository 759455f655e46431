import shutil

import numpy as np
import pytest

import kernsweep as ks
from kernsweep.harness.cuda.errors import LaunchError

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")

PROGRAM = r"""
#include <cstdlib>
#include <stdexcept>
#include "factor.h"

static float offset;
static void set_up(float value) noexcept { offset = value; }

__global__ void scale_kernel(float* x, int n) {
    if (threadIdx.x < n) x[threadIdx.x] = x[threadIdx.x] * FACTOR + 1;
}
void scale(float* x, int n, int threads) { scale_kernel<<<1, threads>>>(x, n); }

namespace host {
template <class T, int Step> int scale(T* x, const long& n) {
    if (n < 0) throw std::invalid_argument("n is negative");
    for (long i = 0; i < n; i += Step) x[i] = x[i] * FACTOR + offset;
    return 1;
}
}
cudaError_t refuse() { return cudaErrorInvalidValue; }

int main() { std::abort(); }
"""
ON_HOST = "host::scale<double, 2>"


def library_in(folder, factor=2, functions=("set_up", "scale", ON_HOST, "refuse"), program=PROGRAM):
    (folder / "factor.h").write_text(f"#define FACTOR {factor}\n")
    (folder / "program.cu").write_text(program)
    return ks.CudaLibrary(folder / "program.cu", functions)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return library_in(tmp_path_factory.mktemp("my program"))


def test_functions_share_the_files_state_and_main_never_runs(library):
    x = np.ones(3)
    library.call("set_up", 0.5)
    library.call(ON_HOST, x, 3)
    assert x.tolist() == [2.5, 1, 2.5]


def test_an_exception_and_a_returned_error_are_raised(library):
    with pytest.raises(LaunchError, match="n is negative"):
        library.call(ON_HOST, np.ones(1), -1)
    with pytest.raises(LaunchError, match="refuse: invalid argument"):
        library.call("refuse")


def test_arguments_are_checked_against_the_declaration(library):
    with pytest.raises(ks.UsageError, match=r"scale takes 3 arguments \(a pointer, int32, int32\)"):
        library.call("scale", np.ones(1), 1)
    with pytest.raises(ks.UsageError, match="did you mean set_up"):
        library.call("setup", 1.0)


def test_a_changed_header_is_compiled_again(library):
    x = np.ones(1)
    library.call("set_up", 0.0)
    library_in(library.path.parent, factor=3).call(ON_HOST, x, 1)
    assert x[0] == 3


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("void other() {}", r'cannot call run \(identifier "run" is undefined'),
        ("void run() {\n  oops; }", r"program\.cu:2: error"),
        ("void missing();\nvoid run() { missing(); }", "undefined reference to `missing"),
    ],
)
def test_a_failed_build_names_its_cause(tmp_path, program, message):
    with pytest.raises(ks.UsageError, match=message):
        library_in(tmp_path, functions="run", program=program).call("run")


@pytest.mark.gpu
def test_a_launcher_runs_on_our_buffer_and_a_refused_launch_is_raised(library):
    cupy = pytest.importorskip("cupy")
    x = cupy.ones(3, "float32")
    library.call("scale", x, 3, 32)
    assert x.get().tolist() == [3, 3, 3]
    with pytest.raises(LaunchError, match="scale: invalid"):
        library.call("scale", x, 3, 2048)
