"""A cached reference never outlives an edit to what it was made from."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

RETURN = "Expected(total + step, bound)"
IN_REFERENCE = '        total, step = inputs["total"], inputs["step"]\n'


def using(statement, extra):
    return [
        (IN_REFERENCE, f"{IN_REFERENCE}        {statement}\n"),
        (RETURN, f"Expected(total + step + {extra}, bound)"),
    ]


@pytest.mark.parametrize(
    ("file", "content", "edits"),
    [
        ("maths/ref.py", "def extra(): return {}", using("from maths.ref import extra", "extra()")),
        ("maths/constants.py", "K = {}", using("from maths import relay", "relay.K")),
        ("maths/table.json", "{}", using("import json", "json.load(open('maths/table.json'))")),
        ("maths/table.json", "{}", using("from maths.memo import table", "table()")),
    ],
)
def test_an_edit_to_a_module_or_a_data_file_starts_afresh(run_op, file, content, edits):
    Path("maths").mkdir()
    Path("maths/relay.py").write_text("from .constants import K")
    Path("maths/constants.py").write_text("K = 0")
    Path("maths/table.json").write_text("0")
    Path("maths/memo.py").write_text(
        "import functools\ntable = functools.cache(lambda: int(open('maths/table.json').read()))"
    )
    Path(file).write_text(content.format(0))
    # The kernel has loaded the same things first, so the reference itself is not seen to.
    kernel = "def f(step, total):\n import maths.relay, maths.memo; maths.memo.table(); total += step"
    run_op("update", kernel, edits, cache="always")
    assert run_op("update", kernel + "  # edited", edits, cache="always").cache_hits >= 1
    Path(file).write_text(content.format(1))
    assert run_op("update", kernel, edits, cache="always").status == "failed"


def test_every_fill_is_found_again_by_a_fresh_worker(run_op):
    assert [run_op("update", cache="always").cache_hits for _ in range(2)] == [0, 2]


@pytest.mark.parametrize(
    "edits",
    [
        using("import os", "float(os.environ.get('EXTRA', 0))"),
        using("from pathlib import Path", "Path('override').exists()"),
        using("import sqlite3", "sqlite3.connect('k.db').execute('select 0').fetchone()[0]"),
        using("import xxhash", "0"),
        using("import numpy as torch; unused = lambda: torch.jit.load('reference.pt')", "0"),
        using("from concurrent.futures import ThreadPoolExecutor", "0"),
        using("", "__import__('os').path.exists('override')"),
    ],
)
def test_nothing_is_cached_where_the_reference_cannot_be_traced(run_op, edits):
    assert [run_op("update", None, edits, cache="always").cache_hits for _ in range(2)] == [0, 0]


def test_an_upgrade_or_an_edit_of_an_installed_library_starts_afresh(run_op, tmp_path):
    site = tmp_path / "site-packages"
    (site / "lib-1.dist-info").mkdir(parents=True)
    (site / "lib.py").write_text("import deeper\nK = deeper.K")
    (site / "deeper.py").write_text("K = 0")
    (site / "lib-1.dist-info/RECORD").write_text("deeper.py,0")
    run_op("update", edits=using("import lib", "lib.K"), dry_run=True)

    def last_line():
        command = [sys.executable, "-B", "-m", "kernsweep", "run", "update.py", "--cache", "always"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *sys.path])}
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout.splitlines()[
            -1
        ]

    assert "0 cache hits" in last_line() and "2 cache hits" in last_line()
    (site / "lib.py").write_text("K = 1")
    assert last_line().startswith("FAILED")
    (site / "lib.py").write_text("import deeper\nK = deeper.K")
    (site / "deeper.py").write_text("K = 1")
    (site / "lib-1.dist-info/RECORD").write_text("deeper.py,1")
    assert last_line().startswith("FAILED")
