"""The harness beside the plain PyTorch loop, in one run. Name the parts to run, or none for all.

    python benchmarks/sweep_speed.py [PART ...]

`large`, `large-alone`, `small`, `timed`, `cold`, `overlap`, `cache` and `huge` need a GPU,
and `memory` needs psutil.
For two cores on a larger machine, put `taskset -c 0,1` first.
"""

import contextlib
import itertools
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

HERE = Path(__file__).parent
SCRATCH = Path(tempfile.mkdtemp(prefix="kernsweep-benchmark-"))
KERNSWEEP = [sys.executable, "-m", "kernsweep"]
ONE_FILL = ["--fill", "signed", "--cache", "off"]
KERNELS = {"torch-cuda": "torch-cuda", "the same kernel with no option": HERE / "users_kernel.py"}

RESNET = {"input": [64, 64, 112, 112], "window": 3, "stride": 2, "pad": 1, "mode": "max"}
INCEPTION = {"input": [256, 288, 35, 35], "window": 3, "stride": 1, "pad": 1, "mode": "avg_in"}
CONVOLUTION = {"input": [128, 128, 28, 28], "filters": 128, "window": 3, "pad": 1}
LAYERS = [
    ("pooling", RESNET),
    ("softmax", {"input": [4096, 32000]}),
    ("layernorm", {"input": [8192, 4096]}),
    ("activation", {"input": [8192, 11008], "mode": "silu"}),
    ("convolution", CONVOLUTION),
    ("pooling", INCEPTION),
    ("softmax", {"input": [2048, 128256], "log": True, "dtype": "bfloat16"}),
    ("layernorm", {"input": [16384, 8192], "rms": True, "parameters": "weight", "dtype": "bfloat16"}),
    ("batchnorm", {"input": [128, 256, 56, 56]}),
    ("reduce", {"input": [16384, 8192], "axes": [1], "mode": "sum"}),
]
CPU_LAYERS = [
    ("pooling", {**RESNET, "input": [32, 64, 112, 112]}),
    ("pooling", {**INCEPTION, "input": [32, 288, 35, 35]}),
    ("pooling", {"input": [32, 512, 20, 20], "window": 5, "stride": 1, "pad": 2, "mode": "max"}),
    ("softmax", {"input": [1024, 32000]}),
    ("layernorm", {"input": [8192, 4096]}),
    ("activation", {"input": [2048, 11008], "mode": "silu"}),
    ("convolution", {**CONVOLUTION, "input": [32, 128, 28, 28]}),
    ("batchnorm", {"input": [32, 256, 56, 56]}),
    ("reduce", {"input": [8192, 4096], "axes": [1], "mode": "sum"}),
]


def seconds_of(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def process_seconds(command, status=0, **environment):
    options = {"env": {**os.environ, **environment}, "stdout": subprocess.DEVNULL}
    started = time.perf_counter()
    assert subprocess.run([*map(str, command)], **options).returncode == status, command
    return time.perf_counter() - started


def write(name, content):
    (SCRATCH / name).write_text(json.dumps(content))  # JSON is YAML too.
    return SCRATCH / name


def sweep(*arguments, status=0, **environment):
    """The whole process's seconds, and its records."""
    path = SCRATCH / "records.jsonl"
    seconds = process_seconds([*KERNSWEEP, "run", *arguments, "--jsonl", path], status, **environment)
    return seconds, [json.loads(line) for line in path.read_text().splitlines()]


@contextlib.contextmanager
def arrivals(op, case, count, *arguments, **environment):
    """The time at which each record comes, in a sweep of that many copies of a case."""
    dataset = write("warm.yaml", {"op": op, "cases": [case] * count})
    command = [*KERNSWEEP, "run", dataset, "--all", *ONE_FILL, "--jsonl", "-", *arguments]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}

    def times(lines):
        for line in itertools.islice(lines, 1, count + 1):
            assert json.loads(line)["status"] == "passed", line
            yield time.perf_counter()

    with subprocess.Popen(map(str, command), env={**os.environ, **environment}, **streams) as process:
        try:
            yield times(process.stdout)
        finally:
            process.terminate()


def warm_case_seconds(op, case, repeats, *arguments, **environment):
    """The median time from one record to the next, with one worker."""
    with arrivals(op, case, repeats + 2, "--jobs", "1", *arguments, **environment) as times:
        return statistics.median(after - before for before, after in itertools.pairwise([*times][1:]))


