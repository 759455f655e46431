from dataclasses import replace
from pathlib import Path

import pytest

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.records import CaseRecord, RunRecord
from kernsweep.harness.model.registry import find_op, op_names
from kernsweep.harness.sweep import known_failures
from kernsweep.harness.sweep.known_files import load_rules
from kernsweep.harness.sweep.shipped import shipped_files

SAMPLE = Path(__file__).parents[2] / "samples" / "known-v1.yaml"
LAST_TWO_WRONG = "if config.window[0] == 3 and config.pad[0]: y += 1"
RUN = RunRecord(
    op="pooling",
    dataset="sets/small.yaml",
    impl="torch-cuda",
    device="NVIDIA A100 80GB",
    seed=0,
    arguments=[],
    versions={"torch": "2.13.0a0+cu130", "numpy": "2.3.1"},
)


@pytest.fixture
def run(cli, kernel):
    def run(fault, rules, *flags):
        Path("known.yaml").write_text(rules)
        result = cli(
            "run",
            "small.yaml",
            "--all",
            "-j1",
            "--impl",
            kernel(fault),
            "--known",
            "known.yaml",
            *flags,
            records=True,
        )
        result.statuses = {case["index"]: case["status"] for case in result.cases}
        return result

    return run


def rules_in(tmp_path, text):
    (tmp_path / "known.yaml").write_text(text)
    return load_rules([str(tmp_path / "known.yaml")], find_op("pooling"))


def test_the_sample_excuses_its_failures_and_leaves_its_passing_cases_passed(run):
    result = run(LAST_TWO_WRONG, SAMPLE.read_text())
    assert result.status == 0
    assert result.statuses == {**dict.fromkeys(range(6), "passed"), 6: "xfailed", 7: "xfailed"}
    assert result.cases[-1]["known"] == {
        "reason": "padding counts as zero",
        "link": "https://example.org/bugs/1",
        "status": "failed",
        "rules": ["known.yaml:3"],
    }


def test_a_failure_outside_the_rule_stays_red(run):
    result = run(LAST_TWO_WRONG, "[{dtype: float64}]")
    assert (result.status, result.statuses[6], result.statuses[7]) == (1, "failed", "xfailed")


def test_a_rule_whose_cases_all_pass_fails_the_run_unless_it_is_not_strict(run):
    strict = run("", "[{window: 2}]")
    assert (strict.status, strict.summary["counts"]) == (1, {"passed": 4, "xpassed": 4})
    lenient = run("", "[{window: 2, strict: no}]")
    assert (lenient.status, lenient.summary["counts"]) == (0, {"passed": 8})
    assert "xpassed, but not strict" in lenient.out


@pytest.mark.parametrize(
    ("rule", "flags"),
    [
        ("pad: 1", "--index 2"),
        ("pad: 1", "--config-iter-end 4"),
        ("pad: 1", "--sample 4"),
        ("pad: 1", "--shard 1/2"),
        ("pad: 1", "--fill signed"),
        ("fill: ties", "--fill signed"),
        ("direction: backward", "--direction forward"),
        ("direction: backward", ""),
    ],
)
def test_a_run_that_tries_only_part_of_a_rule_does_not_judge_it(run, rule, flags):
    assert run("", f"[{{{rule}}}]", *flags.split()).status == 0


def test_flags_that_reach_the_rule_do_judge_it(run):
    assert run("", "[{fill: ties, step: forward}]", "--fill", "ties", "--direction", "forward").status == 1


@pytest.mark.parametrize(
    ("fault", "status", "excuse"),
    [
        ("os.abort()", "crashed", "status: crashed"),
        ("1 / 0", "error", "status: [failed, error]"),
        ("ctypes.memset(y.ctypes.data + y.nbytes, 7, 4)", "failed", "kind: stray_write"),
    ],
)
def test_only_a_rule_that_names_it_excuses_more_than_a_wrong_value(run, fault, status, excuse):
    fault = f"if config.pad[0] and config.window[0] == 3 and x.itemsize == 8: y += 1; {fault}"
    hidden = run(fault, "[{pad: 1}]")
    assert (hidden.status, hidden.summary["counts"]) == (1, {"passed": 7, status: 1})
    assert "covers this case, but not this way of failing" in hidden.out
    assert run(fault, f"[{{pad: 1, {excuse}}}]").summary["counts"] == {"passed": 7, "xfailed": 1}


