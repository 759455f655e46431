import textwrap

import pytest

PREAMBLE = """\
import numpy as np
import kernsweep as ks

def softmax(x):
    exponentials = np.exp(x.astype(float) - x.astype(float).max(-1, keepdims=True))
    return (exponentials / exponentials.sum(-1, keepdims=True)).astype(x.dtype, order="C")

def gradient(y, dy):
    wide = y.astype(float) * dy.astype(float)
    return (wide - y.astype(float) * wide.sum(-1, keepdims=True)).astype(y.dtype, order="C")

"""
# Cases 0 to 11: two shapes, three types, two layouts.
DATASET = """\
op: softmax
axes:
  input: [3x5, 2x40]
  dtype: [float32, float64, float16]
  layout: [channels_first, padded]
"""


@pytest.fixture
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def softmax(cli, tmp_path, in_a_folder):
    """Runs a command on a user's softmax kernels, which may build on `softmax(x)` and `gradient(y, dy)`."""
    (tmp_path / "small.yaml").write_text(DATASET)

    def run(source, command="run small.yaml --all", records=True):
        (tmp_path / "mine.py").write_text(PREAMBLE + textwrap.dedent(source))
        fill = [] if "--fill" in command else ["--fill", "signed"]
        return cli(*command.split(), "--impl", "mine.py", "-j", 1, *fill, records=records)

    return run
