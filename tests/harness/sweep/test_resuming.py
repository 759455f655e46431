import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

RUN = ("run", "small.yaml", "--all", "-j1")
WRONG_AND_LOGGED = """
with open(__file__ + ".calls", "a") as log: print(config.window[0], config.pad[0], x.itemsize, file=log)
if config.window[0] == 2 and not config.pad[0] and x.itemsize == 8: y += 1
while config.window[0] == 3 and os.path.exists(__file__ + ".wait"): time.sleep(0.05)
"""


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def statuses(path):
    return sorted((line["index"], line["status"]) for line in lines_of(path) if line["type"] == "case")


def keep_lines(path, count):
    Path(path).write_text("".join(Path(path).read_text().splitlines(keepends=True)[:count]))


def test_a_killed_run_goes_on_from_a_torn_line(cli, kernel):
    arguments = [*RUN, "--impl", kernel(WRONG_AND_LOGGED), "--jsonl", "out.jsonl"]
    Path("wrong.py.wait").touch()
    with subprocess.Popen(
        [sys.executable, "-m", "kernsweep", *arguments], stdout=subprocess.DEVNULL
    ) as first:
        while not Path("out.jsonl").exists() or Path("out.jsonl").read_text().count("\n") < 4:
            assert first.poll() is None
            time.sleep(0.05)
        first.kill()
    Path("wrong.py.wait").unlink()
    Path("wrong.py.calls").unlink()
    Path("out.jsonl").write_bytes(Path("out.jsonl").read_bytes()[:-30])

    result = cli(*arguments, "--resume", "out.jsonl", "--junit", "out.xml")
    assert result.status == 1
    assert statuses("out.jsonl") == [(n, "failed" if n == 1 else "passed") for n in range(8)]
    assert lines_of("out.jsonl")[-1]["counts"] == {"passed": 7, "failed": 1}
    assert "2 0 " not in Path("wrong.py.calls").read_text()
    assert 'tests="8" failures="1"' in Path("out.xml").read_text()
    assert "FAILED: 7 passed, 1 failed\n" in cli("report", "out.jsonl").out


def test_a_missing_file_is_begun_and_a_finished_one_gains_no_case(cli, kernel):
    arguments = *RUN, "--impl", kernel(), "--resume", "out.jsonl"
    assert cli(*arguments).status == 0
    again = cli(*arguments, records=True)
    assert (again.status, len(again.cases), len(statuses("out.jsonl"))) == (0, 8, 8)


def test_another_run_is_refused_and_the_file_is_left_as_it_was(cli, kernel):
    arguments = *RUN, "--impl", kernel(), "--resume", "out.jsonl"
    cli(*arguments)
    keep_lines("out.jsonl", 3)

    def refusal(*flags):
        before, result = Path("out.jsonl").read_bytes(), cli(*arguments, *flags)
        assert (result.status, Path("out.jsonl").read_bytes()) == (2, before)
        return result.err

    for flags in ("--seed 1", "--shard 1/2", "--dtype half", "--tolerance 9"):
        assert "other arguments" in refusal(*flags.split())
    assert "its implementation is" in refusal("--impl", kernel(name="other.py"))
    assert "--dry-run" in refusal("--dry-run")
    assert "--junit" in refusal("--junit", "./out.jsonl")
    Path("known.yaml").write_text("[{pad: 1}]")
    assert "known failures have changed" in refusal("--known", "known.yaml")
    kernel("y += 0")
    assert "source has changed" in refusal()
    Path("out.jsonl").write_text(Path("out.jsonl").read_text().replace('"id": "', '"id": "0'))
    assert "has the id" in refusal()
    Path("small.yaml").write_text(Path("small.yaml").read_text().replace("[2, 3]", "[2, 4]"))
    assert "dataset has been edited" in refusal()


@pytest.mark.parametrize(
    ("reads", "name", "before", "after"),
    [
        ("import json; y += json.load(open('far/tuned.json'))", "far/tuned.json", "0", "1"),
        ("import sys; sys.path.append('far'); import lib; y += lib.N", "far/lib.py", "N = 0", "N = 10"),
        ("if x.itemsize == 8: y += np.loadtxt('far/late.txt')", "far/late.txt", "0", "1"),
    ],
)
def test_an_edit_to_anything_that_the_kernel_read_is_refused(cli, kernel, reads, name, before, after):
    Path("far").mkdir()
    Path(name).write_text(before)
    arguments = *RUN, "--impl", kernel(reads), "--resume", "out.jsonl"
    assert cli(*arguments).status == 0
    keep_lines("out.jsonl", 5)
    Path(name).write_text(after)
    refused = cli(*arguments)
    assert refused.status == 2 and name in refused.err
    Path(name).write_text(before)
    assert cli(*arguments).status == 0


def test_only_the_kernels_own_files_are_recorded(cli, kernel):
    records = cli(*RUN, "--impl", kernel(), records=True).records[:-1]
    read = {name for record in records for name in record["read_files"] if not name.startswith("package:")}
    assert read == {"wrong.py"}


def test_a_file_that_the_kernel_writes_itself_may_change(cli, kernel):
    tunes = "open('tuned', 'a').write('x'); open('tuned').read()"
    arguments = *RUN, "--impl", kernel(tunes), "--resume", "out.jsonl"
    cli(*arguments)
    keep_lines("out.jsonl", 3)
    assert (cli(*arguments).status, len(statuses("out.jsonl"))) == (0, 8)


@pytest.mark.parametrize(
    ("fault", "counts"),
    [("", {"xpassed": 4}), ("y += config.window[0] == 3 and config.pad[0]", {"xfailed": 2})],
)
def test_cases_that_a_rule_held_back_are_run_and_judged(cli, kernel, fault, counts):
    Path("known.yaml").write_text("[{pad: 1}]")
    arguments = *RUN, "--impl", kernel(fault), "--known", "known.yaml", "--resume", "out.jsonl"
    cli(*arguments)
    whole = statuses("out.jsonl")
    keep_lines("out.jsonl", 5)
    assert [index for index, _ in statuses("out.jsonl")] == [0, 1, 4, 5]
    cli(*arguments)
    assert statuses("out.jsonl") == whole
    assert counts.items() <= lines_of("out.jsonl")[-1]["counts"].items()


def test_the_time_limit_stops_a_kernel_that_hangs(cli, kernel):
    result = cli(*RUN, "--impl", kernel("time.sleep(600)"), "--time-limit", "0.5s", records=True)
    assert result.status in (1, 3)  # It is 3 on a machine too busy to load the kernel by then.
    assert "the time limit of 0.5 s was reached" in result.out + result.err