def steady_case_seconds(op, case, _, *arguments):
    """The time for each case with default workers, once all are under way: the median of five stretches."""
    with arrivals(op, case, 3000, *arguments) as times:
        end = next(itertools.islice(times, 16, None)) + 3
        steady = [one for one in itertools.takewhile(end.__gt__, times) if one > end - 1.5]
    step = (len(steady) - 1) // 5
    return statistics.median(after - before for before, after in itertools.pairwise(steady[::step])) / step


def warm_plain_seconds(op, case, repeats, device):
    import plain_loop

    plain_loop.check(op, case, device)
    seconds = statistics.median(
        seconds_of(lambda: plain_loop.check(op, case, device)) for _ in range(repeats)
    )
    plain_loop.torch.cuda.empty_cache()
    return seconds


def compare(work, ours, plain):
    print(
        f"{work}: kernsweep {ours:.4f} s, plain loop {plain:.4f} s, {plain / ours:.2f} times its speed",
        flush=True,
    )
    return plain / ours


def beside_the_loop(layers, repeats, device, case_seconds=warm_case_seconds):
    speeds = [
        compare(
            f"{op} {' '.join(f'{axis}={value}' for axis, value in case.items())}",
            case_seconds(op, case, repeats, "--impl", f"torch-{device}"),
            warm_plain_seconds(op, case, repeats, device),
        )
        for op, case in layers
    ]
    print(f"geometric mean {statistics.geometric_mean(speeds):.2f}, least {min(speeds):.2f}")


