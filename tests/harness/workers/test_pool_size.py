"""Workers join while small cases wait for a compiler."""

import pytest

from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers import pool as pools


@pytest.mark.parametrize(("slow_from", "size"), [(0.01, 3), (60, 1)])
def test_slow_cases_bring_workers_up_to_the_limit(
    kernel_file, pooling_fork_client, monkeypatch, slow_from, size
):
    monkeypatch.setattr(pools, "_SLOW_SECONDS", slow_from)
    op, source = (
        find_op("pooling"),
        """
        @ks.kernel("pooling.forward")
        def forward(config, x):
            time.sleep(0.02)
            return right(config, x)
    """,
    )
    pool = pools.WorkerPool(
        op, Settings(impl=kernel_file(source), fills=("signed",)), pooling_fork_client, ()
    )
    pool.largest_size = 3
    tickets = [pools.Ticket(n, make_case(op, {"input": (1, 1, 4 + n)}, n)) for n in range(1, 9)]
    try:
        for ticket in tickets:
            pool.submit(ticket)
        while not all(ticket.outcome for ticket in tickets):
            pool.work(block=True)
    finally:
        pool.close()
    assert ({ticket.outcome.status for ticket in tickets}, pool.size) == ({"passed"}, size)
