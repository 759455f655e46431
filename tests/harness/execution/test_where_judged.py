"""`--judge` from the command line. With no GPU, the worker's CUDA kernels run on the CPU."""

from pathlib import Path

import pytest
from gpu_on_host import DriverOnHost

from kernsweep.harness.workers import pool, runner

TESTS = Path(__file__).parents[2]
EMULATION = f"import sys\nsys.path.append({str(TESTS)!r})\nimport gpu_on_host\ngpu_on_host.install()\n"
RELU = """
import kernsweep as ks

@ks.kernel("activation.forward", arrays={arrays!r})
def forward(x, y):
    y[...] = x * (x > 0)
    {fault}
"""
ROLL_CALL = """
import os, time
from pathlib import Path

def roll_call():
    Path(__file__).with_name(str(os.getpid())).touch()
    time.sleep(0.05)
    return sum(Path("/proc", one.name, "cwd").exists() for one in Path(__file__).parent.glob("[0-9]*"))
"""
SMALL, LARGE = "30x40", "1100x1000"


@pytest.fixture(params=["emulated", pytest.param("real", marks=pytest.mark.gpu)])
def run(request, cli, tmp_path):
    def run(shape, *flags, arrays="cuda", fault=""):
        kernel = tmp_path / "relu.py"
        kernel.write_text(EMULATION * (request.param == "emulated") + RELU.format(arrays=arrays, fault=fault))
        return cli(
            "run", "activation", "--input", shape, "--fill", "signed", "--impl", kernel, *flags, records=True
        )

    return run


@pytest.mark.parametrize(
    ("shape", "arrays", "judge", "place"),
    [
        (LARGE, "cuda", "auto", "gpu"),
        (LARGE, "cuda", "cpu", "cpu"),
        (SMALL, "cuda", "auto", "cpu"),
        (LARGE, "numpy", "auto", "cpu"),
        (SMALL, "numpy", "gpu", "gpu"),
        (LARGE, "numpy", "gpu", "gpu"),
    ],
)
def test_a_case_is_judged_where_that_is_quicker_unless_told(run, shape, arrays, judge, place):
    result = run(shape, "--judge", judge, arrays=arrays)
    assert result.status == 0, result.out + result.err
    assert (result.cases[0]["judged_on"], result.cases[0]["compared"], result.cases[0]["weak"]) == (
        place,
        1,
        False,
    )


@pytest.mark.parametrize(
    ("fault", "kind"),
    [("y[-1, -3] += 1", "value"), ("x[:] = 3", "input_changed"), ("x[:] = y[:] = 3", "input_changed")],
)
def test_a_failure_has_the_same_record_under_both(run, fault, kind):
    (on_gpu,), (on_cpu,) = (run(LARGE, "--judge", judge, fault=fault).cases for judge in ("auto", "cpu"))
    assert (on_gpu["kind"], on_gpu["judged_on"]) == (kind, "gpu")
    assert (on_gpu["reason"], on_gpu["checks"]) == (on_cpu["reason"], on_cpu["checks"])


def test_the_gpu_compares_all_of_a_sampled_case(run):
    assert run("16000x1000", "--sampled").cases[0]["compared"] == 1


def test_the_gpu_cannot_be_asked_for_where_there_is_none(cli, no_gpu):
    result = cli("run", "softmax", "--judge", "gpu")
    assert result.status == 3
    assert "--judge gpu needs a GPU, and no NVIDIA driver was found" in result.err


@pytest.fixture
def large_cases(cli, tmp_path, monkeypatch):
    """Rows of up to 40 elements count as large cases that may share the GPU, and longer ones as too large."""
    monkeypatch.setattr(runner, "_LARGE_BYTES", 0)
    monkeypatch.setattr(runner, "_SHARED", 2 * 4 * 4 * 40 / DriverOnHost.memory)

    def run(lengths, *flags, fault=""):
        kernel, dataset = tmp_path / "relu.py", tmp_path / "rows.yaml"
        source = RELU.format(arrays="cuda", fault=f"print(alive := roll_call())\n    {fault}")
        kernel.write_text(EMULATION + ROLL_CALL + source)
        dataset.write_text(f"op: activation\ncases: {[{'input': [length]} for length in lengths]}")
        flags = "--all", "--fill", "signed", "--jobs", 2, "--impl", kernel, *flags
        return cli("run", dataset, *flags, records=True).cases

    return run


@pytest.mark.parametrize(("judge", "workers"), [("gpu", 2), ("cpu", 1)])
def test_large_cases_share_a_gpu_that_judges_them_until_one_needs_it_all(large_cases, judge, workers):
    cases = large_cases([40] * 64 + [41, 40, 40], "--judge", judge)
    alive = [int(case["output"]) for case in cases]
    assert {case["status"] for case in cases} == {"passed"}
    assert (max(alive), alive[-3:]) == (workers, [1, 1, 1])


def test_a_case_that_lacked_memory_beside_others_runs_again_alone(large_cases):
    fault = "assert not (x.size == 39 and alive > 1 or x.size == 38), 'CUDA out of memory'"
    *_, beside_others, always = large_cases([40] * 64 + [39, 38], "--judge", "gpu", fault=fault)
    assert (beside_others["status"], beside_others["output"].strip()) == ("passed", "1")
    assert always["status"] == "error"


def test_a_long_case_says_how_far_it_is(cli, kernel_file, monkeypatch):
    monkeypatch.setattr(pool, "_SECONDS_BETWEEN_NEWS", 0.2)
    slow = kernel_file(
        '@ks.kernel("pooling.forward")\n'
        "def forward(config, x):\n    time.sleep(1.5)\n    return right(config, x)"
    )
    lines = cli("run", "pooling", "--impl", slow, "--fill", "ties").out.splitlines()
    assert any(
        line.startswith("progress: case 0 after")
        and line.endswith("fill ties, forward, the kernel is running")
        for line in lines
    )
