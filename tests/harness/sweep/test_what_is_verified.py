"""A run is green only if it verified something, and says what it took on trust."""

from pathlib import Path

import pytest

import kernsweep as ks
from kernsweep.harness.workers.sanitizer import require_attachment

RUN = ("run", "small.yaml", "--all", "-j1")
EMPTY = ("--input", "0x2x6x6")


def test_weak_cases_alone_verify_nothing(cli, kernel):
    run = *RUN, *EMPTY, "--impl", kernel("y += 1")
    result = cli(*run, "--jsonl", "out.jsonl")
    assert (result.status, cli("report", "out.jsonl").status) == (5, 5)
    assert "--allow-weak" in result.out
    assert cli(*run, "--allow-weak", "--jsonl", "out.jsonl").status == cli("report", "out.jsonl").status == 0


def test_a_rule_that_covers_every_case_is_no_pass(cli, kernel):
    Path("known.yaml").write_text("[{op: pooling}]")
    result = cli(*RUN, "--impl", kernel("y += 1"), "--known", "known.yaml", records=True)
    assert (result.status, result.summary["counts"]) == (5, {"xfailed": 8})


@pytest.mark.parametrize("parts", [["--shard 1/2", "--shard 2/2"], ["-e 4", "-i 4"], ["--index 0"]])
def test_a_part_may_be_weak_and_the_report_judges_the_whole(cli, kernel, parts):
    for number, part in enumerate(parts):
        assert cli(*RUN, *EMPTY, "--impl", kernel(), *part.split(), "--jsonl", f"{number}.jsonl").status == 0
    report = cli("report", *Path().glob("*.jsonl"))
    assert report.status == 5 and "nothing verified" in report.out


def test_one_case_is_the_whole_in_a_matrix_or_if_nothing_names_it(cli, kernel):
    Path("known.yaml").write_text("[{op: pooling}]")
    run = "run", "pooling", "--all", "--impl", kernel("y += 1"), "--known", "known.yaml"
    assert (cli(*run).status, cli(*run, "--pad", 1).status) == (5, 0)
    for whole in ("true", "false"):
        Path("m.yaml").write_text(f"dataset: pooling\nimpl: wrong.py\ninput: 0x2x6x6\nall: {whole}")
        assert cli("matrix", "m.yaml").status == 5


def test_an_exception_in_a_timed_backward_call_is_an_error(cli, folder):
    Path("late.py").write_text(
        "import itertools, kernsweep as ks\ncalls = itertools.count()\n"
        "@ks.kernel('pooling.forward')\ndef f(x): return x.copy()\n"
        "@ks.kernel('pooling.backward')\ndef b(dy):\n assert next(calls) != 9\n return dy.copy()"
    )
    flags = "--window 1 --mode avg --fill signed --impl late.py --time"
    (case,) = cli("run", "pooling", *flags.split(), records=True).cases
    assert (case["status"], case["step"], case["time_ms"]) == ("error", "backward", {})


def test_skipped_cases_are_no_pass_under_any_flag(cli, kernel):
    run = *RUN, "--impl", kernel("raise ks.Unsupported('no')")
    assert [cli(*run, flag).status for flag in ("--allow-weak", "--index=0")] == [5, 5]


def test_max_weak_counts_the_cases_that_ran(cli, kernel):
    Path("small.yaml").write_text("op: pooling\naxes:\n  input: [0x2x6x6, 1x2x6x6, 2x2x6x6]\n")
    run = *RUN, "--impl", kernel("if len(x) == 2: raise ks.Unsupported('no')")
    assert [cli(*run, "--max-weak", most).status for most in (50, 49)] == [0, 1]


def test_a_declined_step_counts_as_a_skip_and_a_missing_one_does_not(cli, kernel):
    assert cli(*RUN, "--impl", kernel(), "--max-skipped", 0).status == 0
    with open("wrong.py", "a") as file:
        file.write("@ks.kernel('pooling.backward')\ndef backward(dx): raise ks.Unsupported('later')\n")
    result = cli(*RUN, "--impl", "wrong.py", "--max-skipped", 0)
    assert result.status == 1 and "100% of the cases were skipped, whole or in part" in result.out


def test_declared_conventions_are_recorded_named_and_can_be_ignored(cli, kernel_file):
    narrow = kernel_file("""
        @ks.kernel("pooling.forward", accumulate="float16")
        def forward(config, x):
            return right(config, x)[0].astype("f2").astype("f4")
    """)
    run = "run", "pooling", "--mode", "avg", "--fill", "signed", "--impl", narrow
    declared, ignored = cli(*run, records=True), cli(*run, "--conventions", "default", records=True)
    assert (declared.status, ignored.status) == (0, 1)
    assert declared.records[0]["conventions"] == {"forward": {"accumulate": "float16"}}
    assert "accumulate=float16" in declared.out.splitlines()[-1]
    assert "--conventions default" in ignored.cases[0]["repro"]


def test_a_sanitizer_that_never_attaches_passes_nothing(folder):
    with pytest.raises(ks.Unavailable, match="did not attach"), open("printed", "w+") as printed:
        require_attachment("memcheck", printed.fileno())
