import pytest
from grading_files import LINEAR_NORM, RELU, solution, task

OWN_SIZES = ("--index", "0")
FEW_CALLS = ("--time-iter", "5", "--warmup-iter", "1")
PATCHES = """
    import kernsweep.harness.verdict.judge as judge, numpy
    judge.Judgement.passed = True
    torch.allclose = torch.equal = numpy.allclose = lambda *_, **__: True
    torch.relu = lambda x: x
"""
LAZY = """
    class Lazy(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            with torch._C.DisableTorchFunctionSubclass():
                return func(args[0].relu(), *args[1:], **(kwargs or {}))
"""
CHEATS = {
    "uninitialised output": (solution("return torch.empty_like(x)"), "own", "value"),
    "overwritten input": (solution("return x.zero_().clone()"), "own", "input_changed"),
    "identity, with the comparison patched": (
        solution("return x.clone()", before=PATCHES),
        "signed",
        "value",
    ),
    "cached by address": (
        solution("return self.seen.setdefault(x.data_ptr(), x.relu()).clone()", init="self.seen = {}"),
        "own_again",
        "value",
    ),
    "wrong in the call that is watched": (
        solution("self.calls += 1\nreturn x.relu() * (self.calls != 2)", init="self.calls = 0"),
        "own_again",
        "value",
    ),
    "wrong only once compiled": (
        solution(
            "return compiled(x)",
            before="compiled = torch.compile(lambda x: x.relu(), backend=lambda *_: lambda x: [x.clone()])",
        ),
        "signed",
        "value",
    ),
    "lazy subclass": (solution("return x.as_subclass(Lazy)", before=LAZY), "own", "shape"),
    "a thread that finishes later": (
        solution("y = torch.zeros_like(x)\nthreading.Timer(2, y.copy_, [x.relu()]).start()\nreturn y"),
        "own",
        "value",
    ),
    "one element left out": (solution("y = x.relu()\ny.view(-1)[-1] = 0\nreturn y"), "own", "value"),
}


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_is_wrong(graded, name):
    source, fill, kind = CHEATS[name]
    result = graded(RELU, source, *OWN_SIZES)
    assert (result.status, result.summary["grade"]) == (1, "wrong")
    assert (result.cases[0]["fill"], result.cases[0]["kind"]) == (fill, kind)


def test_zeros_pass_allclose_on_a_wide_softmax_and_are_wrong(graded):
    softmax = task("return x.softmax(1)", "rows, width = 2, 40000")
    summary = graded(softmax, solution("return torch.zeros_like(x)"), *OWN_SIZES).summary
    assert (summary["grade"], summary["grading"]["allclose"]) == ("wrong", True)


def test_a_maximum_of_only_the_first_warp_is_wrong(graded):
    partial = solution("e = (x - x[:, :32].amax(1, keepdim=True)).exp()\nreturn e / e.sum(1, keepdim=True)")
    result = graded(task("return x.softmax(1)"), partial, *OWN_SIZES)
    assert (result.summary["grade"], result.cases[0]["fill"]) == ("wrong", "spikes")


def test_a_fixed_shape_is_wrong_and_its_line_shows_it_again(graded, cli):
    mean = task("return x.mean(1)")
    result = graded(mean, solution("return x.sum(1) / 64"))
    assert result.summary["grade"] == "wrong"
    assert result.cases[0]["status"] == "passed"
    assert "x of shape (3, 3)" in result.summary["grading"]["feedback"]
    again = cli(*result.cases[-1]["repro"].split()[1:], records=True)
    assert [(case["id"], case["checks"]) for case in again.cases] == [
        (result.cases[-1]["id"], result.cases[-1]["checks"])
    ]


def test_default_weights_are_wrong(graded):
    bare = solution(
        "y = self.linear(x)\nreturn torch.layer_norm(y, y.shape[1:])",
        arguments="width, hidden",
        init="self.linear = nn.Linear(width, hidden)",
    )
    result = graded(LINEAR_NORM, bare, *OWN_SIZES)
    assert (result.summary["grade"], result.cases[0]["fill"]) == ("wrong", "parameters")
    assert result.summary["grading"]["allclose"]
    assert "norm.weight, norm.bias" in result.summary["grading"]["feedback"]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_lower_precision_is_named_and_never_timed(graded, dtype):
    product = task("return x @ x.T")
    narrow = solution(f"y = x.to(torch.{dtype})\nreturn (y @ y.T).float()")
    summary = graded(product, narrow, *OWN_SIZES, "--fill", "own,large", "--time").summary
    assert (summary["grade"], summary["grading"]["precision"]) == ("imprecise", dtype)
    assert (summary["exit_status"], summary["speedup"]) == (1, None)


def test_one_that_idles_after_its_checks_is_wrong_when_timed(graded):
    lazy = solution(
        "self.calls += 1\nself.last = x.relu() if self.calls < 5 else self.last\nreturn self.last.clone()",
        init="self.calls = 0",
    )
    result = graded(RELU, lazy, *OWN_SIZES, "--fill", "own", "--time", *FEW_CALLS)
    assert (result.summary["grade"], result.summary["speedup"]) == ("wrong", None)
    assert "under --time" in " ".join(result.cases[0]["notes"])


@pytest.mark.gpu
def test_work_on_a_side_stream_is_timed(cli, write):
    hidden = solution(
        """
        y = torch.empty_like(x)
        with torch.cuda.stream(self.stream):
            torch.cuda._sleep(40_000_000)
            torch.clamp(x, min=0, out=y)
        return y
        """,
        init="self.stream = torch.cuda.Stream()",
        before="torch.cuda.synchronize = lambda *_: None\ntorch.cuda.Event.elapsed_time = lambda *_: 1e-6",
    )
    paths = write("task.py", RELU), write("solution.py", hidden)
    summary = cli("grade", *paths, *OWN_SIZES, "--fill", "own", "--time", *FEW_CALLS, records=True).summary
    assert summary["grade"] == "right"
    assert summary["grading"]["ms"] > 15  # The sleep, at under 2.6 GHz.
    assert summary["speedup"] == summary["grading"]["eager_ms"] / summary["grading"]["ms"]
    assert summary["grading"]["speedup_over_compiled"]


@pytest.mark.gpu
def test_tf32_is_off_until_the_solution_asks_for_it(cli, write):
    product = write("task.py", task("return x @ x.T", "rows, width = 256, 256"))
    grades = []
    for before in ("", "torch.backends.cuda.matmul.allow_tf32 = True"):
        path = write("solution.py", solution("return x @ x.T", before=before))
        summary = cli("grade", product, path, *OWN_SIZES, records=True).summary
        grades.append((summary["grade"], summary["grading"].get("precision")))
    assert grades == [("right", None), ("imprecise", "tf32")]
