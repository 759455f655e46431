"""The harness beside the plain PyTorch loop, in one run. Name the parts to run, or none for all.

    python benchmarks/sweep_speed.py [large small cold overlap cache huge torch-cpu overlap-cpu start memory]

The first six need a GPU, and `memory` needs psutil.
For two cores on a larger machine, put `taskset -c 0,1` first.
"""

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
KERNELS = {"PyTorch's kernel": HERE / "users_kernel.py", "our CUDA kernels": "cuda"}

RESNET = {"input": [64, 64, 112, 112], "window": 3, "stride": 2, "pad": 1, "mode": "max"}
LAYERS = [
    {**RESNET, "input": [32, 64, 112, 112]},
    {"input": [8, 64, 224, 224], "window": 2, "stride": 2, "pad": 0, "mode": "max"},
    {"input": [32, 288, 35, 35], "window": 3, "stride": 1, "pad": 1, "mode": "avg_in"},
    {"input": [128, 2048, 7, 7], "window": 7, "stride": 1, "pad": 0, "mode": "avg"},
    {"input": [32, 512, 20, 20], "window": 5, "stride": 1, "pad": 2, "mode": "max"},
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


def warm_case_seconds(case, repeats, *arguments, **environment):
    """The median time for one case in a sweep that is under way."""
    dataset = write("warm.yaml", {"op": "pooling", "cases": [case] * (repeats + 1)})
    records = sweep(dataset, "--all", "--jobs", "1", *ONE_FILL, *arguments, **environment)[1]
    assert records[-1]["counts"] == {"passed": repeats + 1}, records[-1]
    return statistics.median(record["seconds"] for record in records[2:-1])


def warm_plain_seconds(case, repeats, device):
    import plain_loop

    plain_loop.check(case, device)
    return statistics.median(seconds_of(lambda: plain_loop.check(case, device)) for _ in range(repeats))


def compare(work, ours, plain):
    print(f"{work}: kernsweep {ours:.3f} s, plain loop {plain:.3f} s, {plain / ours:.1f} times faster")


def small_dataset(count):
    shapes = [[1, c, h, w] for c in range(1, 21) for h in range(7, 32) for w in range(7, 32)]
    axes = {"input": shapes[:: 100_000 // count], "window": [2, 3], "stride": [1, 2], "pad": [0, 1]}
    return write(f"small-{count}.yaml", {"op": "pooling", "axes": axes}), axes


def large():
    plain = warm_plain_seconds(RESNET, 5, "cuda")
    for name, impl in KERNELS.items():
        compare(f"64x64x112x112, {name}", warm_case_seconds(RESNET, 24, "--impl", impl), plain)


def small():
    dataset, axes = small_dataset(10_000)
    cases = [
        {"input": input, "window": window, "stride": stride, "pad": pad, "mode": "max"}
        for input in axes["input"]
        for window in axes["window"]
        for stride in axes["stride"]
        for pad in axes["pad"]
    ]
    loop = [sys.executable, HERE / "plain_loop.py", write("cases.json", cases), "cuda"]
    plain = min(process_seconds(loop) for _ in range(2))  # The first may find PyTorch's files cold.
    for name, impl in KERNELS.items():
        command = [*KERNSWEEP, "run", dataset, "--all", "--impl", impl, *ONE_FILL]
        ours = [process_seconds(command) for _ in range(4)][1:]  # The first compiles.
        compare(f"{len(cases)} small cases, whole processes, {name}", statistics.median(ours), plain)


def cold():
    empty = {
        name: str(SCRATCH / name)
        for name in ("KERNSWEEP_CACHE", "KERNSWEEP_KERNEL_CACHE", "NUMBA_CACHE_DIR", "CUPY_CACHE_DIR")
    }
    seconds, records = sweep("pooling2d", "--all", "--impl", "cuda", **empty)
    print(f"pooling2d --all, nothing compiled or cached: {seconds:.1f} s, {records[-1]['counts']}")


def overlap():
    case = {"input": [4, 16, 255, 255], "window": 151, "pad": 75, "mode": "avg"}
    arguments = "--impl", HERE / "busy_kernel.py", "--direction", "forward"
    alone = warm_case_seconds(case, 8, *arguments, BUSY_MS="0")
    both = warm_case_seconds(case, 8, *arguments, BUSY_MS=str(1e3 * alone))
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
    seconds, (_, *cases, summary) = sweep("pooling-huge", "--all", "--impl", "cuda")
    slowest = max(case["seconds"] for case in cases)
    print(f"pooling-huge: {summary['counts']} in {seconds:.1f} s, the slowest in {slowest:.1f} s")
    planted = "--impl", f"{HERE.parent / 'tests/gpu/planted.py'}:wraps"
    flags = "--input", "1025x64x256x256", "--window", "1", "--int8", "--sampled"
    seconds, (_, case, _) = sweep("pooling", *flags, *planted, status=1)
    print(f"a planted 32-bit offset: {case['status']} ({case['reason']}), whole process {seconds:.1f} s")


def torch_cpu():
    ours = [warm_case_seconds(case, 3, "--impl", "torch-cpu") for case in LAYERS]
    plain = [warm_plain_seconds(case, 3, "cpu") for case in LAYERS]
    for case, *pair in zip(LAYERS, ours, plain, strict=True):
        compare(f"  {'x'.join(map(str, case['input']))} {case['mode']} {case['window']}", *pair)
    compare(f"torch-cpu on {len(os.sched_getaffinity(0))} cores, {len(LAYERS)} layers", sum(ours), sum(plain))


def overlap_cpu():
    case = {"input": [4, 32, 128, 128], "window": 41, "pad": 20, "mode": "avg"}
    arguments = "--impl", HERE / "waiting_kernel.py", "--direction", "forward"
    alone = warm_case_seconds(case, 8, *arguments, WAIT_SECONDS="0")
    both = warm_case_seconds(case, 8, *arguments, WAIT_SECONDS=str(alone))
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
    for part in (large, small, cold, overlap, cache, huge, torch_cpu, overlap_cpu, start, memory)
}

if __name__ == "__main__":
    try:
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
            sys.stdout.flush()
    finally:
        shutil.rmtree(SCRATCH)
