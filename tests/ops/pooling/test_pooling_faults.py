"""The faults as code. Whether the dataset catches them is for `kernsweep audit pooling-edges --all`."""

import inspect
import re
from types import SimpleNamespace

import numpy as np
import pytest

import kernsweep as ks
from kernsweep.harness.auditing.audit import planted_in
from kernsweep.harness.model.case import make_case
from kernsweep.harness.opkit import collect
from kernsweep.ops.pooling import OP, faults

PLANTED = planted_in(OP)


def test_there_are_enough_and_each_says_what_it_is():
    kinds = [planted.kind for planted in PLANTED.values()]
    assert kinds.count(None) >= 8 and len(kinds) - kinds.count(None) >= 60
    assert len({planted.summary for planted in PLANTED.values()}) == len(PLANTED)
    assert all(planted.summary.endswith(".") for planted in PLANTED.values())


def test_every_reported_kind_is_planted(shared):
    table = (shared / "real-bugs.md").read_text().partition("## From public reports")[2].partition("\n## ")[0]
    reported = {kind.removeprefix("miscompile-or-") for kind in re.findall(r"^\| ([a-z]\S+) \|", table, re.M)}
    assert reported - {planted.kind for planted in PLANTED.values()} == {"kind"}


def test_a_fault_is_a_kernel_that_names_its_tensors_and_skips_other_configs():
    (forward,) = faults.max_starts_at_zero
    assert list(inspect.signature(forward).parameters) == ["config", "x", "y", "indices"]
    x, y = np.full((1, 1, 3), -1, np.float32), np.empty((1, 1, 1), np.float32)
    forward(make_case(OP, {"input": x.shape}).config, x, y, None)
    assert y.item() == 0
    with pytest.raises(ks.Unsupported):
        forward(make_case(OP, {"input": x.shape, "mode": "avg"}).config, x, y, None)


def test_a_fault_runs_as_an_implementation(cli):
    result = cli("run", "pooling", "--impl", "kernsweep.ops.pooling.faults:max_starts_at_zero", records=True)
    assert (result.status, result.cases[0]["status"]) == (1, "failed")


def test_one_name_cannot_hide_another():
    modules = [SimpleNamespace(__name__="module", twin=one) for one in (faults.plain, faults.all_nan)]
    with pytest.raises(ValueError, match="two planted kernels are named twin"):
        collect(*modules)


def test_dividing_each_of_thousands_of_taps_passes(cli):
    impl = "kernsweep.ops.pooling.faults:divides_each_tap"
    result = cli("run", "pooling", "--impl", impl, "--input", "2x3x4099", "--window", 4099, "--mode", "avg")
    assert result.status == 0
