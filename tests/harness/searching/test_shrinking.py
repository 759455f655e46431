"""Shrinking with real kernels, all from one fork_client."""

import shlex

import pytest

from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.options.run_flags import parse_run
from kernsweep.harness.searching.descent import Failure
from kernsweep.harness.searching.reductions import input_elements
from kernsweep.harness.searching.shrinking import Shrinker
from kernsweep.harness.searching.trials import Trials
from kernsweep.harness.space.space import Space


@pytest.fixture(scope="module")
def trials():
    with Trials(find_op("pooling")) as trials:
        yield trials


@pytest.fixture
def shrink(trials, faulty):
    def run(name, before=(), seconds=60, timeout=300, **values):
        settings, case = (
            Settings(impl=faulty(name), timeout=timeout, cache="off"),
            make_case(trials.op, values),
        )
        for earlier in before:
            trials.run(make_case(trials.op, earlier), settings)
        record = trials.run(case, settings)
        assert record.status not in ("passed", "skipped")
        return Shrinker(trials, Failure(case, record), settings, seconds, {}).shrink()

    return run


def rerun(trials, record):
    request, _ = parse_run(shlex.split(record.repro)[2:])
    return trials.run_fresh(Space(request.dataset, request.selection).case(0), request.settings)


def test_a_crash_keeps_its_signal(shrink, trials):
    found = shrink("crashes", input=(4, 16, 9, 9), stride=(2, 2))
    assert found.case.values == {"input": (1, 3, 1), "window": (1,), "stride": (2,)}
    assert "SIGABRT" in rerun(trials, found.record).reason
    assert "x 1x3x1" in found.record.notes[-1] and "got" not in found.record.notes[-1]


def test_a_hang(shrink):
    found = shrink("hangs", timeout=0.5, input=(2, 2, 3))
    assert (found.record.status, found.case.config.input) == ("timeout", (1, 2, 1))


def test_an_exception_does_not_slip_to_another(shrink):
    found = shrink("two_exceptions", input=(4, 16, 9, 9))
    assert found.case.config.input == (1, 5, 1) and "5 channels" in found.record.reason


def test_a_kernel_that_takes_only_squares(shrink):
    assert shrink("squares_only", input=(2, 3, 28, 28), window=(5, 5)).case.config.input == (1, 1, 3, 3)


def test_a_fault_that_needs_a_rare_value(shrink, trials):
    found = shrink("rare_value", input=(2, 8, 16, 16))
    assert input_elements(trials.op, found.case) <= 16
    assert rerun(trials, found.record).status == "failed"


def test_a_fault_of_one_call_in_fifty_gets_a_line_that_repeats(shrink, trials):
    found = shrink("one_in_fifty", before=[{"input": (1, 1, 3)}] * 4, input=(2, 4, 6))
    assert found.case.config.input == (1, 2, 1) and "--repeat" in found.record.repro
    assert rerun(trials, found.record).status == "failed"


def test_a_failure_that_needs_an_earlier_case_is_not_passed_off_as_shrunk(shrink):
    found = shrink("stateful", before=[{"input": (1, 1, 3)}], input=(1, 2, 3))
    assert found.case.config.input == (1, 2, 3)
    assert "does not fail alone" in found.record.notes[0]


def test_out_of_time_still_gives_a_checked_failure(shrink):
    found = shrink("padded", seconds=0, input=(2, 3, 8, 8), pad=(1, 1))
    assert found.case.config.input == (2, 3, 8, 8)
    assert any("time ran out" in note for note in found.record.notes)
