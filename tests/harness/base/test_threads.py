import threading

import pytest

from kernsweep.harness.base.threads import core_count, map_on_all_cores, thread_pool


@pytest.mark.parametrize("count", [0, 1, 2, 100])
def test_results_keep_their_order(count):
    assert map_on_all_cores(str, range(count)) == [str(number) for number in range(count)]


def test_an_error_on_any_thread_is_raised():
    for struck in range(20):
        with pytest.raises(ZeroDivisionError):
            map_on_all_cores(lambda number: 1 / number, range(-struck, 20 - struck))


def test_the_work_goes_on_while_the_pool_is_busy():
    released = threading.Event()
    busy = [thread_pool().submit(released.wait, 60) for _ in range(core_count())]
    assert set(map_on_all_cores(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}
    released.set()
    assert all(task.result() for task in busy)


def test_one_at_once_takes_no_other_thread():
    assert set(map_on_all_cores(lambda _: threading.get_ident(), range(99), 1)) == {threading.get_ident()}
