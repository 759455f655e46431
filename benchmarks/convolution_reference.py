"""The speed of convolution's reference and of its cache, on the layers of ResNet-50.

    python benchmarks/convolution_reference.py reference    # against PyTorch in float64 on the CPU
    python benchmarks/convolution_reference.py cache        # a second sweep against the first

With neither word it measures both. Both sides of `reference` get the same float64 inputs, made beforehand,
and all the cores. Ours includes the error bound. `cache` times whole commands, start-up included.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As in a worker, whose threads each take a tile.

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).absolute().parent.parent))

import numpy as np

from kernsweep.harness.base.threads import core_count, map_on_all_cores
from kernsweep.harness.data.generate import make_recipe
from kernsweep.harness.data.sources import Filled, Source, TileArrays
from kernsweep.harness.data.tiles import Region, tiles_of
from kernsweep.harness.implementations.checking import COMMON_CONVENTIONS
from kernsweep.harness.model.op import Step
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.harness.workers.worker import _set_up_process
from kernsweep.ops.convolution import OP

DATASET = "convolution-resnet50"
DATASET_BATCH = 128
CONVENTIONS = {each.name: each.choices[0] for each in (*COMMON_CONVENTIONS, *OP.conventions)}


class Made(Source):
    def __init__(self, values: np.ndarray) -> None:
        self.values = values

    def _make(self, region: Region | None) -> np.ndarray:
        return self.values[region or ...]


def make_inputs(config: Any, fill: str) -> dict[str, np.ndarray]:
    specs = OP.tensors(config)
    contents = {name: one for name, one in OP.fills(config)[fill].items() if name in specs}
    sources = [Filled(specs[name], make_recipe(contents[name], specs[name].dtype, name)) for name in contents]
    return dict(zip(contents, map_on_all_cores(lambda source: source.read(None), sources), strict=True))


def ours(config: Any, step: Step, inputs: dict[str, np.ndarray]) -> float:
    """Returns the output's sum of squares, by which the two sides are checked against each other."""
    sources = {name: Made(values) for name, values in inputs.items()}
    specs = {name: spec for name, spec in OP.tensors(config).items() if name in (*step.inputs, *step.outputs)}

    def one_tile(tile: Any) -> float:
        value = OP.reference(step, config, TileArrays(sources, tile), CONVENTIONS)[step.outputs[0]].value
        return float(np.vdot(value, value))

    return sum(map_on_all_cores(one_tile, tiles_of(OP, config, step, specs, None)))


def pytorch(config: Any, step: Step, inputs: dict[str, np.ndarray]) -> Any:
    import torch

    x, weight, dy = (torch.from_numpy(inputs[name]) for name in ("x", "weight", "dy"))
    if step.direction == "forward":
        return torch.nn.functional.conv2d(x, weight, None, config.stride, config.pad).numpy()
    wanted = ["dx" in step.outputs, "dweight" in step.outputs, False]
    geometry = config.stride, config.pad, config.dilation, False, (0, 0), 1
    return torch.ops.aten.convolution_backward(dy, x, weight, None, *geometry, wanted)[
        wanted.index(True)
    ].numpy()


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def measure_reference(batch: int, fill: str) -> None:
    _set_up_process()  # A worker's allocator keeps freed memory, which here serves both sides.
    cases = list(
        select(Space(load_dataset(DATASET), Selection(all=True, batch_factor=DATASET_BATCH // batch)))
    )
    seconds: Counter[tuple[str, str]] = Counter()
    for number, case in enumerate([cases[1], *cases]):
        inputs = make_inputs(case.config, fill)
        for step in OP.steps:
            our_seconds, our_squares = timed(partial(ours, case.config, step, inputs))
            their_seconds, theirs = timed(partial(pytorch, case.config, step, inputs))
            if not np.isclose(our_squares, np.vdot(theirs, theirs), rtol=1e-9, atol=0):
                raise SystemExit(f"{case.name}, {step.name}: the two sides disagree")
            if number:  # The first round only warms both up.
                seconds.update({("ours", step.name): our_seconds, ("theirs", step.name): their_seconds})
    print(
        f"reference: {len(cases)} layers, batch {cases[0].config.input[0]}, fill {fill}, {core_count()} cores"
    )
    rows = {step.name: (seconds["ours", step.name], seconds["theirs", step.name]) for step in OP.steps}
    rows["all"] = (sum(row[0] for row in rows.values()), sum(row[1] for row in rows.values()))
    for name, (our, their) in rows.items():
        print(f"  {name:16} ours {our:6.2f} s   PyTorch {their:6.2f} s   ratio {our / their:.2f}")


def sweep(*arguments: str) -> tuple[float, dict[str, Any]]:
    command = [sys.executable, "-m", "kernsweep", "run", *arguments, "--jsonl", "-"]
    root = Path(__file__).absolute().parent.parent
    seconds, done = timed(partial(subprocess.run, command, capture_output=True, text=True, cwd=root))
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} ended with {done.returncode}:\n{done.stderr[-3000:]}")
    return seconds, json.loads(done.stdout.splitlines()[-1])


def measure_cache(batch: int, impl: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Compiles everything first, so that the gain is the reference cache's alone.
        sweep("convolution", "--impl", impl, "--cache", "off", "--input", "2x8x32x32")
        arguments = DATASET, "--all", "--impl", impl, "--batch-factor", str(DATASET_BATCH // batch)
        first, _ = sweep(*arguments, "--verification-cache", folder)
        second, summary = sweep(*arguments, "--verification-cache", folder)
        size = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
    hits = summary["cache_hits"]
    print(f"cache: batch {batch}, {impl} on {summary['device']}, {size / 2**20:.0f} MiB on disk")
    print(f"  first {first:.1f} s   second {second:.1f} s, {hits} hits   ratio {first / second:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("target", nargs="?", choices=("reference", "cache"))
    parser.add_argument(
        "--batch", type=int, choices=[2**n for n in range(8)], help="default: 32, and 128 for cache"
    )
    parser.add_argument("--fill", default="signed", choices=OP.fill_names, help="for reference")
    parser.add_argument("--impl", default="cuda", help="for cache")
    options = parser.parse_args()
    if options.target != "cache":
        measure_reference(options.batch or 32, options.fill)
    if options.target != "reference":
        measure_cache(options.batch or DATASET_BATCH, options.impl)


if __name__ == "__main__":
    main()
