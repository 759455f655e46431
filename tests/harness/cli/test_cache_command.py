import re

import numpy as np
import pytest

from kernsweep.cache.store import Store
from kernsweep.harness.base.code_store import cuda_kernels, machine_code

NUMBAS = f"pooling_{'a' * 40}/reference.window_max-67.py311.nbi"
LIBRARY = f"{'b' * 32}.so"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("KERNSWEEP_CACHE", "KERNSWEEP_KERNEL_CACHE", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "kernsweep"


def fill_caches():
    for key in "ab":
        Store().put(key, {"y": np.zeros(100)})
        for store in (machine_code(), cuda_kernels()):
            store.put(store.entry_path(key), bytes(800))


def plant(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("content")


def held(result):
    assert result.status == 0
    return [int(count) for count in re.findall(r"^holds: +(\d+)", result.out, re.MULTILINE)]


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_each_action_covers_all_three_caches(cli, home):
    fill_caches()
    assert held(cli("cache", "info")) == held(cli("cache", "prune")) == [2, 2, 2]
    assert held(cli("cache", "prune", "--max-size", "1K")) == [1, 1, 1]
    assert held(cli("cache", "clear")) == [0, 0, 0]
    assert not files_in(home)
    assert cli("cache", "prune", "--max-size", "lots").status == 2


def test_a_named_folder_limits_it_to_the_references_there(cli, home):
    fill_caches()
    assert held(cli("cache", "clear", "-C", home)) == [0]
    assert held(cli("cache", "info")) == [0, 2, 2]


def test_earlier_formats_go_from_our_own_folders(cli, home):
    plant(home, f"machine-code/{NUMBAS}", f"machine-code/{'c' * 12}/{NUMBAS}", f"kernels/{LIBRARY}")
    plant(home, "machine-code/notes.txt", "kernels/mine.so")
    cli("cache", "clear")
    assert files_in(home) == {"machine-code/notes.txt", "kernels/mine.so"}


def test_in_a_shared_folder_the_files_of_others_stay(cli, tmp_path, monkeypatch):
    for name in ("KERNSWEEP_CACHE", "KERNSWEEP_KERNEL_CACHE", "NUMBA_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    theirs = {NUMBAS, LIBRARY, "references/paper.pdf", "partial-draft/a.lock"}
    plant(tmp_path, *theirs)
    fill_caches()
    assert held(cli("cache", "info")) == [2, 2, 2]
    cli("cache", "clear")
    assert files_in(tmp_path) == theirs
