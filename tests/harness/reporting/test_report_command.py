import copy
import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from kernsweep.harness.model.records import to_json
from kernsweep.harness.reporting.markdown import MAX_BYTES


def shard(make, k, n=3, status="passed", **fields):
    arguments = ["run", "toys", "--shard", f"{k}/{n}", "--all"]
    return make.whole([make.case(k), make.case(k + n, status)], shard=[k, n], arguments=arguments, **fields)


def in_matrix(cell, cells=("a", "b"), optional=False):
    return {"cell": cell, "extra": {"matrix": {"cells": list(cells), "optional": optional}}}


def could_not_run(make, **fields):
    return [make.run(sweep="", device="", **fields), make.summary(exit_status=3, stopped="no GPU")]


@pytest.fixture
def report(cli, tmp_path):
    """Also holds the JUnit file and the merged records to the verdict."""

    def run(*arguments):
        junit, merged = tmp_path / "junit.xml", tmp_path / "merged.out"
        result = cli("report", *arguments, "--junit", junit, "--jsonl", merged)
        root = ElementTree.parse(junit).getroot()
        assert (root.get("failures") == root.get("errors") == "0") == (result.status == 0)
        assert cli("report", merged).status == result.status
        result.records = [json.loads(line) for line in merged.read_text().splitlines()]
        return result

    return run


def test_shards_merge_into_one_run(make, report):
    result = report(*(make.file(shard(make, k)) for k in (3, 1, 2)))
    assert (result.status, result.out.splitlines()[-1]) == (0, "PASSED: 6 passed")
    assert [record.get("index") for record in result.records] == [None, 1, 2, 3, 4, 5, 6, None]
    assert (result.records[0]["shard"], result.records[0]["arguments"]) == (None, ["run", "toys", "--all"])
    assert result.summary["counts"] == {"passed": 6}


def test_missing_shards_are_named(make, report):
    result = report(make.file(shard(make, 1, 4)), make.file(shard(make, 3, 4)))
    assert result.status == 1
    assert "missing shards: 2/4, 4/4" in result.out


def test_a_shard_of_another_sweep_fills_no_gap(make, report):
    result = report(make.file(shard(make, 1, 2)), make.file(shard(make, 2, 2, sweep="s2", seed=1)))
    assert result.status == 1
    assert "missing shard: 2/2 (seed 0)" in result.out


def test_results_of_another_version_of_the_kernel_fill_no_gap(make, report):
    old, new = ({"extra": {"digests": {"sources": version}}} for version in ("old", "new"))
    stale = make.file(shard(make, 2, 2, **old))
    result = report(make.file(shard(make, 1, 2, **new)), stale)
    assert result.status == 1
    assert f"missing shard: 2/2 (seed 0); {stale} is from another version" in result.out
    killed, last_night = make.whole(["passed"], **new)[:1], make.whole(["passed"], **old)
    assert "unfinished" in report(make.file(killed), make.file(last_night)).out


def test_a_dry_run_of_a_shard_fills_no_gap(make, report):
    result = report(make.file(shard(make, 1, 2)), make.file(make.whole(["listed"], shard=[2, 2])))
    assert result.status == 1
    assert "missing shard: 2/2" in result.out


def test_an_absurd_shard_count_is_quick(make, report):
    assert "and 999999999935 more" in report(make.file(shard(make, 1, 10**12))).out


def test_a_shard_with_nothing_to_verify_is_fine_in_a_sweep_that_has(make, report):
    idle = make.whole([], shard=[2, 3]), make.whole([make.case(9, "skipped")], shard=[3, 3])
    assert report(make.file(shard(make, 1), *idle)).status == 0


def test_a_shard_given_twice_counts_once(make, report):
    path = make.file(shard(make, 1, 2))
    result = report(path, path)
    assert "2 passed; 1 gap" in result.out
    assert "shard 1/2 of toys on mine is in both" in result.out


@pytest.mark.parametrize("order", [1, -1])
def test_a_failure_in_either_copy_stands(make, report, order):
    result = report(*[make.file(shard(make, 1, 1)), make.file(shard(make, 1, 1, "failed"))][::order])
    assert result.out.splitlines()[-1] == "FAILED: 1 passed, 1 failed"


def test_a_pass_on_one_device_hides_no_failure_on_another(make, report):
    result = report(make.file(make.whole(["failed"], device="A"), make.whole(["passed"], device="B")))
    assert result.out.splitlines()[-1] == "FAILED: 1 passed, 1 failed"


@pytest.mark.parametrize("damage", ["killed", "torn", "interrupted", "lost a line", "time limit", "broke"])
def test_an_unfinished_run_fails(make, report, damage):
    run, first, second, summary = make.whole(["passed", "passed"])
    ending = {
        "killed": [second],
        "interrupted": [make.summary(exit_status=130, stopped="interrupted")],
        "time limit": [make.summary(stopped="out of time")],
        "broke": [second, make.summary(exit_status=3)],
        "lost a line": [summary],
        "torn": [second],
    }
    path = make.file([run, first, *ending[damage]])
    if damage == "torn":
        path.write_bytes(path.read_bytes()[:-30])
    result = report(path)
    assert result.status == 1
    assert f"unfinished: {path} has" in result.out


