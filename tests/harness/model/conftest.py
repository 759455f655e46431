import shutil
import textwrap
from functools import partial
from pathlib import Path

import pytest

import kernsweep as ks
from kernsweep.harness.api import sweeps

OPS = Path(__file__).parents[2] / "outside_ops"


@pytest.fixture
def run_op(tmp_path, monkeypatch, pooling_fork_client):
    """Runs a copy of an outside op, with its own kernel or with this source, after `edits` to its file."""
    monkeypatch.setattr(
        sweeps, "sweep_records", partial(sweeps.sweep_records, fork_client=pooling_fork_client)
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copytree(OPS, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))

    def run(op, kernel=None, edits=(), **options):
        text = (OPS / f"{op}.py").read_text()
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        Path(f"{op}.py").write_text(text)
        if kernel:
            arrays = options.pop("arrays", "numpy")
            heading = f'import numpy as np, kernsweep as ks\n@ks.kernel("{op}.forward", arrays="{arrays}")\n'
            Path("kernel.py").write_text(heading + textwrap.dedent(kernel).strip())
        return ks.run(f"{op}.py", "kernel.py" if kernel else None, jobs=1, **options).cases[0]

    return run
