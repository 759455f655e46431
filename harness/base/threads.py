"""The threads on which a worker computes and compares tiles."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count(), thread_name_prefix="kernsweep", initializer=_quiet_numpy)


def _quiet_numpy() -> None:
    import numpy as np

    np.seterr(all="ignore")  # NaN and infinity are ordinary data here.


def map_on_all_cores(
    function: Callable[[Item], Result], items: Sequence[Item], at_once: int | None = None
) -> list[Result]:
    """The calling thread takes part, so the work goes on even while the pool is busy."""
    if len(items) == 1:
        return [function(items[0])]
    waiting, results = deque(enumerate(items)), {}

    def work() -> None:
        while waiting:
            try:
                number, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[number] = function(item)
            except BaseException:
                waiting.clear()
                raise

    threads = min(len(items), at_once or len(items), core_count())
    helpers = [thread_pool().submit(work) for _ in range(threads - 1)]
    try:
        work()
    finally:
        finish(helpers)
    return [results[number] for number in range(len(items))]


def finish(tasks: list[Future[None]]) -> None:
    """Drops those that have not begun and waits for the rest, which may add more. Raises the first error."""
    errors = [task.exception() for task in tasks if not task.cancel()]
    if error := next(filter(None, errors), None):
        raise error