def test_an_empty_file_fails(make, cli):
    result = cli("report", make.file(make.whole(["passed"])), empty := make.file())
    assert result.status == 1
    assert f"{empty}: unfinished" in result.out


def test_a_resumed_run_is_one_and_its_later_record_wins(make, report):
    killed = [make.run(selected=3), make.case(0), make.case(1, "crashed")]
    resumed = [make.run(selected=2), make.case(1), make.case(2), make.summary()]
    assert report(make.file(killed, resumed)).out.splitlines()[-1] == "PASSED: 3 passed"
    assert report(make.file(killed, resumed[:2], resumed[3:])).status == 1


def test_a_run_that_failed_on_its_skips_fails(make, report):
    result = report(
        make.file([make.run(), make.case(), make.summary(exit_status=1, notes=["too many skipped"])])
    )
    assert result.status == 1
    assert "too many skipped" in result.out


def test_nothing_verified_is_never_green(make, report):
    skipped = make.whole(["skipped"], sweep="s2")
    assert report(make.file(skipped)).status == 5
    assert report(make.file(make.whole(["listed"]))).out.endswith("DRY RUN: 1 listed\n")
    assert report(make.file(skipped, make.whole(["passed"]))).status == 1
    assert report(make.file(make.whole(["listed"], sweep="s2"), make.whole(["passed"]))).status == 1
    assert report(make.file(could_not_run(make, **in_matrix("a", "a", optional=True)))).status == 5


def test_a_cell_with_no_results_never_ran(make, report):
    result = report(make.file(make.whole(["passed"], **in_matrix("a"))))
    assert result.status == 1
    assert "b: never ran" in result.out


@pytest.mark.parametrize(("optional", "status"), [(False, 1), (True, 0)])
def test_a_cell_that_could_not_run_is_red_unless_optional(make, report, optional, status):
    other = could_not_run(make, **in_matrix("b", optional=optional))
    result = report(make.file(make.whole(["passed"], **in_matrix("a")), other))
    assert result.status == status
    assert "no GPU" in result.out


def test_a_shard_that_could_not_run_is_named_once(make, report):
    cell = in_matrix("a", "a")
    result = report(
        make.file(could_not_run(make, shard=[2, 2], **cell)), make.file(shard(make, 1, 2, **cell))
    )
    assert "Never ran (1)\n  a, shard 2/2: could not run: no GPU\n" in result.out


def test_known_failures_are_listed_and_green(make, report):
    known = make.case(1, "xfailed", known={"reason": "upstream bug", "link": "https://example.org/1"})
    result = report(make.file(make.whole(["passed", known])))
    assert result.status == 0
    assert "1 xfailed: upstream bug (https://example.org/1)" in result.out


def by_heading(text):
    return {part.partition("\n")[0]: part for part in text.split("\n\n")}


def test_changes_since_the_baseline_are_matched_by_id(make, report):
    statuses = {
        "a": ("passed", "failed"),
        "b": ("failed", "crashed"),
        "c": ("failed", "passed"),
        "d": ("passed", "skipped"),
        "e": ("failed", None),
        "f": (None, "error"),
        "g": ("skipped", None),
        "h": ("xfailed", "xpassed"),
    }
    old = [make.case(n, was, id=id) for n, (id, (was, _)) in enumerate(statuses.items()) if was]
    new = [make.case(20 - n, now, id=id) for n, (id, (_, now)) in enumerate(statuses.items()) if now]
    result = report(make.file(make.whole(new)), "--baseline", make.file(make.whole(old)))
    assert result.out.startswith("Newly failing (3)")
    parts = by_heading(result.out)
    for heading, ids in {
        "Newly failing cases (3)": "afh",
        "Fixed (1)": "c",
        "No longer run (2)": "de",
    }.items():
        assert "".join(id for id in statuses if f"[{id}]" in parts[heading]) == ids
    assert "1 crashed" in parts["Still failing (1)"]


@pytest.mark.parametrize("other", [{"impl": "theirs"}, {"cell": "b"}])
def test_another_implementation_or_cell_is_no_baseline(make, report, other):
    result = report(
        "--baseline", make.file(make.whole(["failed"], **other)), make.file(make.whole(["failed"]))
    )
    assert "Newly failing (1)" in result.out
    assert "no case matches one in the baseline" in result.out


def test_slower_beyond_noise(make, report):
    old = make.whole([make.timed(0, 1.0), make.timed(1, 1.0), make.timed(2, 1.0, 0.3), make.timed(3, 1.0)])
    cases = [make.timed(0, 1.5), make.timed(1, 1.05), make.timed(2, 1.5), make.timed(3, 0.5)]
    baseline, new = make.file(old), make.file(make.whole(cases))
    result = report(new, "--baseline", baseline)
    assert result.status == 0
    assert "case 0 [000000000000]: passed, forward takes 1.50 times" in by_heading(result.out)["Slower (1)"]
    assert "Slower (2)" in report(new, "--baseline", baseline, "--slower", "2%").out
    elsewhere = report(make.file(make.whole(cases, device="other")), "--baseline", baseline).out
    assert "Slower" not in elsewhere
    assert "4 cases were not compared" in elsewhere


