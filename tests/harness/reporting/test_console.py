import io
import itertools
import subprocess

import pytest

from kernsweep.harness.reporting import progress
from kernsweep.harness.reporting.console import Console
from kernsweep.harness.reporting.text import shell_line


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(records, verbose=False, stream=None):
    stream = stream or io.StringIO()
    console = Console(stream, verbose)
    for record in records:
        console.write(record)
    console.close()
    stream.seek(0)
    return stream.read()


def test_first_and_last_lines_name_the_implementation(make):
    lines = shown(
        make.whole(["passed"] * 2, seed=7, axes={"stride": ["1", "3x2"]}, shard=[1, 4])
    ).splitlines()
    assert lines[:2] == [
        "kernsweep toys: implementation mine on cpu, seed 7, 2 cases, shard 1/4",
        "  stride: 1, 3x2",
    ]
    assert lines[-1] == "PASSED: 2 passed in 1.0 s, 0 cache hits; implementation mine on cpu"


def test_a_failure_in_full(make):
    repro = "kernsweep run toy " + "--flag value " * 30
    case = make.failure(4, name="stem", notes=["nan='ignore' would pass"], output="a\nb\n", repro=repro)
    assert shown([case]).splitlines() == [
        "",
        "FAILED case 4 (stem): dx is wrong [backward, fill ties]",
        "  backward dx 1x2x3x4, fill ties: 3 of 24 elements wrong; RMS 0.25 (limit 9.5e-06); broke: bound",
        "    first at [0, 0, 0, 3]: got 1.5, expected 2, allowed error 1e-07",
        "    worst at [0, 0, 2, 3]: got nan, expected -4, allowed error 2e-07",
        "    non-finite output: 1 unexpected NaN or infinite",
        "  note: nan='ignore' would pass",
        "  the kernel's last output:",
        "  | a",
        "  | b",
        "  to reproduce:",
        "    kernsweep run toys --index 4",
        f"    {repro}",
    ]


def test_numbers_that_differ_never_look_alike(make):
    check = {"passed": False, "all_zero": True, "first": {"at": [0], "got": 1 + 2**-52, "expected": 1.0}}
    text = shown([make.failure(checks=[check])])
    assert "got 1.0000000000000002, expected 1\n" in text
    assert "all zero" in text


@pytest.mark.parametrize(("verbose", "in_full"), [(False, 2), (True, 300)])
def test_only_the_first_failure_of_each_symptom_is_shown_unless_verbose(make, verbose, in_full):
    explained = {"fill": "tiny", "explained_by": {"nan": "any"}}
    cases = [make.failure(n, **(explained, {}, {"fill": "nan"})[n % 3]) for n in range(300)]
    text = shown(make.whole(cases), verbose)
    assert (text.count("FAILED case"), text.count("to reproduce")) == (in_full, in_full)
    assert ("298 failures not shown in full" in text) != verbose


def test_a_dry_run_lists_cases_and_skips(make):
    cases = ["listed", make.case(1, "skipped", reason="too narrow")]
    lines = shown(make.whole(cases, arguments=["run", "toys", "--dry_run"])).splitlines()
    assert lines[1:3] == [
        "0: kernsweep run toy --input 1x2x1",
        "1: skipped (too narrow): kernsweep run toy --input 1x2x2",
    ]
    assert lines[-1].startswith("DRY RUN: 1 skipped, 1 listed")


def test_a_passing_case_speaks_when_alone_or_verbose(make):
    case = make.case(output="hello", checks=[{"tensor": "y", "passed": True, "rms": 1e-8, "rms_limit": 1e-5}])
    for text in (shown(make.whole([case])), shown(make.whole([case, "passed"]), verbose=True)):
        assert "y RMS 1e-08 (limit 1e-05)" in text
        assert "| hello" in text
    assert "hello" not in shown(make.whole([case, "passed"]))


def test_timing_beside_another_implementation(make):
    text = shown([make.timed(0, 0.02, against={"impl": "theirs", "time_ms": {"forward": 0.05}})])
    assert "forward: median 0.02 ms, spread 0.001 ms, 1500 GB/s, 50.0% of copy bandwidth" in text
    assert "against theirs: median 0.05 ms; 2.50 times as long as mine" in text
    refused = {"impl": "theirs", "status": "skipped", "reason": "max only"}
    assert "against theirs: not timed, skipped: max only" in shown([make.timed(0, 0.02, against=refused)])


def test_warnings_are_shown_then_counted(make):
    text = shown(make.whole([make.case(n, warnings=["bits differ"]) for n in range(30)]))
    assert text.count("bits differ") == 10
    assert "30 cases had warnings" in text


def test_the_summary(make):
    group = {"count": 4, "status": "failed", "shared": ["backward", "pad above 0"], "index": 3, "repro": "r"}
    fields = {"weak": 2, "flaky": 1, "left_out": ["9 inputs"], "stopped": "--maxfail 4", "notes": ["n"]}
    text = shown([make.summary(exit_status=1, skip_reasons={"why": 6}, groups=[group], **fields)])
    for part in (
        "6 skipped: why",
        "2 weak",
        "1 flaky",
        "left out: 9 inputs",
        "stopped: --maxfail 4",
        "note: n",
    ):
        assert part in text
    assert "4 failed: backward, pad above 0\n    case 3\n      r" in text


@pytest.mark.parametrize("status", [1, 2, 3, 5, 130])
def test_only_exit_status_zero_says_passed(make, status):
    assert "PASSED" not in shown([make.summary([make.case()], exit_status=status)])


@pytest.mark.parametrize("encoding", ["ascii", "utf-8"])
def test_users_text_stays_text(make, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, newline="")
    text = shown(make.whole([make.hostile()], dataset=make.HOSTILE), stream=stream)
    assert text.replace("\n", "").isprintable()
    assert "[bold]x[/] ``` [a](b) | \\x1b[2J\\x00\\r\\ud800\\u202e" in text


def test_a_repro_line_with_control_characters_still_runs():
    line = shell_line("printf %s 'a\x1b\n\\b1' ' c'")
    assert line.isprintable()
    assert subprocess.run(["bash", "-c", line], capture_output=True).stdout == b"a\x1b\n\\b1 c"


def test_a_bar_on_a_terminal_and_plain_lines_in_a_log(make, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(progress.time, "monotonic", itertools.count(step=10).__next__)
    records = make.whole(["passed", "failed", "passed", "passed"])
    drawn = shown(records, stream=Terminal())
    assert "2/4" in drawn
    assert " left" in drawn
    assert "\r\x1b[K\nFAILED case 1" in drawn
    logged = shown(records)
    assert "progress: 2 of 4 cases in 20.0 s, 1 failing, about 20.0 s left" in logged
    assert "\x1b" not in logged
