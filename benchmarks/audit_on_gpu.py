"""Repeats audits with the GPU as judge, and lists each planted kernel whose result differs.

    kernsweep audit pooling-edges --all --judge cpu --jobs 1 --jsonl pooling.jsonl
    python benchmarks/audit_on_gpu.py [--every N] pooling.jsonl ...

`audit --judge gpu` does the same, but starts CUDA anew for each of hundreds of kernels. Here each core keeps
one process for its share of the cases, and outputs that have passed are not judged again, since most kernels
agree bit for bit on most cases. A kernel that crashes, or whose result differs here (it may keep state from
case to case), goes through the command itself. `--every N` takes every Nth case, and the one that
caught each fault. The audit may have had `-e`, but no other choice of cases.
"""

import argparse
import copy
import json
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from kernsweep.harness.auditing.audit import implementation_of, planted_in
from kernsweep.harness.base.processes import scratch_file
from kernsweep.harness.execution import context, progress
from kernsweep.harness.execution.driving import plan_case, run_together
from kernsweep.harness.model.settings import Selection, Settings
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.harness.verdict import on_gpu
from kernsweep.harness.verdict.gpu_judge import GpuJudge
from kernsweep.harness.workers import worker

CORES = len(os.sched_getaffinity(0))
PASSED = {}


def remembering(judge):
    def once(self, outputs, criteria, holders):
        asked = self.question
        tensors = [(name, one.fingerprint(None)) for name, one in (*asked.sources.items(), *outputs.items())]
        key = repr((asked.config, asked.step.name, dict(asked.conventions), criteria, tensors))
        if key in PASSED:
            return copy.deepcopy(PASSED[key])
        judgement = judge(self, outputs, criteria, holders)
        if judgement.passed:
            PASSED[key] = copy.deepcopy(judgement)
        return judgement

    return once


def set_up_process():
    worker._set_up_process()
    context.Driver, on_gpu.Device = cache(context.Driver), cache(on_gpu.Device)
    GpuJudge.judge = remembering(GpuJudge.judge)
    GpuJudge.start = GpuJudge.while_waiting = lambda self: None  # The sample is computed when it is needed.


def first_failures(dataset, end, findings, every, share):
    """Of each kernel on this share of the cases; and how many steps passed on the GPU and on the CPU."""
    loaded, failures = load_dataset(dataset), {}
    cases = [case for case in select(Space(loaded, Selection(all=True, end=end))) if not case.skip_reason]
    os.ftruncate(page := scratch_file(), progress.SIZE)
    planted = planted_in(loaded.op)
    for finding in findings:
        name, last = finding["name"], finding["case"]["index"] if finding["case"] else cases[-1].index
        settings = Settings(impl=implementation_of(loaded.op, name), judge="gpu", cache="off")
        running = context.WorkerContext(loaded.op, settings, progress.Progress(page))
        for number, case in enumerate(cases[share::CORES]):
            is_taken = case.index == last or (case.index < last and number % every == 0)
            if is_taken and planted[name].applies(case.config):
                (outcome,) = run_together(running, [plan_case(running, case)])
                if outcome.status not in ("passed", "weak", "skipped"):
                    failures[name] = ending({"index": case.index, **vars(outcome)})
                    break
    places = [judgement.judged_on for judgement in PASSED.values()]
    PASSED.clear()
    return failures, places.count("gpu"), places.count("cpu")


def ending(case):
    return case and tuple(case.get(field) for field in ("index", "status", "kind", "step", "fill"))


def by_the_command(dataset, end, name):
    flags = "--all", "-e", str(end), "--judge", "gpu", "--jobs", "1", "--only", name, "--jsonl", "-"
    ran = subprocess.run([sys.executable, "-m", "kernsweep", "audit", dataset, *flags], capture_output=True)
    lines = ran.stdout.splitlines()
    return ending(json.loads(lines[1])["case"]) if len(lines) > 1 else ran.stderr.decode()


def main(paths, every):
    forking, different = multiprocessing.get_context("fork"), 0
    with ProcessPoolExecutor(CORES, forking, set_up_process) as processes, ThreadPoolExecutor(4) as threads:
        commands = []
        for path in paths:
            opening, *findings, _ = map(json.loads, Path(path).read_text().splitlines())
            dataset, end = opening["dataset"], opening["selected"]
            harmless = [one for one in findings if not one["case"] or one["case"]["status"] == "failed"]
            shares = list(processes.map(partial(first_failures, dataset, end, harmless, every), range(CORES)))
            rest = []
            for one in findings:
                first = min((own[one["name"]] for own, *_ in shares if one["name"] in own), default=None)
                if first != ending(one["case"]):
                    rest.append(one["name"])
                    commands.append((dataset, one, threads.submit(by_the_command, dataset, end, one["name"])))
            judged, left = (sum(share[place] for share in shares) for place in (1, 2))
            print(
                f"{dataset}: {len(findings) - len(rest)} of {len(findings)} the same, {rest} to run again; "
                f"{judged} steps passed on the GPU, and {left} were left to the CPU",
                flush=True,
            )
        for dataset, one, result in commands:
            if result.result() != ending(one["case"]):
                different += 1
                print(f"{dataset} {one['name']}: {result.result()}, and on the CPU {ending(one['case'])}")
    print(f"{different} differ")
    return bool(different)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--every", type=int, default=1)
    sys.exit(main(**vars(parser.parse_args())))
