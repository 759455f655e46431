"""Which path a config takes. Nothing here runs a kernel."""

import itertools

import numpy as np
import pytest

from kernsweep import Unavailable
from kernsweep.harness.cuda import nvrtc
from kernsweep.harness.cuda.program import Instance, Program
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.ops._shared.cuda.division import divisor
from kernsweep.ops.pooling import OP
from kernsweep.ops.pooling.kernels.cuda import general, paths
from kernsweep.ops.pooling.kernels.cuda.launches import Placement

BOTH = (0, 1)
TILE_KERNELS = ("tile_forward", "tile_backward")
KERNELS = (*TILE_KERNELS, "planes_forward", "planes_backward")


def launches_of(dataset):
    cases = select(Space(load_dataset(dataset), Selection(all=True)))
    configs = [case.config for case in cases if not case.skip_reason]
    return [launch for config in configs for launch in paths.expected_launches(config).values()]


def launches_for(**values):
    config = OP.configure({**OP.defaults, "input": (8, 64, 56, 56), "stride": (2,), **values})
    return list(paths.expected_launches(config).values())


@pytest.fixture(scope="module")
def shipped():
    return launches_of("pooling-paths")


def test_no_case_of_pooling_paths_falls_to_the_general_kernels(shipped):
    assert shipped
    assert None not in shipped


@pytest.mark.parametrize(
    ("kernels", "macro", "values"),
    [
        (KERNELS, "IS_MAX", BOTH),
        (KERNELS, "DTYPE", paths.TUNED_DTYPES),
        (TILE_KERNELS, "RANK", (1, 2, 3)),
        (TILE_KERNELS, "ONE_DIVISOR", BOTH),
        (TILE_KERNELS, "IMAGE_INDICES", BOTH),
        (TILE_KERNELS, "INDEX_TYPE", ("uint8", "uint16", "uint32")),
        (TILE_KERNELS, "READ_WIDTH", (1, 2, 4)),
        (TILE_KERNELS, "WRITE_WIDTH", (1, 2, 4)),
    ],
)
def test_pooling_paths_reaches_each_variant_in_both_layouts(shipped, kernels, macro, values):
    reached = {(one.kernel, one.defines["CHANNELS_LAST"], one.defines.get(macro)) for one in shipped}
    assert set(itertools.product(kernels, BOTH, values)) - reached == set()


def test_pooling_paths_reaches_maxima_with_and_without_indices(shipped):
    maxima = [one.defines for one in shipped if one.kernel == "tile_forward" and one.defines["IS_MAX"]]
    assert {(one["CHANNELS_LAST"], one["INDICES"]) for one in maxima} == set(itertools.product(BOTH, BOTH))


@pytest.mark.parametrize(
    "values",
    [
        {"input": (1, 8, 19, 19)},
        {"input": (8, 64, 1024, 2)},
        {"dilation": (2,)},
        {"dtype": "float64"},
        {"index_mode": "image", "index_type": "uint64"},
        {"index_type": "uint16"},
        {"window": (15,)},
        {"y_layout": "channels_last"},
    ],
    ids=str,
)
def test_what_no_tuned_path_covers_is_left_to_the_general_kernels(values):
    assert launches_for(**values) == [None, None]


def test_layers_that_differ_only_in_size_share_their_kernels():
    small, large = (launches_for(input=input) for input in [(8, 64, 56, 56), (3, 19, 1024, 2048)])
    assert [one.defines for one in small] == [one.defines for one in large]


def test_an_array_is_placed_as_its_spec_predicts():
    config = OP.configure({**OP.defaults, "input": (1, 3, 4, 8), "layout": "offset"})
    memory = np.zeros(128, np.float32)
    start = -memory.ctypes.data % 16 // 4 + 1
    placed = Placement.of_array(memory[start : start + 96].reshape(config.input))
    assert placed == Placement.of_spec(OP.tensors(config)["x"])
    assert placed.widest_vector_along(3) == 1


@pytest.mark.parametrize("value", [1, 2, 3, 7, 49, 641, 65535, 2**24, 2**30 + 1, 2**31 - 1])
def test_fast_division_is_exact(value):
    _, multiplier, shift = divisor(value)
    top = (2**31 - 1) // value * value
    for number in (0, value - 1, value, top - 1, top, 2**31 - 1):
        assert ((number * multiplier >> 32) + number) % 2**32 >> shift == number // value


@pytest.mark.parametrize("arch", ["sm_75", "sm_90"])
def test_the_code_that_only_a_gpu_runs_compiles(shipped, arch):
    try:
        nvrtc.version()
    except Unavailable as error:
        pytest.skip(str(error))
    by_kind = {(one.kernel, one.defines["DTYPE"]): one for one in shipped if one.defines["IS_MAX"]}
    by_kind["averages"] = next(one for one in shipped if one.defines.get("ONE_DIVISOR") == 0)
    kernels = [
        (one.source, one.kernel, one.defines) for one in by_kind.values() if one.kernel in TILE_KERNELS
    ]
    kernels.append((general.SOURCE, "general_backward<bfloat16, int64>", {}))
    for source, name, defines in kernels:
        assert nvrtc.compile_cubin(Instance.of(Program.read(source.path), name, defines), arch).image
