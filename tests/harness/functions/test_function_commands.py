"""A function's file wherever an op's name can stand, and `check`."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import kernsweep as ks

SOURCE = """\
import torch
import kernsweep as ks

@ks.reference({"x": "rows width", "scale": [1.0, 0.5]})
def row_sum(x, scale):
    return x.sum(-1) * scale

@row_sum.kernel
def stops_at_32(x, scale):
    return (x[:, :32].float().sum(-1) * scale).to(x.dtype)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ops").mkdir()
    Path("ops/row_sum.py").write_text(SOURCE)


def test_both_repro_lines_give_the_same_failure(cli):
    swept = cli("run", "ops/row_sum.py", "--all", "--half", "--maxfail", 1, "-i", 40, "-j", 1, records=True)
    failure = swept.cases[-1]
    assert (swept.status, failure["config"]["width"] > 32) == (1, True)
    for line in (failure["repro"], failure["repro_index"]):
        (again,) = cli(*shlex.split(line)[1:], records=True).cases
        assert (again["id"], again["checks"]) == (failure["id"], failure["checks"])


def test_shrink_finds_the_least_width_that_fails(cli):
    result = cli("shrink", "ops/row_sum.py", "--rows", 9, "--width", 129, "--half", "--scale", 0.5)
    assert result.status == 1
    assert "kernsweep run ops/row_sum.py --rows 1 --width 33 --fill signed\n" in result.out


def test_fuzz_saves_what_it_finds_as_a_dataset(cli):
    result = cli("fuzz", "ops/row_sum.py", "--cases", 12, "--jobs", 1, "--save", "found.yaml")
    assert result.status == 1, result.err
    assert {(case.config.rows, case.config.width) for case in ks.load_dataset("found.yaml")} == {(1, 33)}


def test_time_sets_the_reference_beside_the_kernel(cli):
    (case,) = cli("run", "ops/row_sum.py", "--time", "--fill", "signed", records=True).cases
    assert (case["against"]["impl"], case["against"]["status"]) == ("reference", "passed")
    assert case["time_ms"].keys() == case["against"]["time_ms"].keys() == {"forward"}


def test_a_matrix_takes_a_function_and_a_dataset_of_it_with_no_impl(cli):
    Path("ops/wide.yaml").write_text("op: row_sum.py\naxes: {width: [32, 40]}\n")
    Path("ops/matrix.yaml").write_text(
        "jobs: 1\ninclude:\n- {dataset: wide.yaml}\n- {dataset: 'row_sum.py:row_sum', all: false}\n"
    )
    result = cli("matrix", "ops/matrix.yaml", records=True)
    outcomes = [(case["config"]["width"], case["status"]) for case in result.cases]
    assert (result.status, outcomes) == (1, [(32, "passed"), (40, "failed"), (32, "passed")]), result.err


def test_the_pytest_mark_makes_a_test_of_each_case():
    Path("ops/test_sums.py").write_text(
        "import pytest\n"
        "@pytest.mark.kernsweep('row_sum.py', rows=2, scale=1.0, dtype='float32', layout='contiguous')\n"
        "def test_sum(): pass\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "-p", "kernsweep.harness.pytest_plugin", "ops"]
    own = {"PYTHONPATH": str(Path(ks.__file__).parents[1]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    out = subprocess.run(
        [*command, "-k", "width_31 or width_33"], env=os.environ | own, capture_output=True, text=True
    ).stdout
    assert "1 failed, 1 passed" in out and "row_sum.py --rows 2 --width 33\n" in out, out


def test_a_file_with_no_kernel_is_no_pass(cli):
    Path("alone.py").write_text(SOURCE.partition("@row_sum.kernel")[0])
    result = cli("run", "alone.py")
    assert result.status == 2 and "mark a function with @row_sum.kernel" in result.err


def test_check_carries_closures_and_its_repro_line_runs(cli):
    factor = 1.01
    with pytest.raises(AssertionError, match="32 of 32 elements of out are wrong") as raised:
        ks.check(lambda x: x.tanh() * factor, torch.tanh, {"x": "n"}, maxfail=1, jobs=1)
    line = next(line for line in str(raised.value).splitlines() if "kernsweep run" in line)
    assert cli(*shlex.split(line)[1:]).status == 1
