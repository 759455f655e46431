import os
import subprocess
import sys

import numba
import pytest

from kernsweep.harness.base.compiled import compiled

CALLEE = """
from kernsweep.harness.opkit import compiled

@compiled()
def inner():
    return {}
"""
CALLER = """
from callee import inner
from kernsweep.harness.opkit import compiled

@compiled("int64()")
def outer():
    return inner()

print(outer(), len(outer.stats.cache_hits))
"""


def test_machine_code_is_kept_until_a_callee_in_another_file_is_edited(tmp_path):
    def run():
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "code")}
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, check=True
        ).stdout.split()

    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert [run(), run()] == [["1", "0"], ["1", "1"]]
    (tmp_path / "callee.py").write_text(CALLEE.format(22))
    assert run() == ["22", "0"]


def test_of_processes_that_start_together_one_compiles(tmp_path):
    script = "from kernsweep.harness.data.generate import fill_stretch as f; print(len(f.stats.cache_misses))"
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    processes = [
        subprocess.Popen([sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    assert sorted(int(process.communicate()[0]) for process in processes) == [0, 0, 1]


@pytest.mark.filterwarnings("ignore::numba.NumbaExperimentalFeatureWarning")
def test_another_packages_loops_can_be_passed_as_values(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    @compiled("int64(int64)")
    def double(value):
        return 2 * value

    @compiled("int64(int64)")
    def negate(value):
        return -value

    assert numba.njit(lambda loops, which: loops[which](5))((double, negate), 1) == -5
