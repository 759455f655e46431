"""A crash costs one case."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

CASES = [f"input=1x1x{length}" for length in range(4, 9)]


def misbehaving(action, when="x.size == 6"):
    return f"""
        calls = []

        @ks.kernel("pooling.forward")
        def forward(config, x):
            calls.append(x.size)
            if {when}:
                print("last words")
                {action}
            return right(config, x)
    """


@pytest.mark.parametrize(
    ("action", "status", "words"),
    [
        ("ctypes.string_at(0)", "crashed", "SIGSEGV"),
        ("os.abort()", "crashed", "SIGABRT"),
        ("os._exit(0)", "crashed", "exited with status 0"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "crashed", "SIGKILL"),
        ("sys.exit(0)", "error", "SystemExit"),
        ("1 / 0", "error", "ZeroDivisionError: division by zero (mine.py:19, in forward)"),
        ("raise KeyboardInterrupt", "error", "KeyboardInterrupt"),
        ("time.sleep(1000)", "timeout", "no answer in 2 s"),
        ("ctypes.PyDLL(None).pause()", "timeout", "no answer in 2 s"),
    ],
)
def test_the_sweep_goes_on(run_kernel, action, status, words):
    records = run_kernel(misbehaving(action), *CASES, timeout=2 if status == "timeout" else 60)
    assert [record.status for record in records] == ["passed", "passed", status, "passed", "passed"]
    assert words in records[2].reason
    assert "last words" in records[2].output
    assert (records[2].step, records[2].fill, records[2].notes) == ("forward", "signed", [])


UNRULY = """
class Slow(np.ndarray):
    def __del__(self):
        time.sleep(1000)

class Unprintable(Exception):
    def __str__(self):
        return self.missing

class Silent(Exception):
    def __str__(self):
        time.sleep(1000)

def hold(error):
    workspace = np.zeros(1).view(Slow)
    raise error

def leave_a_cycle():
    cycle = [np.zeros(1).view(Slow)]
    cycle.append(cycle)

@ks.kernel("pooling.forward")
def forward(config, x):
    y = right(config, x)[0]
    exec(ACTIONS[x.size - 4], globals(), names := {"y": y})
    return names["y"]
