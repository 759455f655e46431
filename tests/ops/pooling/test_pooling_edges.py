"""What pooling-edges must keep when it is edited."""

import math

import pytest

from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.ops.pooling import OP
from kernsweep.ops.pooling.faults import slices


@pytest.fixture(scope="module")
def cases():
    return list(select(Space(load_dataset("pooling-edges"), Selection(all=True))))


def test_no_case_is_skipped_or_repeated(cases):
    assert [case.name for case in cases if case.skip_reason] == []
    assert len({case.id for case in cases}) == len(cases)


def test_every_axis_varies(cases):
    assert {name for case in cases for name in case.values} == {axis.name for axis in OP.axes}


LIBRARY_BUGS = {
    "padded average backward": {
        "input": (2, 8, 8, 8),
        "pad": (1, 1),
        "mode": "avg_in",
        "layout": "channels_last",
    },
    "window of -inf": {"mode": "max", "layout": "channels_last", "window": (3, 3), "pad": (0, 0)},
    "index of padding": {"input": (1, 1, 1, 224), "pad": (1, 1), "dilation": (2, 2), "mode": "max"},
    "dilated same": {"input": (1, 2, 5), "pad_mode": "same", "dilation": (2,), "mode": "max"},
    "empty output of 8 channels": {"output": (1, 8, 0, 3), "mode": "max"},
    "empty output of 16 channels": {"output": (2, 16, 3, 0), "mode": "avg"},
}


@pytest.mark.parametrize("trigger", LIBRARY_BUGS.values(), ids=LIBRARY_BUGS)
def test_holds_the_triggers_of_known_library_bugs(cases, trigger):
    assert any(map(slices.having(**trigger, dtype="float32"), (case.config for case in cases)))


FEATURES = {
    "window not square": lambda c: len(set(c.window)) > 1 and len(set(c.stride)) == 1,
    "strides differ": lambda c: len(set(c.stride)) > 1 and len(set(c.window)) == 1,
    "pads differ": lambda c: len(set(c.pad)) > 1 and len(set(c.window)) == 1,
    "gaps": lambda c: c.stride > c.window,
    "window beyond the input": lambda c: c.window > c.input[2:],
    "global": lambda c: c.window == c.input[2:],
    "256 taps": lambda c: math.prod(c.window) == 256,
    "over 65535 taps": lambda c: math.prod(c.window) > 65535,
    "long batch": lambda c: c.input[0] > 65535,
    "long channels": lambda c: c.input[1] > 65535,
    "long height": lambda c: c.output[2] > 65535,
    "long width": lambda c: c.output[3] > 65535,
    "over 2^20 outputs": lambda c: math.prod(c.output) > 2**20,
}


@pytest.mark.parametrize("has_feature", FEATURES.values(), ids=FEATURES)
def test_a_narrow_kernel_meets_each_feature_in_every_mode(cases, has_feature):
    configs = filter(slices.plain_2d, (case.config for case in cases))
    assert {config.mode for config in configs if has_feature(config)} == {"max", "avg", "avg_in"}
