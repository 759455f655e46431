"""Fixtures for the tests of sweeps and matrices: a small dataset, and a kernel with a fault to order."""

import textwrap
from pathlib import Path

import pytest

# Cases 0 to 7: windows 2 and 3, pads 0 and 1, float32 and float64.
DATASET = """\
op: pooling
axes:
  input: 1x2x6x6
  window: [2, 3]
  pad: [0, 1]
  dtype: [float32, float64]
"""
KERNEL = """\
import ctypes, os, time
import numpy as np
import kernsweep as ks

@ks.kernel("pooling.forward")
def forward(config, x, y):
    padded = np.pad(x, [(0, 0), (0, 0), *zip(config.pad, config.pad_end)], constant_values=-np.inf)
    y[...] = np.lib.stride_tricks.sliding_window_view(padded, config.window, axis=(2, 3)).max(axis=(4, 5))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Holds small.yaml."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.yaml").write_text(DATASET)
    return tmp_path


@pytest.fixture
def kernel(folder):
    """Writes a right max pooling kernel that ends with `fault`, and gives its path."""

    def write(fault="", name="wrong.py"):
        Path(name).write_text(KERNEL + textwrap.indent(textwrap.dedent(fault), "    ") + "\n")
        return str(folder / name)

    return write
