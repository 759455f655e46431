"""Windows, simulated by a Python that has its name and lacks what it lacks."""

import subprocess
import sys

import pytest

from kernsweep.harness.base.system import NEEDS_LINUX

# These libraries would look for Windows's own modules, so they come first.
AS_ON_WINDOWS = """
import ctypes, os, runpy, shutil, signal, subprocess, sys, tempfile
{}
sys.platform = "win32"
sys.modules.update(dict.fromkeys(("fcntl", "resource", "termios", "pwd", "grp")))
for name in ("fork", "register_at_fork", "sysconf", "killpg", "sched_getaffinity", "pread", "memfd_create"):
    vars(os).pop(name, None)
del signal.SIGPIPE, signal.SIGKILL, signal.SIGHUP, signal.SIGCHLD
"""


@pytest.fixture
def on_windows(tmp_path):
    def run(script, *arguments, first=""):
        command = [sys.executable, "-c", AS_ON_WINDOWS.format(first) + script, *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    ("word", "status", "out", "err"),
    [
        ("run", 3, "", f"kernsweep: {NEEDS_LINUX}\n"),
        ("list", 3, "", f"kernsweep: {NEEDS_LINUX}\n"),
        ("--version", 0, "kernsweep", ""),
        ("--help", 0, "usage:", ""),
    ],
)
def test_the_command(on_windows, word, status, out, err):
    done = on_windows("runpy.run_module('kernsweep', run_name='__main__')", word)
    assert (done.returncode, done.stdout.partition(" ")[0], done.stderr) == (status, out, err)


def test_kernels_can_be_declared_and_only_running_them_is_refused(on_windows, tmp_path):
    (tmp_path / "mine.cu").write_text("__global__ void nothing() {}")
    script = """
from kernsweep import *
import kernsweep.harness.opkit

@kernel("pooling.forward")
def forward(config, x) -> Results | None:
    return x

print(forward(None, "called"))
for call in (run, sweep, assert_passes, load_dataset, dataset_from_module, CudaSource("mine.cu").compile):
    try:
        call("pooling")
    except Unavailable as error:
        print(error)
"""
    done = on_windows(script, first="import numpy, numba")
    assert (done.stdout.splitlines(), done.stderr) == (["called", *[NEEDS_LINUX] * 6], "")


def test_the_plugin_fails_only_the_marked_tests(on_windows, tmp_path, monkeypatch):
    (tmp_path / "test_theirs.py").write_text(
        "import pytest\n"
        "def test_unrelated(): pass\n"
        "@pytest.mark.kernsweep('pooling')\n"
        "def test_swept(kernsweep_case): pass\n"
        "@pytest.mark.skipif(True, reason='not here')\n"
        "@pytest.mark.kernsweep('pooling')\n"
        "def test_skipped(): pass\n"
    )
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    done = on_windows(
        "pytest.main()", "-s", "-p", "kernsweep.harness.pytest_plugin", first="import pytest, pdb"
    )
    assert "1 passed, 1 skipped, 1 error" in done.stdout
    assert f"\nkernsweep: {NEEDS_LINUX}\n" in done.stdout
