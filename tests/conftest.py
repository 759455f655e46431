import ctypes
import json
import sys
import textwrap
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pytest
import shared_servers

from kernsweep.harness.cli.main import main
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.runner import Runner

ROOT = Path(__file__).parent.parent


@cache
def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("no GPU on this machine")


@pytest.fixture(autouse=True)
def private_reference_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("KERNSWEEP_CACHE", str(tmp_path_factory.mktemp("references")))


@pytest.fixture(autouse=True)
def private_import_path(monkeypatch):
    """Importing a user's file adds its folder, and each new path would need a new fork server."""
    monkeypatch.setattr(sys, "path", [*sys.path])


@pytest.fixture(autouse=True, scope="session")
def shared_fork_servers():
    with pytest.MonkeyPatch.context() as patch:
        for module in shared_servers.USERS:
            patch.setattr(f"kernsweep.harness.{module}.ForkClient", shared_servers.SharedForkClient)
        yield
    shared_servers.close_all_but(0)


@pytest.fixture
def no_gpu():
    if has_gpu():
        pytest.skip("is about a machine with no GPU")


@pytest.fixture(scope="session", params=["emulated", pytest.param("real", marks=pytest.mark.gpu)])
def gpu(request):
    """What the GPU's judge works with."""
    from gpu_on_host import DriverOnHost

    from kernsweep.harness.memory.driver import Driver
    from kernsweep.harness.memory.gpu import GpuMemory
    from kernsweep.harness.verdict.on_gpu import Gpu

    return Gpu(GpuMemory(Driver() if request.param == "real" else DriverOnHost()))


@pytest.fixture
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs other projects' files, in a folder named shared beside the checkout")
    return folder


@dataclass
class Result:
    status: int
    out: str
    err: str
    records: list = field(default_factory=list)

    @property
    def cases(self):
        return [record for record in self.records if record["type"] == "case"]

    @property
    def summary(self):
        return self.records[-1]


@pytest.fixture
def cli(capfd, tmp_path_factory):
    """Runs the command line in this process; kernels still get their own."""

    def run(*arguments, records=False):
        path = tmp_path_factory.mktemp("records") / "run.jsonl" if records else None
        try:
            status = main([*map(str, arguments), *(["--jsonl", str(path)] if path else [])])
        except SystemExit as exit:
            status = exit.code
        lines = path.read_text().splitlines() if path and path.exists() else []
        return Result(status, *capfd.readouterr(), [json.loads(line) for line in lines])

    return run


KERNEL_PREAMBLE = """\
import ctypes, os, signal, sys, time
import numpy as np
import kernsweep as ks
from kernsweep.ops.pooling.kernels import with_numpy

def right(config, x):
    y, indices = np.empty(config.output, x.dtype), np.empty(config.output, config.index_type)
    with_numpy.forward(config, x, y, indices if config.mode == "max" else None)
    return y, indices

"""


@pytest.fixture
def kernel_file(tmp_path):
    """Writes a user's pooling kernels, which may build on `right(config, x)`, and gives the path."""

    def write(source, name="mine.py"):
        (tmp_path / name).write_text(KERNEL_PREAMBLE + textwrap.dedent(source))
        return str(tmp_path / name)

    return write


@pytest.fixture(scope="session")
def pooling_fork_client():
    with ForkClient() as fork_client:
        yield fork_client


@pytest.fixture
def run_kernel(kernel_file, pooling_fork_client, tmp_path):
    """The records of a kernel's source on cases written as "input=1x2x6x6 mode=avg". Quicker than `cli`."""
    op = find_op("pooling")

    def case(index, text):
        pairs = dict(word.split("=") for word in f"input=2x3x6x7 {text}".split())
        return make_case(op, {name: op.find_axis(name).parse(value) for name, value in pairs.items()}, index)

    def run(source, *cases, **settings):
        settings = {
            "impl": source and kernel_file(source),
            "jobs": 1,
            "cache_dir": str(tmp_path / "cache"),
            **settings,
        }
        with Runner(op, Settings(**settings), pooling_fork_client, space_words=["cases.yaml"]) as runner:
            records = list(runner.run([case(*numbered) for numbered in enumerate(cases or [""])]))
        return records if len(records) > 1 else records[0]

    return run