def test_few_records_wait_for_a_rule(tmp_path, monkeypatch):
    monkeypatch.setattr(known_failures, "MOST_HELD", 3)
    (rule,) = rules_in(tmp_path, "[{mode: max}]")
    book = known_failures.KnownFailures([rule], [rule.place], [rule.place])
    case = CaseRecord(index=0, id="", op="", impl="", status="passed", config={"mode": "max"}, repro="")
    streamed = [out.index for n in range(6) for out in book.admit(book.marked(replace(case, index=n)))]
    assert streamed == [3, 4, 5]
    assert [case.status for case in book.settle(complete=True)] == ["xpassed"] * 3


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("implementation: torch", True),
        ("impl: cuda", False),
        ("impl: 'torch-*'", True),
        ("device: cuda", True),
        ("device: cpu", False),
        ("device: '*a100*'", True),
        ("device: A100", True),
        ("device: A10", False),
        ("dataset: small", True),
        ("dataset: all", False),
        ("versions: {torch: '2.13.*'}", True),
        ("versions: {torch: 2.1}", False),
        ("versions: {torch: '>=2.13,<2.14', numpy: [1, 2]}", True),
        ("versions: {torch: '>=2.9,<2.13'}", False),
        ("versions: {jax: '*'}", False),
        ("version: 2.13", True),
        ("version: numpy<2", False),
    ],
)
def test_where_a_rule_holds(tmp_path, condition, holds):
    (rule,) = rules_in(tmp_path, f"- {{{condition}}}")
    assert rule.holds_for(RUN) is holds


@pytest.mark.parametrize("text", ["", "# none left\n", "version: 1\nrules:\n", "[]"])
def test_a_list_may_be_empty(tmp_path, text):
    assert rules_in(tmp_path, text) == []


def test_other_spellings_make_the_same_rule(tmp_path):
    plain = rules_in(
        tmp_path, "{version: 1, rules: [{op: pooling, impl: a, step: backward, dtype: float16}]}"
    )
    assert plain == rules_in(tmp_path, "- {Implementation: a, direction: backward, axes: {dtype: half}}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- windw: 2", r"yaml:1:3: unknown axis windw .*did you mean window"),
        ("- op: poolin", r"yaml:1:7: .*did you mean pooling"),
        ("- status: passed", r"yaml:1:11: status is passed"),
        ("- {status: failed, kind: crash}", "kind crash has status crashed"),
        ("- fill: singed", "did you mean signed"),
        ("- versions: {torch: '=>2'}", "the version of torch"),
        ("- {impl: a, implementation: b}", "repeated"),
        ("version: 2\nrules: []", "upgrade kernsweep"),
        ("rule: []", "did you mean rules"),
    ],
)
def test_a_bad_list_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        rules_in(tmp_path, text)


@pytest.mark.parametrize("op", op_names())
def test_the_shipped_lists_load_by_name_and_together(op):
    by_name = [rule.place for name in shipped_files("known") for rule in load_rules([name], find_op(op))]
    assert by_name == [rule.place for rule in load_rules(["shipped"], find_op(op))]


def test_a_rule_with_another_op_s_value_is_told_to_name_its_op(cli, folder):
    Path("known.yaml").write_text("[{mode: avg_in}]")
    result = cli("run", "reduce", "--dry-run", "--known", "known.yaml")
    assert (result.status, "add `op: pooling`" in result.err) == (2, True)


@pytest.mark.parametrize("rule", ["- reason: a stray dash", "- {}", "- {axes: {}, strict: false}"])
def test_a_rule_that_names_no_case_is_refused(cli, folder, rule):
    Path("known.yaml").write_text(f"- pad: 1\n{rule}\n")
    result = cli("run", "small.yaml", "--dry-run", "--known", "known.yaml")
    assert result.status == 2
    assert "known.yaml:2:3: this rule names no case" in result.err
