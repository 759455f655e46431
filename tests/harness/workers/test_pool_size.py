"""Workers join while small cases wait for a compiler."""

import pytest

from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers.pool import WorkerPool


@pytest.mark.parametrize(
    ("seconds", "waiting", "size"),
    [(1, 1000, 16), (0.1, 2000, 8), (1, 50, 8), (1, 115, 12)],
    ids=["slow", "quick", "nearly done", "as many as can still help"],
)
def test_slow_cases_bring_workers_that_would_start_in_time(seconds, waiting, size):
    pool = WorkerPool(find_op("pooling"), Settings(), None, ())
    pool.size, pool.largest_size, pool._start_seconds = 8, 16, 10
    pool._small += [None] * waiting
    for _ in range(40):
        pool._grow(seconds)
    assert pool.size == size


def test_a_sweep_takes_in_the_workers_that_join(run_kernel, monkeypatch):
    monkeypatch.setattr(WorkerPool, "_grow", lambda pool, seconds: setattr(pool, "size", 2))
    source = """
        @ks.kernel("pooling.forward")
        def forward(config, x):
            time.sleep(0.1)
            print(os.getpid())
            return right(config, x)
    """
    records = run_kernel(source, *[""] * 40, fills=("signed",))
    assert {record.status for record in records} == {"passed"}
    assert len({record.output for record in records}) == 2
