import os
import subprocess
import sys

import numpy as np

from kernsweep.cache.store import Store

ARRAYS = {"y": np.arange(1000.0).reshape(10, 100), "bound": np.array(np.inf), "empty": np.zeros((0, 3))}


def test_an_entry_reads_back_whole(tmp_path):
    Store(tmp_path).put("key", ARRAYS)
    np.testing.assert_equal(Store(tmp_path).get("key"), ARRAYS)
    assert Store(tmp_path).get("other") is None


def test_damage_of_any_kind_is_a_miss(tmp_path):
    store = Store(tmp_path)
    store.put("key", ARRAYS)
    path = store.files()[0].path
    good = path.read_bytes()
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in (*range(120), len(good) - 1)]
    for damaged in (b"", good[:20], good[:-8], good + b"\0" * 8, *flipped):
        path.write_bytes(damaged)
        assert store.get("key") is None
    path.with_stem("other").write_bytes(good)
    assert store.get("other") is None


def test_a_folder_that_cannot_be_written_costs_nothing(tmp_path):
    (tmp_path / "file").touch()
    store = Store(tmp_path / "file" / "cache")
    store.put("key", ARRAYS)
    assert store.get("key") is None


def test_short_processes_keep_to_the_limit_together(tmp_path):
    for key in range(600):
        Store(tmp_path, limit=50 * 8200).put(str(key), ARRAYS)
    assert 45 < len(Store(tmp_path).files()) < 150


def test_a_full_disk_leaves_no_partial_file(tmp_path):
    script = (
        "import resource, signal, sys, numpy; from kernsweep.cache.store import Store;"
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999));"
        "Store(sys.argv[1]).put('key', {'y': numpy.ones(10**5)})"
    )
    subprocess.run([sys.executable, "-B", "-c", script, tmp_path], check=True)
    assert list((tmp_path / "references").iterdir()) == []


def test_the_least_recently_used_go_first_and_other_files_stay(tmp_path):
    store = Store(tmp_path, limit=30_000)
    for key in "abc":
        store.put(key, ARRAYS)
    for file in store.files():
        os.utime(file.path, (1, "abc".index(file.path.stem)))
    store.get("a")
    store.put("d", ARRAYS)
    assert {file.path.stem for file in store.files()} == {"a", "c", "d"}
    (tmp_path / "references" / "notes.txt").touch()
    assert len(store.clear()) == 3
    assert [path.name for path in (tmp_path / "references").iterdir()] == ["notes.txt"]