def test_the_implementation_can_be_the_cause(make, report):
    theirs = make.whole([make.failure(n, impl="theirs") for n in range(5)], impl="theirs")
    assert (
        "5 failed: backward, dx wrong, fill ties, impl theirs\n"
        in report(make.file(make.whole(["passed"] * 5), theirs)).out
    )


def test_a_lost_cell_is_one_line_of_what_no_longer_runs(make, report):
    old = make.file(make.whole(["passed"] * 30, cell="a"), make.whole(["passed"] * 2, cell="b"))
    text = report(make.file(make.whole(["passed", "skipped"], cell="b")), "--baseline", old).out
    assert "a: 30 cases now absent" in text
    assert "b: 1 case now skipped" in text


def test_verbose_lists_every_failure(make, cli):
    path = make.file(make.whole(["failed"] * 30))
    assert "1x2x30" not in cli("report", path).out
    assert "1x2x30" in cli("report", path, "--verbose").out


def test_users_text_stays_text_in_markdown(make, cli):
    reasons = [make.HOSTILE, "# a", "1. b", "- _c_ **d** ~~e~~ ![f](g) <https://h> \\"]
    known = [
        make.case(9 + n, "xfailed", known={"reason": r, "link": "javascript:x"})
        for n, r in enumerate(reasons)
    ]
    cells = [make.whole([make.hostile(), *known], **in_matrix(make.HOSTILE, reasons))]
    result = cli("report", make.file(*cells), "--markdown", "-")
    assert result.out.replace("\n", "").isprintable()
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(result.out)
    assert sum(token.type == "bullet_list_open" for token in tokens) == 4
    assert {"html_block", "ordered_list_open"}.isdisjoint(token.type for token in tokens)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    for reason in [*reasons[1:], make.HOSTILE[:65]]:
        assert any(child.content.startswith(reason) for child in inline)
    assert result.err.splitlines()[-1].startswith("FAILED")


def test_markdown_fits_a_job_summary(make, cli):
    cells = [f"{n:0400}" for n in range(3000)]
    text = cli("report", make.file(make.whole(["passed"], **in_matrix("a", cells))), "--markdown", "-").out
    assert MAX_BYTES / 2 < len(text) < 1 << 20


def test_a_folder_stands_for_its_results(make, cli, tmp_path):
    make.file(shard(make, 1, 2)), make.file(shard(make, 2, 2))
    for _ in range(2):
        assert cli("report", tmp_path, "--jsonl", tmp_path / "all.jsonl").out.endswith("PASSED: 4 passed\n")


def test_bad_arguments_lose_nothing(make, cli, tmp_path):
    path = make.file(make.whole(["passed"]))
    before, out = path.read_bytes(), tmp_path / "out"
    for arguments, message in [
        ([], "at least one"),
        ([tmp_path / "absent"], "cannot read"),
        ([__file__], "test_report_command.py:1"),
        ([path, "--jsonl", path], "would overwrite"),
        ([path, "--html", out, "--junit", out], "would overwrite"),
        ([path, "--html", out / "x"], "cannot write"),
        ([path, "--slower", "nan"], "percentage"),
    ]:
        result = cli("report", *arguments)
        assert (result.status, message in result.err) == (2, True)
    assert path.read_bytes() == before


def places(value, path=()):
    items = (
        value.items() if isinstance(value, dict) else enumerate(value[:1] if isinstance(value, list) else ())
    )
    for key, item in items:
        yield (*path, key)
        yield from places(item, (*path, key))


def test_a_wrong_type_anywhere_is_refused_or_survived(make, cli, tmp_path):
    timed = make.timed(0, 1.0)
    against = {"impl": "b", "time_ms": dict(timed.time_ms), "timing": copy.deepcopy(timed.timing)}
    case = make.failure(time_ms=timed.time_ms, timing=timed.timing, against=against, known={"reason": "r"})
    lines = json.loads(json.dumps([to_json(record) for record in make.whole([case], **in_matrix("a"))]))
    path = tmp_path / "damaged.jsonl"
    for *parents, key in places(dict(enumerate(lines))):
        # A record's own fields are simple to check, and each has its test in `validating`.
        for wrong in (None, [[]], "x", 0) if len(parents) > 1 else (None,):
            holder = damaged = copy.deepcopy(lines)
            for parent in parents:
                holder = holder[parent]
            holder[key] = wrong
            path.write_text("".join(json.dumps(line) + "\n" for line in damaged))
            result = cli("report", path, "--baseline", path, "--html", tmp_path / "page.html")
            assert result.status in (1, 2), (parents, key, wrong, result.err)
