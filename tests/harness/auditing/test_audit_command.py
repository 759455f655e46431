import json
from pathlib import Path

import pytest

from kernsweep.harness.auditing.audit import judge
from kernsweep.harness.auditing.findings import exit_status
from kernsweep.harness.auditing.planted import Planted
from kernsweep.harness.model.records import CaseRecord

SAMPLE = Path(__file__).parents[2] / "samples" / "audit-1.jsonl"


def outcomes(result):
    return {record["name"]: record["outcome"] for record in result.records if record["type"] == "planted"}


def test_says_which_case_fill_and_check_caught_each_fault(cli):
    only = "max_starts_at_lowest_finite,write_after_y,empty_window_aborts,overhang_in_divisor"
    result = cli("audit", "pooling-edges", "--all", "-e", 900, "--only", only, "--jobs", 1, records=True)
    assert result.status == 0
    assert "case 0 (overlapping and padded), forward, fill neg_inf, check bound" in result.out
    assert [record["check"] for record in result.records[1:-1]] == ["bound", "crash", "stray_write", None]
    assert result.records[1]["cases"] == 1
    assert "caught 3 of 3 faults; 0 false alarms on 1 correct variant" in result.out
    for written, kept in zip(
        result.records[:2] + result.records[-1:], SAMPLE.read_text().splitlines(), strict=True
    ):
        assert written.keys() >= json.loads(kept).keys()


def test_weak_data_and_a_thin_dataset_miss_faults(cli):
    only = ["max_starts_at_zero", "sum_in_float16", "integers_truncated"]
    result = cli("audit", "pooling", "--fill", "integer", "--only", *only, records=True)
    assert result.status == 1
    assert outcomes(result) == dict(zip(only, ["missed", "missed", "unused"], strict=True))
    assert "max_starts_at_zero (max-init): Starts the maximum at 0." in result.out
    assert "no case reaches it" in result.out


def test_too_tight_a_tolerance_is_a_false_alarm(cli):
    result = cli("audit", "pooling", "--mode", "avg", "--tolerance", 0.01, "--only", "plain", "--jsonl", "-")
    assert result.status == 1
    assert json.loads(result.out.splitlines()[1])["outcome"] == "false_alarm"
    assert "--impl kernsweep.ops.pooling.faults:plain" in result.err


@pytest.mark.parametrize(
    ("status", "outcome"), [("failed", "caught"), ("error", "broken"), ("crashed", "broken")]
)
def test_a_fault_that_ends_in_another_way_than_planned_is_not_caught(status, outcome):
    record = CaseRecord(index=0, id="", op="", impl="", status=status, config={}, repro="")
    finding = judge("fault", Planted("", (), "tail", bool), [record])
    assert (finding.outcome, exit_status([finding])) == (outcome, outcome != "caught")


def test_variants_that_never_ran_verify_nothing():
    assert exit_status([judge("variant", Planted("", (), None, bool), [])]) == 5


def test_a_dry_run_lists_what_the_flags_choose(cli):
    def listed(*flags):
        result = cli("audit", "pooling", "--dry-run", *flags, records=True)
        assert result.status == 0
        return {record["name"]: record["kind"] for record in result.records[1:-1]}

    faults, variants = listed("--faults"), listed("--variants")
    assert all(faults.values()) and set(variants.values()) == {None}
    assert listed() == faults | variants
    assert listed("--only", "Max_Init") == {name: kind for name, kind in faults.items() if kind == "max-init"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--only", "max_start_at_zero"], "did you mean max_starts_at_zero?"),
        (["--only", "qqq"], "--dry-run lists the names"),
        (["--only", "plain", "--faults"], "leaves nothing to run"),
        (["--impl", "numpy"], "--impl has no use in audit"),
        (["--maxfail", "0"], "--maxfail has no use in audit"),
        (["--jsonl", "no/such/folder/audit.jsonl"], "cannot write"),
    ],
)
def test_bad_arguments(cli, flags, message):
    result = cli("audit", "pooling", *flags)
    assert result.status == 2
    assert message in result.err