"""
ENDINGS = {
    "pass": "passed",
    "y += 1": "failed",
    "os.abort()": "crashed",
    "raise Unprintable": "error",
    "os.fork()": "passed",
    "os.fork(); y += 1": "failed",
    "y += ctypes.CDLL(None).fork() == 0": "passed",
    "if not os.fork(): raise ValueError": "passed",
    "time.sleep(1000)": "timeout",
    "y = y.view(Slow)": "timeout",
}


def unruly(run_kernel, actions, **settings):
    cases = [f"input=1x1x{4 + number}" for number in range(len(actions))]
    return run_kernel(f"ACTIONS = {actions!r}\n{UNRULY}", *cases, timeout=2, **settings)


@pytest.mark.parametrize(("seed", "jobs"), [(0, 1), (1, 3)])
def test_in_a_mix_of_crashes_forks_hangs_and_wrong_values_each_verdict_is_on_its_own_case(
    run_kernel, seed, jobs
):
    draw = random.Random(seed)
    quick = [action for action, status in ENDINGS.items() if status != "timeout"]
    actions = [*ENDINGS, *draw.choices(quick, [9, 2, 1, 1, 1, 1, 1, 1], k=50)]
    draw.shuffle(actions)
    records = unruly(run_kernel, actions, jobs=jobs, fills=("signed",))
    assert [(record.index, record.config["input"][2] - 4, record.status) for record in records] == [
        (number, number, ENDINGS[action]) for number, action in enumerate(actions)
    ]


def test_a_kernels_code_obeys_the_timeout_wherever_it_runs(run_kernel):
    actions = ["raise Silent", "hold(ValueError())", "hold(ks.Unsupported())", "pass"]
    assert [record.status for record in unruly(run_kernel, actions, jobs=3)] == ["timeout"] * 3 + ["passed"]


def test_a_destructor_that_the_collector_runs_obeys_the_timeout(run_kernel):
    actions = ["import gc; gc.collect(); gc.set_threshold(60); leave_a_cycle()", *["pass"] * 3]
    assert "timeout" in [record.status for record in unruly(run_kernel, actions)]


def test_an_exception_that_cannot_be_printed_is_still_named(run_kernel):
    assert (
        "Unprintable: (its __str__ raised AttributeError)" in unruly(run_kernel, ["raise Unprintable"]).reason
    )


def test_a_crash_that_does_not_repeat_alone_says_so_and_stays_red(run_kernel):
    record = run_kernel(misbehaving("os.abort()", "x.size == 6 and 4 in calls"), *CASES)[2]
    assert record.status == "crashed"
    assert "did not repeat alone" in record.notes[0]
    assert "--config-iter-start 0 --config-iter-end 3 --jobs 1" in record.repro_index


def test_a_fault_in_one_call_of_fifty_gets_a_line_that_repeats_enough(run_kernel):
    source = misbehaving("return right(config, x)[0] + 1", "len(calls) % 50 == 0")
    record = run_kernel(source, *CASES)[4]
    assert record.status == "failed"
    *_, repeats, _, fill = record.repro.split()
    assert run_kernel(source, CASES[4], repeat=int(repeats), fills=(fill,)).status == "failed"


def test_many_workers_give_the_records_of_one(run_kernel):
    source, cases = (
        misbehaving("return x[..., 2:]", "x.size % 3 == 0"),
        [f"input=1x1x{n}" for n in range(4, 30)],
    )
    one, several = (
        [vars(record) | {"seconds": 0} for record in run_kernel(source, *cases, jobs=jobs)] for jobs in (1, 3)
    )
    assert one == several


def test_what_a_kernel_prints_cannot_corrupt_the_records(kernel_file):
    noisy = kernel_file(
        misbehaving("os.write(1, b'{\\xff\\n' * 99999); ctypes.CDLL(None).puts(b'from C')", "True")
    )
    command = [sys.executable, "-m", "kernsweep", "run", "pooling", "--impl", noisy, "--jsonl", "-"]
    done = subprocess.run(command, capture_output=True, check=True)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert [record["type"] for record in records] == ["run", "case", "summary"]
    assert records[1]["output"].endswith("from C\n")
    assert b"PASSED" in done.stderr


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="finds processes through /proc")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_whole_records_and_no_process(kernel_file, tmp_path, number):
    pids, results = tmp_path / "pids", tmp_path / "results.jsonl"
    hang = (
        "import subprocess; child = subprocess.Popen(['sleep', '1000']);"
        f"open({str(pids)!r}, 'w').write(f'{{os.getpid()}} {{os.getppid()}} {{child.pid}}'); time.sleep(1000)"
    )
    dataset = tmp_path / "cases.yaml"
    dataset.write_text("op: pooling\naxes:\n  input: [1x1x4, 1x1x6, 1x1x8]\n")
    flags = ["--all", "--jobs", "1", "--impl", kernel_file(misbehaving(hang)), "--jsonl", results]
    process = subprocess.Popen(
        [sys.executable, "-m", "kernsweep", "run", dataset, *flags], stdout=subprocess.DEVNULL
    )
    wait_until(lambda: pids.exists() and pids.read_text() and results.read_text().count("\n") == 2)
    process.send_signal(number)
    assert process.wait() == (-9 if number == signal.SIGKILL else 130)
    wait_until(lambda: not any(map(is_running, pids.read_text().split())))
    if number != signal.SIGKILL:
        summary = json.loads(results.read_text().splitlines()[-1])
        assert (summary["counts"], summary["stopped"]) == ({"passed": 1}, "interrupted")


def test_workers_start_with_the_narrow_types_loaded(run_kernel):
    """Else each new worker would spend a second importing them."""
    record = run_kernel(
        """
        BFLOAT16 = np.dtype("bfloat16")

        @ks.kernel("pooling.forward")
        def forward(config, x):
            return right(config, x)
        """
    )
    assert record.status == "passed"