def small_dataset(count):
    shapes = [[1, c, h, w] for c in range(1, 21) for h in range(7, 32) for w in range(7, 32)]
    axes = {"input": shapes[:: 100_000 // count], "window": [2, 3], "stride": [1, 2], "pad": [0, 1]}
    return write(f"small-{count}.yaml", {"op": "pooling", "axes": axes}), axes


def large():
    beside_the_loop(LAYERS, 15, "cuda", steady_case_seconds)


def large_alone():
    beside_the_loop(LAYERS, 15, "cuda")


def timed():
    rms = "--input", "8192x4096", "--rms", "true", "--parameters", "weight", "--dtype", "bfloat16"
    arguments = "layernorm", *rms, "--impl", "torch-cuda", "--time", "--against", "cuda"
    for which in ("first", "second"):
        seconds, (_, case, _) = sweep(*arguments)
        print(
            f"--time --against, {which} run: {seconds:.1f} s; {case['time_ms']}, {case['against']['time_ms']}"
        )


def small():
    dataset, axes = small_dataset(10_000)
    cases = [
        {"input": input, "window": window, "stride": stride, "pad": pad, "mode": "max"}
        for input in axes["input"]
        for window in axes["window"]
        for stride in axes["stride"]
        for pad in axes["pad"]
    ]
    # Each side first runs a few twice, since it may find PyTorch's files cold or have to compile.
    _, start, plain = (
        process_seconds([sys.executable, HERE / "plain_loop.py", write("cases.json", some), "cuda"])
        for some in (cases[:8], cases[:8], cases)
    )
    for name, impl in KERNELS.items():
        command = [*KERNSWEEP, "run", dataset, "--all", "--impl", impl, *ONE_FILL]
        _, our_start, ours = (process_seconds([*command, *some]) for some in (["-e", 8], ["-e", 8], []))
        compare(f"{len(cases)} small cases, whole processes, {name}", ours, plain)
        compare("the first 8 alone", our_start, start)


def cold():
    empty = {
        name: str(SCRATCH / name)
        for name in ("KERNSWEEP_CACHE", "KERNSWEEP_KERNEL_CACHE", "NUMBA_CACHE_DIR", "CUPY_CACHE_DIR")
    }
    seconds, records = sweep("pooling2d", "--all", "--impl", "cuda", **empty)
    print(f"pooling2d --all, nothing compiled or cached: {seconds:.1f} s, {records[-1]['counts']}")


def overlap():
    case = {"input": [4, 16, 255, 255], "window": 151, "pad": 75, "mode": "avg"}
    arguments = "--impl", HERE / "busy_kernel.py", "--judge", "cpu", "--direction", "forward"
    alone = warm_case_seconds("pooling", case, 8, *arguments, BUSY_MS="0")
    both = warm_case_seconds("pooling", case, 8, *arguments, BUSY_MS=str(1e3 * alone))
    print(f"overlap: a case of {alone:.3f} s takes {both:.3f} s with the GPU busy for {alone:.3f} s more")


def cache():
    for part in (["--limit", "1"], ["--dataset", "2"]):
        arguments = "pooling2d", "--all", *part, "--impl", "cuda", "-C", SCRATCH / "second-run"
        _, second, off = (sweep(*arguments, "--cache", mode) for mode in ("auto", "auto", "off"))
        hits = second[1][-1]["cache_hits"]
        print(
            f"pooling2d {' '.join(part)}: second run {second[0]:.1f} s ({hits} hits), no cache {off[0]:.1f} s"
        )


def huge():
    for op in dict(LAYERS):
        seconds, (_, *cases, summary) = sweep(f"{op}-huge", "--all", "--impl", "cuda")
        each = " ".join(f"{case['seconds']:.1f}" for case in cases)
        least = min(case["compared"] for case in cases)
        print(f"{op}-huge: {summary['counts']} in {seconds:.0f} s, {least:.0%} compared; {each}", flush=True)


def torch_cpu():
    beside_the_loop(CPU_LAYERS, 3, "cpu")


def overlap_cpu():
    case = {"input": [4, 32, 128, 128], "window": 41, "pad": 20, "mode": "avg"}
    arguments = "--impl", HERE / "waiting_kernel.py", "--direction", "forward"
    alone = warm_case_seconds("pooling", case, 8, *arguments, WAIT_SECONDS="0")
    both = warm_case_seconds("pooling", case, 8, *arguments, WAIT_SECONDS=str(alone))
    print(f"overlap: a case of {alone:.3f} s takes {both:.3f} s with its kernel waiting {alone:.3f} s more")


def start():
    thousand = {"from": 1, "to": 1000}
    axes = {
        "input": ["1x1x4000000"],
        "window": thousand,
        "stride": thousand,
        "pad": thousand,
        "dilation": thousand,
    }
    dry_run = [
        "run",
        write("giant.yaml", {"op": "pooling", "axes": axes}),
        "--dry-run",
        "--index",
        10**12 - 1,
    ]
    for name, arguments in (("--help", ["--help"]), ("--dry-run --index in 10^12", dry_run)):
        print(
            f"{name}: {statistics.median(process_seconds([*KERNSWEEP, *arguments]) for _ in range(5)):.2f} s"
        )


def peak_megabytes(*arguments):
    """Of the sweep's processes together, shared pages counted once."""
    import psutil

    process, peak = psutil.Popen([*KERNSWEEP, "run", *map(str, arguments)], stdout=subprocess.DEVNULL), 0
    waiter = threading.Thread(target=process.wait)
    waiter.start()
    while waiter.is_alive():
        try:
            peak = max(peak, sum(one.memory_full_info().pss for one in (process, *process.children(True))))
        except psutil.Error:
            continue
        waiter.join(0.05)
    assert process.returncode == 0
    return peak / 2**20


def memory():
    for count in (10_000, 100_000):
        peak = peak_megabytes(small_dataset(count)[0], "--all", *ONE_FILL, "--jsonl", SCRATCH / "many.jsonl")
        print(f"memory, {count} small cases: {peak:.0f} MiB")
    for case in (RESNET, {**RESNET, "input": [1, 8, 4096, 4096]}):
        own = math.prod(case["input"]) * (2 * 4 + (2 * 4 + 1) / 4) / 2**20  # x and dx; y, dy and indices.
        peak = peak_megabytes(write("one.yaml", {"op": "pooling", "cases": [case]}), "--repeat", "3")
        print(f"memory, {case['input']}: {peak:.0f} MiB, {peak / own:.1f} times its tensors' {own:.0f}")


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (
        large,
        large_alone,
        small,
        timed,
        cold,
        overlap,
        cache,
        huge,
        torch_cpu,
        overlap_cpu,
        start,
        memory,
    )
}

if __name__ == "__main__":
    try:
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
            sys.stdout.flush()
    finally:
        shutil.rmtree(SCRATCH)
