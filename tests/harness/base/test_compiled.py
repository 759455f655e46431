import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from kernsweep.harness.base.code_store import machine_code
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
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    @compiled("int64(int64)")
    def double(value):
        return 2 * value

    @compiled("int64(int64)")
    def negate(value):
        return -value

    assert numba.njit(lambda loops, which: loops[which](5))((double, negate), 1) == -5


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "code"))
    return machine_code()


def start_afresh():
    """What both kinds of function give, as in a new process, and how many were read from disk."""

    def triple(value):
        return 3 * value

    signed, lazy = compiled("int64(int64)")(triple), compiled()(triple)
    return [signed(1), lazy(2)], len(signed.stats.cache_hits)


DAMAGES = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "garbage": lambda data: bytes(reversed(data)),
    "a bit of the code": lambda data: data.replace(b"\x7fELF", b"\x7eELF"),
    "a bit of the index": lambda data: data.replace(b".1.nbc", b".3.nbc", 1),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_machine_code_is_compiled_again_and_kept(store, damage):
    assert start_afresh() == ([3, 6], 0)
    for path in store.path.rglob("*"):
        path.write_bytes(DAMAGES[damage](path.read_bytes()))
    assert [start_afresh(), start_afresh()] == [([3, 6], 0), ([3, 6], 1)]


@pytest.mark.parametrize("remove", [lambda store: store.clear(), lambda store: shutil.rmtree(store.path)])
def test_removing_the_cache_in_the_middle_of_a_compile_only_costs_time(store, remove):
    class Remover(numba.core.event.Listener):
        def on_start(self, event):
            if store.path.exists():
                remove(store)

        on_end = on_start

    with numba.core.event.install_listener("numba:compile", Remover()):
        assert start_afresh()[0] == [3, 6]
    assert start_afresh()[0] == [3, 6]


def test_a_folder_that_cannot_be_written_leaves_nothing_beside_the_source(store):
    store.path.touch()
    assert [start_afresh(), start_afresh()] == [([3, 6], 0)] * 2
    assert not list(Path(__file__).parent.glob("__pycache__/*triple*"))
