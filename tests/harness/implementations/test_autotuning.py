"""`--each-config`, under Triton's interpreter."""

import importlib.util
import shlex

import pytest

needs_triton = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ("triton", "torch"))), reason="needs Triton and PyTorch"
)

KERNELS = """
    import os
    os.environ["TRITON_INTERPRET"] = "1"
    import triton
    import triton.language as tl

    def at_least_a_row(configs, arguments, n, **_):
        return [one for one in configs if one.kwargs["BLOCK"] >= n]

    def fitting(arguments):
        if arguments["BLOCK"] > 128:
            raise triton.runtime.OutOfResources(2, 1, "shared memory")

    CONFIGS = [triton.Config({"BLOCK": size}, pre_hook=fitting) for size in (8, 64, 128, 256)]

    @triton.heuristics({"n": lambda arguments: arguments["n"]})
    @triton.autotune(CONFIGS, key=[], prune_configs_by={"early_config_prune": at_least_a_row})
    @triton.jit
    def rows(x, y, n, BLOCK: tl.constexpr):
        column = tl.arange(0, BLOCK)
        at, inside = tl.program_id(0) * n + column, column < n
        row = tl.load(x + at, mask=inside, other=0.0 if BLOCK == 128 else -float("inf"))
        terms = tl.exp(row - tl.max(row, 0))
        tl.store(y + at, terms / tl.sum(terms, 0), mask=inside)

    def tuned(name):
        def function(x, A: tl.constexpr): ...
        function.__name__ = name
        return triton.autotune([triton.Config({"A": n}) for n in (1, 2)], key=[])(triton.jit(function))

    made = [tuned("unused")]

    @ks.kernel("softmax.forward", arrays="torch", device="cpu")
    def forward(x, y):
        made.append(tuned("late"))
        rows[(len(x),)](x, y, n=x.shape[1])
"""


@needs_triton
def test_each_configuration_is_judged_named_and_reproduced(softmax, cli):
    flags = "--each-config --dtype float32 --layout channels_first"
    result = softmax(KERNELS, f"run small.yaml --all {flags}")
    cases = result.cases
    found = {(case["config"]["input"][1], case["params"]["triton_config"]): case for case in cases}
    assert len(cases) == 12, result.err
    assert {key: case["status"] for key, case in found.items() if case["status"] != "skipped"} == {
        (5, "rows:BLOCK=8"): "passed",
        **{(width, "rows:BLOCK=64"): "passed" for width in (5, 40)},
        **{(width, "rows:BLOCK=128"): "failed" for width in (5, 40)},
    }
    assert "early_config_prune leaves out rows:BLOCK=8" in found[40, "rows:BLOCK=8"]["reason"]
    assert "shared memory" in found[40, "rows:BLOCK=256"]["reason"]
    assert "does not launch unused" in found[40, "unused:A=1"]["reason"]
    assert "missed late" in cases[0]["warnings"][0]
    failed = found[40, "rows:BLOCK=128"]
    (again,) = cli(*shlex.split(failed["repro"])[1:], records=True).cases
    assert (again["params"], again["checks"]) == (failed["params"], failed["checks"])


def test_it_is_refused_where_nothing_is_tuned(softmax):
    result = softmax("@ks.kernel('softmax.forward')\ndef f(x): ...", "run softmax --each-config")
    assert result.status == 2 and "no kernel under triton.autotune" in result.err
