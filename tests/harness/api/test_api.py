import json
import shlex
import subprocess
import sys

import pytest

import kernsweep as ks
from kernsweep.harness.api.functions import impl_text
from kernsweep.ops.pooling.kernels import with_numpy


@ks.kernel("pooling.forward")
def declines(config, x):
    raise ks.Unsupported("not today")


def test_a_dataset_is_a_sequence_of_cases():
    dataset = ks.load_dataset("pooling2d", limit=1, dtype="half", window=(3, 2), ceil_mode=True)
    last = dataset[-1]
    assert (last.index, last.config.dtype, last.config.window) == (len(dataset) - 1, "float16", (3, 2))
    assert dataset[:2] == [next(iter(dataset)), dataset[1]] and last.config.ceil_mode
    with pytest.raises(IndexError):
        dataset[len(dataset)]


def test_a_run_gives_records_and_keeps_the_datasets_options(tmp_path):
    dataset = ks.load_dataset("pooling2d", sample=3, input=(1, 2, 9, 9), mode="max")
    results = ks.assert_passes(dataset, "numpy", fill=["signed", "ties"], jobs=1, jsonl=tmp_path / "r.jsonl")
    assert results and [case.id for case in results.cases] == [case.id for case in dataset]
    assert {tuple(case.fills) for case in results.cases if case.status == "passed"} == {("signed", "ties")}
    assert json.loads((tmp_path / "r.jsonl").read_text().splitlines()[-1])["counts"] == results.summary.counts


def test_a_closure_runs_and_its_repro_line_holds(cli, tmp_path, monkeypatch):
    pytest.importorskip("cloudpickle")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    factor = 2

    @ks.kernel("pooling.forward")
    def forward(config, x, y, indices):
        with_numpy.forward(config, x, y, indices)
        y *= factor

    with pytest.raises(AssertionError, match="elements of y are wrong") as caught:
        ks.assert_passes("pooling", impl=forward)
    line = next(line for line in str(caught.value).splitlines() if "kernsweep run" in line)
    assert cli(*shlex.split(line)[1:]).status == 1


def test_nothing_verified_does_not_pass():
    with pytest.raises(AssertionError, match=r"(?s)nothing was verified.*not today"):
        ks.assert_passes("pooling", impl=declines)
    assert not ks.run("pooling", dry_run=True)


def test_functions_are_named_by_their_file_or_module():
    assert impl_text(declines) == f"{__file__}:declines"
    both = [with_numpy.forward, with_numpy.backward]
    assert impl_text(both) == "kernsweep.ops.pooling.kernels.with_numpy:forward,backward"


def test_a_file_that_sweeps_itself_on_import_is_refused(tmp_path):
    (tmp_path / "again.py").write_text("import kernsweep as ks\nks.run('pooling', impl=__file__)\n")
    with pytest.raises(ks.UsageError, match="starts a sweep when it is imported"):
        ks.run("pooling", impl=tmp_path / "again.py")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"tolerence": 1}, "unknown keyword tolerence; did you mean tolerance"),
        ({"help": True}, "unknown keyword help"),
        ({"max_skipped": 200}, "^max_skipped: '200' will not do; use 0 to 100$"),
        ({"stride": 0}, "^stride is '0'; use 1 or more"),
        ({"mode": ["max", "mux"]}, "did you mean max"),
        ({"dry_run": "yes"}, "use True or False"),
        ({"seed": True}, "give it a value"),
        ({"input": {1: 2}}, "input cannot hold"),
        ({"impl": len}, "len, which is no kernel"),
        ({"impl": []}, "no kernel"),
    ],
)
def test_bad_keywords(options, complaint):
    with pytest.raises(ks.UsageError, match=complaint):
        ks.sweep("pooling", **options)


def test_every_export_exists_and_none_loads_numpy():
    code = "import sys, kernsweep; kernsweep.load_dataset('pooling')[0]"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numpy' not in sys.modules"], check=True)
    assert all(getattr(ks, name).__name__ == name for name in ks.__all__)
