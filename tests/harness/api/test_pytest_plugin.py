import os
import runpy
import subprocess
import sys
from types import SimpleNamespace

import pytest

from kernsweep.harness import pytest_plugin

KERNEL = """
import os
import kernsweep as ks
from kernsweep.ops.pooling.kernels import with_numpy

with open(__file__ + ".loads", "a") as log:
    log.write("x")

@ks.kernel("pooling.forward")
def forward(config, x, y, indices):
    if config.stride == (3,):
        os.abort()
    if config.stride == (4,):
        raise ks.Unsupported("too long a stride")
    with_numpy.forward(config, x, y, indices)
    y += config.stride == (2,)
"""
TEST = """
import pytest

@pytest.mark.kernsweep("cases.yaml", impl="kernel.py", fill="signed")
def test_pool():
    pass
"""


@pytest.fixture
def run_pytest(tmp_path):
    folder = tmp_path / "suite"
    folder.mkdir()
    (folder / "cases.yaml").write_text("op: pooling\naxes: {input: [1x2x9], stride: [1, 2, 3, 4, 5, 6]}\n")
    (folder / "kernel.py").write_text(KERNEL)

    def run(*arguments, test=TEST):
        (folder / "test_pool.py").write_text(test)
        command = [sys.executable, "-m", "pytest", "-p", "kernsweep.harness.pytest_plugin", *arguments]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout

    return run


def test_a_test_for_each_case_then_the_last_failed(run_pytest):
    out = run_pytest("-rs")
    assert "2 failed, 3 passed, 1 skipped" in out
    assert "test_pool[input_1x2x9-stride_3]" in out and "SIGABRT" in out and "too long a stride" in out
    assert "kernel.py --input 1x2x9 --stride 2 --fill signed" in out
    listed = run_pytest("--lf", "--collect-only", "-q", "-k", "float32 and not stride_3")
    assert "stride_2]" in listed and listed.count("::test_pool[") == 1


def test_xdist_loads_the_kernel_once_in_each_worker(run_pytest, tmp_path):
    pytest.importorskip("xdist")
    assert "3 passed" in run_pytest("-p", "xdist.plugin", "-n", "1", "-k", "not stride_2 and not stride_3")
    assert (tmp_path / "suite" / "kernel.py.loads").read_text() == "x"


def test_the_body_runs_before_its_case_is_judged(run_pytest):
    test = TEST.replace("    pass", "    pytest.skip('not yet')")
    assert " 6 skipped in" in run_pytest(test=test)


def test_the_plugin_loads_with_no_more_than_an_old_pytest_has(monkeypatch):
    def hookimpl(*, hookwrapper=False, optionalhook=False, tryfirst=False, trylast=False):
        return lambda function: function

    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pytest", SimpleNamespace(hookimpl=hookimpl))
        assert "pytest_runtest_call" in runpy.run_path(pytest_plugin.__file__)


def test_bad_marks_fail(run_pytest):
    assert "did you mean fill?" in run_pytest(test=TEST.replace("fill=", "fil="))
    out = run_pytest("-x", test=TEST.replace("kernel.py", "absent.py"))
    assert "there is no file absent.py" in out and "1 failed" in out


def test_a_run_without_the_mark_loads_only_the_plugin(run_pytest):
    test = """
import sys

def test_modules():
    loaded = {name for name in sys.modules if name.startswith(("kernsweep", "numpy", "yaml"))}
    assert loaded == {"kernsweep", "kernsweep.harness", "kernsweep.harness.pytest_plugin"}
"""
    assert "1 passed" in run_pytest(test=test)
