import json
from pathlib import Path

import pytest
from grading_files import LINEAR_NORM, RELU, solution, task

import kernsweep as ks
from kernsweep.harness.grading.many import earlier_grades
from kernsweep.harness.grading.options import Asked
from kernsweep.harness.grading.pairing import Pair
from kernsweep.harness.model.flags import Given

ON_THE_CPU = ("--device", "cpu")


def test_a_solution_that_renames_and_copies_its_parameters_is_right_with_gradients(graded):
    own = solution(
        "y = x @ self.w + self.b\nreturn torch.layer_norm(y, y.shape[1:], self.gamma, self.beta)",
        arguments="width, hidden",
        init="""
            linear = nn.Linear(width, hidden)
            self.w, self.b = nn.Parameter(linear.weight.data.t().contiguous()), linear.bias
            self.beta, self.gamma = nn.Parameter(torch.zeros(hidden)), nn.Parameter(torch.ones(hidden))
        """,
    )
    result = graded(LINEAR_NORM, own, "--backward", "-e", "4")
    assert (result.status, result.summary["grade"]) == (0, "right"), result.out
    assert {check["tensor"] for check in result.cases[0]["checks"]} >= {"grad_x", "grad_linear_weight"}
    assert result.summary["grading"]["launched"] == "pytorch"


def test_a_wrong_gradient_shows_under_backward(graded):
    straight_through = solution("return x + (x.relu() - x).detach()")
    result = graded(RELU, straight_through, "--backward", "--index", "0", "--fill", "signed")
    assert (result.summary["grade"], result.cases[0]["step"]) == ("wrong", "backward")


@pytest.mark.parametrize(("flags", "status"), [((), 0), (("--any-size",), 1)])
def test_refusing_other_sizes_is_narrow(graded, flags, status):
    picky = solution("assert x.shape[1] == 64, 'only 64'\nreturn torch.from_numpy(x.cpu().numpy().clip(0))")
    result = graded(RELU, picky, "-e", "3", *flags)
    assert (result.status, result.summary["grade"]) == (status, "narrow")
    assert result.summary["grading"]["launched"] == "own"
    assert "only 64 (solution.py:" in result.summary["grading"]["feedback"]


@pytest.mark.parametrize(
    ("source", "grade"),
    [
        (solution("import kernsweep\nraise kernsweep.Unsupported('too large for GPU memory')"), "wrong"),
        (solution("return x.relu() if x.shape == (16, 64) else os.abort()"), "wrong"),
        ("def broken(:\n", "unbuilt"),
    ],
    ids=["declines its own sizes", "crashes on others", "does not import"],
)
def test_what_does_not_run(graded, source, grade):
    result = graded(RELU, source, "-e", "2", "--fill", "own")
    assert (result.status, result.summary["grade"]) == (1, grade)
    assert result.out.splitlines()[-1].startswith(grade.upper())


@pytest.mark.parametrize(
    ("forward", "data", "reason"),
    [
        ("return nn.functional.dropout(x)", "torch.rand(rows)", "random"),
        ("return x - x", "torch.rand(rows)", "weak"),
        ("return x[x > 0.5]", "torch.rand(rows, width)", "depends on the values"),
        ("return 2 * x", "torch.rand(rows, dtype=torch.cfloat)", "x is complex64"),
    ],
)
def test_a_task_that_cannot_be_judged(cli, write, forward, data, reason):
    paths = write("task.py", task(forward, data=data)), write("solution.py", solution(forward))
    result = cli("grade", *paths, *ON_THE_CPU, "-e", "2", records=True)
    assert (result.status, result.summary["grade"]) == (5, "ungraded")
    assert reason in result.summary["grading"]["reason"]


def test_a_task_that_is_too_large_runs_smaller_from_source_text():
    large = task("return torch.relu(x)", "rows, width = 2**20, 2**20")
    graded = ks.grade(large, solution("return x.clamp_min(0)"), device="cpu", config_iter_end=2, fill="own")
    assert graded and (graded.grade, graded.speedup) == ("right", None)
    assert [case.status for case in graded.results.cases] == ["skipped", "passed"]
    assert graded.results.summary.grading["own_sizes"] is False
    assert "own sizes did not run" in graded.feedback


