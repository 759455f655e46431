import os
import subprocess
import sys

import pytest

from kernsweep.harness.base.code_store import CodeStore, cuda_kernels, machine_code


@pytest.fixture
def store(tmp_path):
    return CodeStore(tmp_path, ".kscode", limit=3500)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b"X" + b[1:]])
def test_a_damaged_entry_is_built_again(store, damage):
    path = store.entry_path("key")
    store.fetch(path, lambda: b"first")
    path.write_bytes(damage(path.read_bytes()))
    assert store.fetch(path, lambda: b"second") == store.read(path) == b"second"
    assert os.listdir(store.path) == [path.name]


def test_another_keys_entry_is_a_miss(store):
    store.put(store.entry_path("one"), b"code")
    assert store.read(store.entry_path("one").rename(store.entry_path("other"))) is None


def test_the_code_used_longest_ago_makes_room(store):
    paths = [store.entry_path(key) for key in range(4)]
    for age, path in enumerate(paths[:3]):
        store.put(path, bytes(1000))
        os.utime(path, (age, age))
    store.read(paths[0])
    store.put(paths[3], bytes(1000))
    assert [path.exists() for path in paths] == [True, False, True, True]


def test_a_working_folder_is_removed_only_once_abandoned(store):
    for name in ("old", "new"):
        (store.path / f"{name}{store.partial_ending}" / "inner").mkdir(parents=True)
    os.utime(store.path / f"old{store.partial_ending}", (0, 0))
    store.clear()
    assert os.listdir(store.path) == [f"new{store.partial_ending}"]


def test_the_default_folders(monkeypatch, tmp_path):
    for name in ("KERNSWEEP_KERNEL_CACHE", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cuda_kernels().path == tmp_path / "kernsweep" / "kernels"
    assert machine_code().path == tmp_path / "kernsweep" / "machine-code"


def test_of_sixteen_processes_one_builds(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNSWEEP_KERNEL_CACHE", str(tmp_path))
    script = """
import os, time
from kernsweep.harness.base.code_store import cuda_kernels
def build():
    os.write(1, b"built ")
    time.sleep(0.3)
    return b"got "
for _ in range(4):
    os.fork()
store = cuda_kernels()
os.write(1, store.fetch(store.entry_path("key"), build))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert sorted(printed.split()) == ["built"] + ["got"] * 16
