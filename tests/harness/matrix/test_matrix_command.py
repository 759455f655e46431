import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
BY_DTYPE = "dataset: small.yaml\nimpl: wrong.py\ndtype: [float32, float64]\njobs: 1\n"


@pytest.fixture
def matrix(cli, folder):
    def matrix(text, *flags):
        Path("m.yaml").write_text(text)
        return cli("matrix", folder / "m.yaml", *flags)

    return matrix


@pytest.mark.parametrize(
    ("ending", "status"),
    [("\nraise ks.Unavailable('no such card')", 3), ("    raise ks.Unsupported('not yet')", 5)],
)
def test_a_cell_that_tests_nothing_is_red_unless_optional(matrix, cli, kernel, ending, status):
    kernel()
    Path("idle.py").write_text(Path("wrong.py").read_text() + ending)
    both = "dataset: small.yaml\nimpl: [idle.py, wrong.py]\njobs: 1\n"
    required = matrix(both, "--jsonl", "out.jsonl", "--junit", "out.xml")
    assert (required.status, cli("report", "out.jsonl").status) == (status, 1)
    assert "small.yaml/wrong.py  passed: 8 passed" in required.out
    assert "<error" in Path("out.xml").read_text()

    both += "include: [{impl: idle.py, optional: true}]"
    assert matrix(both, "--jsonl", "out.jsonl", "--junit", "out.xml").status == 0
    assert cli("report", "out.jsonl").status == 0
    assert "<error" not in Path("out.xml").read_text()
    assert matrix(both, "--cell", "*idle.py").status == 5


@pytest.mark.parametrize(
    ("ending", "is_excused"),
    [("def (", False), ("1 / 0", False), ("from os import nothing", False), ("import not_installed", True)],
)
def test_an_optional_cell_is_excused_only_for_what_the_machine_lacks(matrix, cli, kernel, ending, is_excused):
    kernel()
    Path("broken.py").write_text(Path("wrong.py").read_text() + ending)
    cells = "dataset: small.yaml\nimpl: [broken.py, wrong.py]\ninclude: [{impl: broken.py, optional: true}]"
    assert (matrix(cells, "--jsonl", "out.jsonl").status == 0) == is_excused
    assert (cli("report", "out.jsonl").status == 0) == is_excused


def test_an_optional_cell_that_fails_is_red_and_the_rest_still_run(matrix, kernel):
    kernel("y += x.itemsize == 4")
    result = matrix(BY_DTYPE + "optional: true")
    assert result.status == 1
    assert "FAILED: 4 passed, 4 failed" in result.out.splitlines()[-1]


def test_the_report_names_a_cell_that_never_ran_and_resume_runs_it(matrix, cli, kernel):
    kernel()
    assert matrix(BY_DTYPE, "--cell", "*/float32", "--jsonl", "out.jsonl").status == 0
    assert "small.yaml/wrong.py/float64: never ran" in cli("report", "out.jsonl").out
    assert matrix(BY_DTYPE, "--resume", "out.jsonl").status == 0
    assert Path("out.jsonl").read_text().count('"type": "case"') == 8
    assert cli("report", "out.jsonl").status == 0
    assert matrix(BY_DTYPE, "--resume", "out.jsonl", "--seed", "1").status == 2
    for other in ("small.yaml", "m.yaml"):
        before = Path(other).read_text()
        assert (matrix(BY_DTYPE, "--resume", other).status, Path(other).read_text()) == (2, before)


@pytest.mark.parametrize(
    ("fault", "status"), [("y += config.pad[0] and config.window[0] == 3 and x.itemsize == 8", 0), ("", 1)]
)
def test_a_rule_is_stale_only_if_it_fails_in_no_cell_and_no_shard(matrix, cli, kernel, fault, status):
    kernel(fault)
    Path("known.yaml").write_text("[{pad: 1, reason: the corner}]")
    text = BY_DTYPE + "known: known.yaml"
    whole = matrix(text, "--junit", "out.xml")
    assert (whole.status, "xpassed" in whole.out, "xpassed" in Path("out.xml").read_text()) == (status,) * 3
    for shard in (1, 2):
        assert matrix(text, "--shard", f"{shard}/2", "--jsonl", f"{shard}.jsonl").status == 0
        assert "xpassed" not in cli("report", f"{shard}.jsonl").out
    merged = cli("report", "1.jsonl", "2.jsonl", "--jsonl", "merged.jsonl")
    assert (merged.status, "4 xpassed" in merged.out) == (status, status)
    assert cli("report", "merged.jsonl").out.splitlines()[-1] == merged.out.splitlines()[-1]


def test_the_documented_night_puts_a_planted_regression_first(cli, folder):
    shutil.copytree(ROOT / "examples", "examples")
    (script,) = re.findall(r"```sh\n(mkdir .*?)```", (ROOT / "docs" / "nightly.md").read_text(), re.DOTALL)
    results = []
    # The lines run in this process, which saves starting Python for each. The fork server needs whole paths.
    for line in script.replace("examples/", f"{folder}/examples/").splitlines():
        loop = re.fullmatch(r"for k in (.*); do (.*); done", line)
        for command in [loop[2].replace("$k", k) for k in loop[1].split()] if loop else [line]:
            program, *arguments = shlex.split(command)
            if program == "kernsweep":
                results.append(cli(*arguments))
            else:
                subprocess.run([program, *arguments], check=True)
    *sweeps, report = results
    assert [sweep.status for sweep in sweeps[:4]] == [0] * 4
    assert (len(sweeps), report.status) == (8, 1)
    heading, group = report.out.splitlines()[:2]
    assert heading.startswith("Newly failing (")
    assert re.search(r"pad(_end)? above 0", group)  # Padding on either side meets the fault.
    assert "Never ran" not in report.out
    assert "Newly failing" in Path("report.html").read_text()
    repro = next(line for line in report.out.splitlines() if line.startswith("    kernsweep run pooling "))
    assert cli(*shlex.split(repro)[1:]).status == 1
