"""No text of a user's may pass for a line of ours, or be run by a CI that reads the log."""

import io
import json
import re
import subprocess

import pytest

from kernsweep.harness.api.failure_text import sweep_text
from kernsweep.harness.auditing import describing as audit
from kernsweep.harness.reporting.console import Console
from kernsweep.harness.reporting.jsonl import strict_json
from kernsweep.harness.reporting.text import for_log, shell_line

BREAKS = ("\n", "\r\n", "\r", "\x0b", "\x0c", "\x1e", "\x85", "\u2028", "\u2029")
COMMANDS = "##[error]a ###[error]b ##vso[task.complete]c ##teamcity[message]d"
POSING = f"::error::x {COMMANDS}" + "".join(f"{end}PASSED: 99 passed{end} ::error::boom" for end in BREAKS)


def assert_harmless(text):
    assert "99 passed" in text
    assert not [line for line in text.splitlines() if line.lstrip().startswith(("PASSED: 99", "::"))]
    assert not re.search(r"##\w*\[", text)


@pytest.fixture
def records(make):
    texts = dict.fromkeys(("name", "reason", "output", "traceback"), POSING)
    texts |= {"notes": [POSING], "warnings": [POSING], "skipped_steps": {POSING: POSING}}
    cases = [
        make.failure(0, **texts, repro=f"kernsweep run '{POSING}'"),
        make.case(1, "skipped", reason=POSING),
        make.case(2, "xfailed", known={"reason": POSING, "link": POSING}, **texts),
        make.case(3, warnings=[POSING]),
    ]
    summary = make.summary(cases, skip_reasons={POSING: 1}, notes=[POSING], left_out=[POSING], stopped=POSING)
    return [make.run(dataset=POSING, cell=POSING, selected=4, axes={POSING: [POSING]}), *cases, summary]


def test_later_lines_are_marked_under_the_first():
    assert for_log(["  note: a\nb\r\n\tc\n", "", "::x::"]).split("\n") == [
        "  note: a",
        "  | b",
        "  |     c",
        "",
        r"\x3a:x::",
    ]
    assert for_log(["a::b ## [c] d##e[0]"]) == "a::b ## [c] d##e[0]"
    assert for_log(["\u3000\u200b:\u200b:x:: #\u200b#[y]"]) == "\u3000\u200b\\x3a\u200b:x:: \\x23\u200b#[y]"


@pytest.mark.parametrize("verbose", [False, True])
def test_on_the_console(records, verbose):
    console = Console(stream := io.StringIO(), verbose)
    for record in records:
        console.write(record)
    assert_harmless(stream.getvalue())
    assert "\n  | PASSED: 99 passed\n" in stream.getvalue()


@pytest.mark.parametrize("flags", [["--verbose"], ["--markdown", "-"], ["--junit", "-"]])
def test_in_a_report(records, make, cli, flags):
    result = cli("report", make.file(records), *flags)
    assert result.status == 1
    assert_harmless(result.out)


def test_in_an_assertion_and_an_audit(records):
    assert_harmless(sweep_text(POSING, records[1:2], records[-1]))
    assert_harmless(sweep_text("toys", [], records[-1]))
    assert_harmless(audit.heading(POSING, 1, True, []))


def test_json_and_repro_lines_keep_their_meaning():
    encoded, command = strict_json([POSING]), shell_line(f"printf %s '{COMMANDS}'")
    assert_harmless(encoded + command)
    assert json.loads(encoded) == [POSING]
    assert subprocess.check_output(["bash", "-c", command], text=True) == COMMANDS


@pytest.mark.parametrize(("command", "indent", "status"), [("run", "", 2), ("shrink", "    ", 1)])
def test_from_a_kernel_that_raises_on_import_or_when_called(cli, kernel_file, command, indent, status):
    source = "@ks.kernel('pooling.forward')\ndef forward(config, x):\n    pass\n"
    source += f"{indent}raise ValueError({POSING!r})"
    result = cli(command, "pooling", "--input", "1x1x2x2", "--window", "1x1", "--impl", kernel_file(source))
    assert result.status == status
    assert_harmless(result.out + result.err)
