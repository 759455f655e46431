import socket
import time
from pathlib import Path

import pytest
from grading_files import RELU, solution

from kernsweep.harness.cluster import connecting
from kernsweep.harness.implementations.kernel_files import kernel_files

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

DATASET = (
    "op: pooling\naxes: {input: 1x1x9x9, window: 1, dilation: {from: 1, to: 12}, pad_mode: [explicit, valid]}"
)
KERNEL = """
import os, pathlib, signal
import kernsweep as ks
from helpers.rule import is_wrong

OFFSET = int(pathlib.Path(__file__).with_name("offset.h").read_text())
SWITCH = pathlib.Path({switch!r})

@ks.kernel("pooling.forward")
def forward(config, x, y):
    if config.dilation[0] == 7 and SWITCH.exists():
        workers = SWITCH.read_text().split()
        server = pathlib.Path(f"/proc/{{os.getppid()}}/stat").read_text()
        worker = server.rpartition(")")[2].split()[1]
        if worker in workers:
            SWITCH.unlink()
            os.kill(int(worker), signal.SIGKILL)
    if config.dilation[0] == 3:
        raise ks.Unsupported("not three")
    y[...] = x + OFFSET * is_wrong(config)
"""


def local_cluster(workers):
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # With no dashboard the scheduler still serves health checks, by default on a fixed port.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, scheduler_kwargs=scheduler, **options
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(workers=2) as local:
        yield local


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """The kernel is named by a relative path, which leads nowhere from the workers' own folder."""
    monkeypatch.chdir(tmp_path)
    Path("my kernels/helpers").mkdir(parents=True)
    Path("my kernels/k.py").write_text(KERNEL.format(switch=str(tmp_path / "switch")))
    Path("my kernels/helpers/rule.py").write_text("def is_wrong(config): return config.dilation[0] == 9")
    Path("my kernels/offset.h").write_text("1")
    Path("d.yaml").write_text(DATASET)
    return lambda *flags: cli(
        "run", "d.yaml", "--all", "-j1", "--impl", "my kernels/k.py", *flags, records=True
    )


def lasting(result):
    passing = ("seconds", "started", "arguments", "options", "read_files", "cache_hits")
    return [{key: value for key, value in record.items() if key not in passing} for record in result.records]


def test_records_equal_a_serial_runs_even_when_a_worker_is_killed(cluster, run):
    serial = run()
    assert serial.summary["counts"] == {"passed": 20, "failed": 2, "skipped": 2}
    Path("switch").write_text(" ".join(str(nanny.pid) for nanny in cluster.workers.values()))
    assert lasting(run("--scheduler", cluster.scheduler_address)) == lasting(serial)
    assert not Path("switch").exists()


def test_a_kernel_that_always_crashes_takes_no_worker_down(cluster, run):
    Path("my kernels/helpers/rule.py").write_text("import os\ndef is_wrong(config): os.abort()")
    cluster.wait_for_workers(2)
    before = [nanny.pid for nanny in cluster.workers.values()]
    flags = "--config-iter-end", "4"
    remote = run(*flags, "--scheduler", cluster.scheduler_address)
    assert (remote.status, remote.summary["counts"]) == (1, {"crashed": 4})
    assert lasting(remote) == lasting(run(*flags))
    assert [nanny.pid for nanny in cluster.workers.values()] == before
    for _ in range(300):
        if not (left := [child for pid in before for child in psutil.Process(pid).children()]):
            break
        time.sleep(0.1)
    assert not left


def test_a_kernel_file_that_does_not_load_is_named_as_the_user_named_it(cluster, run):
    Path("my kernels/k.py").write_text("def broken(")
    result = run("--scheduler", cluster.scheduler_address)
    assert result.status == 2
    assert "--impl my kernels/k.py failed to import: my kernels/k.py:1" in result.err


def test_a_cluster_with_no_worker_is_not_waited_for_without_end(run):
    with local_cluster(workers=0) as empty:
        result = run("--scheduler", empty.scheduler_address, "--timeout", "0.5")
    assert (result.status, "has had no worker for 0.5 s" in result.err) == (3, True)


def test_a_scheduler_that_does_not_answer(run, monkeypatch):
    monkeypatch.setattr(connecting, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = run("--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert (result.status, "no Dask scheduler answers" in result.err) == (3, True)
    for bad in ("absent.json", "d.yaml", "foo://127.0.0.1:1", "tcp://127.0.0.1:x", "127.0.0.1"):
        assert run("--scheduler", bad).status == 2


def test_what_is_shipped_with_a_kernel(tmp_path):
    needed = {
        "k/main.py": "import numpy, near\nfrom pkg import part\nA = HERE / 'cuda' / 'a.cu'",
        "k/near.py": "SOURCE = Path(__file__).with_suffix('.cu')",
        "k/near.cu": "",
        "k/pkg/__init__.py": "",
        "k/pkg/part.py": "from .inner import name",
        "k/pkg/inner.py": "import main",
        "k/cuda/a.cu": '#include <cuda_fp16.h>\n#include "../../common/b.cuh"',
        "common/b.cuh": "",
    }
    for name, text in {**needed, "k/unused.py": "", "k/notes.txt": ""}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert set(kernel_files(tmp_path / "k/main.py")) == {tmp_path / name for name in needed}


def test_a_solution_is_graded_from_copies_and_reported_by_its_own_path(cluster, cli, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    Path("my task.py").write_text(RELU)
    Path("mine.py").write_text(solution("return x.clone()"))
    command = "grade", "my task.py", "mine.py", "--device", "cpu", "--index", "0"
    result = cli(*command, "--scheduler", cluster.scheduler_address, records=True)
    assert (result.status, result.summary["grade"], result.summary["impl"]) == (1, "wrong", "mine.py")
    assert result.cases[0]["repro"].startswith("kernsweep grade 'my task.py' mine.py ")
    assert "kernsweep-" not in str(result.records)
