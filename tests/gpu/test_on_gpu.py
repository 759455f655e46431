"""The harness on a real GPU: guards, streams, traps, the sanitizer and huge tensors."""

import contextlib
import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from kernsweep.harness.model.registry import op_names, op_or_function

pytestmark = pytest.mark.gpu

PLANTED = Path(__file__).with_name("planted.py")


@pytest.fixture
def sweep(cli, tmp_path):
    dataset = tmp_path / "copies.yaml"
    inputs = ", ".join(f"1x1x{length}" for length in range(2, 8))
    dataset.write_text(f"op: pooling\naxes:\n  window: 1\n  input: [{inputs}]\n")
    return lambda name, *flags: cli(
        "run", dataset, "--all", "--impl", f"{PLANTED}:{name}", "--jobs", 1, *flags, records=True
    )


def only_the_struck_cases(result, status, kind):
    assert result.status == 1, result.out + result.err
    outcomes = [(case["status"], case["kind"]) for case in result.cases]
    assert outcomes == [(status, kind) if length % 3 == 0 else ("passed", None) for length in range(2, 8)], (
        result.out
    )


@pytest.mark.parametrize(
    ("name", "kind"),
    [("reads_beyond", "value"), ("writes_beyond", "stray_write"), ("changes_input", "input_changed")],
)
def test_guards_catch_strays_and_both_repro_lines_repeat_them(sweep, cli, name, kind):
    result = sweep(name)
    only_the_struck_cases(result, "failed", kind)
    failure = result.cases[1]
    for line in (failure["repro"], failure["repro_index"]):
        again = cli(*shlex.split(line)[1:], records=True)
        assert again.status == 1
        assert (again.cases[0]["reason"], again.cases[0]["checks"]) == (failure["reason"], failure["checks"])


@pytest.mark.parametrize("name", ["traps", "traps_among_others", "returns_a_copy,raises_its_trap"])
def test_a_trap_costs_one_case(sweep, name):
    result = sweep(name)
    only_the_struck_cases(result, "crashed", "crash")
    assert "cudaError" in result.cases[1]["reason"]


@pytest.mark.parametrize(
    ("name", "tool", "words"),
    [
        ("writes_beyond", "memcheck", "Invalid __global__ write"),
        ("races", "racecheck", "Race reported"),
        ("reads_fresh_memory", "initcheck", "Uninitialized"),
    ],
)
def test_a_sanitizer_finding_goes_to_its_own_case(sweep, name, tool, words):
    result = sweep(name, "--sanitize", tool, "--fill", "signed")
    only_the_struck_cases(result, "failed", "sanitizer")
    assert words in result.cases[1]["reason"]


def test_synccheck_is_seen_to_attach_and_passes_a_right_kernel(sweep):
    assert sweep("with_torch", "--sanitize", "synccheck", "--fill", "signed", "-e", 1).status == 0


def test_a_sanitizer_that_only_starts_the_worker_passes_nothing(sweep, tmp_path, monkeypatch):
    idle = tmp_path / "compute-sanitizer"
    idle.write_text('#!/bin/sh\nwhile [ "${1#--}" != "$1" ]; do shift 2; done\nexec "$@"\n')
    idle.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    result = sweep("with_torch", "--sanitize", "memcheck")
    assert result.status == 3 and "did not attach" in result.out + result.err


def test_a_kernel_that_stops_working_when_timed_fails(sweep):
    result = sweep("idles_after_two_calls", "--time", "--fill", "signed", "-e", 1)
    assert (result.cases[0]["status"], result.cases[0].get("time_ms") or None) == ("failed", None)


def test_work_on_another_stream_is_waited_for_in_checks_and_timings(sweep):
    result = sweep("on_another_stream", "--time", "--fill", "signed", "--time-iter", 3, "-e", 1)
    assert result.summary["counts"] == {"passed": 1}, result.out
    # The kernel spins for four million cycles, which no GPU does in less than a millisecond.
    assert result.cases[0]["time_ms"]["forward"] > 1