def test_narrow_needs_the_tasks_own_sizes(cli, write):
    large = task("return torch.relu(x)", "rows, width = 2**20, 2**20")
    paths = write("task.py", large), write("solution.py", solution("assert len(x) < 9\nreturn x.relu()"))
    result = cli("grade", *paths, *ON_THE_CPU, "-e", "3", "--fill", "own", records=True)
    assert [case["status"] for case in result.cases] == ["skipped", "passed", "skipped"]
    assert (result.status, result.summary["grade"]) == (5, "ungraded")


@pytest.mark.parametrize(
    ("forward", "numbers", "status", "words"),
    [
        ("return x.relu()", "rows, width = 4, 64", 1, "the input x, returned as it is, would pass"),
        ("return x.softmax(1)", "rows, width = 2, 40000", 1, "zeros would pass"),
        ("return (x + 20).sigmoid()", "rows, width = 4, 64", 1, "the constant 1 would pass"),
        ("return x.sin()", "rows, width = 4, 64", 0, "SOUND"),
    ],
)
def test_a_task_alone(cli, write, forward, numbers, status, words):
    result = cli("grade", write("task.py", task(forward, numbers)), *ON_THE_CPU)
    assert result.status == status
    assert words in result.out


def test_bad_input_is_named(cli, write):
    good, mine = write("task.py", RELU), write("mine.py", solution("return x"))
    for arguments, words in [
        ((good, "absent.py"), "there is no file or folder absent.py"),
        ((mine, mine), "has no Model"),
        ((good, mine, "--impl", "numpy"), "does not apply to kernsweep grade"),
        ((good, mine, "--widht", "3"), "did you mean --width?"),
        ((good, mine, "--jsonl", mine), "would write to a file that is being read"),
    ]:
        result = cli("grade", *arguments)
        assert (result.status, words in result.err) == (2, True), result.err


def test_many_are_paired_resumed_and_reported(cli, write, tmp_path):
    write("tasks/level1/19_ReLU.py", RELU)
    write("tasks/level2/19_Dropout.py", task("return nn.functional.dropout(x)"))
    factor = write("factor.txt", "1")
    scaled = solution("return x * FACTOR", before=f"FACTOR = int(open({str(factor)!r}).read())")
    write("runs/level_1_problem_19_sample_0_kernel.py", scaled)
    write("runs/level2/19_Dropout.py", solution("return x"))
    results, page = tmp_path / "results.jsonl", tmp_path / "page.html"
    command = "grade", tmp_path / "tasks", tmp_path / "runs", *ON_THE_CPU, "--index", "0", "-j", "1"
    first = cli(*command, "--resume", results)
    rows = [line.split() for line in first.out.splitlines()]
    assert first.status == 1
    assert ["wrong", "1", "50.0%", "1"] in rows and ["ungraded", "1", "50.0%", "0"] in rows
    stored = results.read_text()
    assert cli(*command, "--resume", results).out == first.out
    assert results.read_text() == stored

    assert cli("report", results, "--html", page).status == 1
    assert "pass allclose" in page.read_text()
    runs = [one for one in map(json.loads, stored.splitlines()) if one["type"] == "run"]
    assert {run["op"] for run in runs} == {"19_Dropout", "n19_ReLU"}
    assert cli(*command, "--shard", "2/2", "--dry-run").out.count(".py: ") == 1

    factor.write_text("2")
    pairs = [Pair(run["dataset"], run["impl"]) for run in runs]
    asked = Asked([Given("device", "cpu"), Given("index", "0")])
    assert [Path(pair.solution).name for pair in earlier_grades(results, pairs, asked)] == ["19_Dropout.py"]


def test_fast_p_counts_only_what_is_right():
    from kernsweep.harness.reporting.grades import share_lines

    def summary(grade, status, speedup):
        facts = {"counts": {}, "cache_hits": 0, "seconds": 0, "exit_status": status}
        return ks.SummaryRecord(**facts, grade=grade, speedup=speedup)

    all_four = [
        summary("right", 0, 1.2),
        summary("narrow", 0, 0.7),
        summary("narrow", 1, 9),
        summary("wrong", 1, 9),
    ]
    assert list(share_lines(all_four))[-1].endswith(
        "fast_0 50.0%, fast_0.5 50.0%, fast_1 25.0%, fast_1.5 0.0%, fast_2 0.0%"
    )