def test_an_allocator_cannot_hand_back_a_right_answer(sweep):
    result = sweep("returns_a_stale_block", "--fill", "signed", "--repeat", 3, "-e", 1)
    assert result.cases[0]["status"] == "failed"


@pytest.mark.parametrize("name", ["with_torch", "with_torch_in_place", "with_jax"])
def test_frameworks_get_every_type_and_layout(cli, tmp_path, name):
    dataset = tmp_path / "types.yaml"
    dataset.write_text(
        "op: pooling\naxes:\n  window: 1\n  input: [2x3x4x5, 0x3x4x5]\n"
        "  dtype: [float32, float64, float16, bfloat16, int8]\n"
        "  layout: [channels_first, channels_last, padded, offset]\n"
    )
    result = cli("run", dataset, "--all", "--impl", f"{PLANTED}:{name}", "--jobs", 1, records=True)
    assert result.summary["counts"] == {"passed": 40}, result.out


@pytest.mark.huge
@pytest.mark.parametrize(
    "op", [name for name in op_names() if "cuda" in op_or_function(name).implementations]
)
def test_each_huge_dataset_catches_a_32_bit_offset(cli, op):
    kernels = f"{PLANTED.with_name('wrapping.py')}:kernels"
    result = cli("run", f"{op}-huge", "--all", "--impl", kernels, records=True)
    ran = [(case["status"], case["judged_on"]) for case in result.cases if case["status"] != "skipped"]
    assert set(ran) == {("failed", "gpu")}, result.out + result.err


@pytest.mark.huge
@pytest.mark.parametrize(("judge", "least", "most"), [("cpu", 0.0001, 0.01), ("auto", 1, 1)])
def test_a_32_bit_offset_is_caught_in_a_huge_tensor(cli, judge, least, most):
    flags = "--window", 1, "--int8", "--sampled", "--judge", judge, "--impl", f"{PLANTED}:wraps"
    below, above = (
        cli("run", "pooling", "--input", f"{n}x64x256x256", *flags, records=True) for n in (1024, 1025)
    )
    assert (below.status, above.status) == (0, 1), below.out + above.out
    assert least <= above.cases[0]["compared"] <= most
    assert above.cases[0]["checks"][0]["first"]["at"][0] == 1024


def test_torch_needs_no_cupy(cli, tmp_path):
    (tmp_path / "alone.py").write_text(
        "import sys\nimport kernsweep as ks\nsys.modules['cupy'] = None\n"
        "@ks.kernel('pooling.forward', arrays='torch', device='cuda')\n"
        "def forward(x, y):\n    assert x.is_cuda\n    y.copy_(x)\n"
        "    if x.shape[0] == 3:\n        y.as_strided([1], [1], y.storage_offset() - 1).zero_()\n"
    )
    flags = "--window", 1, "--layout", "padded", "--impl", tmp_path / "alone.py"
    right, stray = (cli("run", "pooling", "--input", f"{n}x3x4x5", *flags, records=True) for n in (2, 3))
    assert (right.status, stray.cases[0]["kind"]) == (0, "stray_write"), right.out + right.err


def test_no_worker_lasts_after_a_sweep_on_the_gpu(tmp_path):
    (tmp_path / "tells.py").write_text(
        "import os\nimport kernsweep as ks\n@ks.kernel('pooling.forward', arrays='cupy')\n"
        "def forward(x, y):\n    print(os.getpid(), os.getppid())\n    y[...] = x\n"
    )
    flags = "--window", "1", "--fill", "signed", "--impl", tmp_path / "tells.py", "--jsonl", "-"
    run = subprocess.run(
        [sys.executable, "-m", "kernsweep", "run", "pooling", *flags], capture_output=True, check=True
    )
    states = [Path(f"/proc/{pid}/stat") for pid in json.loads(run.stdout.splitlines()[1])["output"].split()]

    def living():
        with contextlib.suppress(OSError):
            return any(state.exists() and state.read_text().rpartition(") ")[2][0] != "Z" for state in states)
        return True

    deadline = time.monotonic() + 30
    while living() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(states) == 2 and not living()
