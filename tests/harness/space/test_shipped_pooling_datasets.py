from itertools import product

import pytest

from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space

# The values that MIOpen's test_driver tries: index types by dataset, then inputs, windows, strides and pads.
INDEX_TYPES = (["uint8", "uint16", "uint32", "uint64"], ["uint8", "uint32"], ["uint32"])
SIZES = {
    ("pooling2d", 0): (
        "1x19x1024x2048 10x3x32x32 5x32x8x8 2x1024x12x12 4x3x231x231 8x3x227x227 1x384x13x13 "
        "1x96x27x27 2x160x7x7 1x192x256x512 2x192x28x28 1x832x64x128 1x256x56x56 4x3x224x224 "
        "2x64x112x112 2x608x4x4 1x2048x11x11 1x16x4096x4096 1x3x8x8 2x16x14x14 1x32x7x7 4x64x4x4 "
        "1x3x32x32 2x64x56x56 1x128x28x28 1x3x224x224 1x64x112x112",
        "2x2 3x3",
        "2x2 1x1",
        "0x0 1x1",
    ),
    ("pooling2d", 1): ("1x4x4x4", "2x2 1x2 2x1", "1x1 2x1 1x2 2x2", "0x0"),
    ("pooling2d", 2): (
        "1x3x255x255 2x3x227x227 1x7x127x127 1x1x410x400",
        "35x35 100x100 255x255 410x400",
        "1x1",
        "0x0",
    ),
    **dict.fromkeys(
        [("pooling3d", variant) for variant in range(3)],
        (
            "16x64x3x4x4 16x32x4x9x9 8x512x3x14x14 8x512x4x28x28 16x64x56x56x56 4x3x4x227x227 "
            "4x4x4x161x700 1x3x4x4x4 2x8x2x8x8 1x16x3x5x5 1x32x4x14x14 2x64x8x8x8 1x16x4x28x28 "
            "1x3x8x56x56 2x64x4x28x28 1x32x16x32x32",
            "2x2x2 3x3x3 1x2x2",
            "2x2x2 1x1x1 1x2x2",
            "0x0x0 1x1x1",
        ),
    ),
}


def space(name, **selection):
    return Space(load_dataset(name), Selection(all=True, **selection))


@pytest.mark.parametrize(
    ("name", "selection", "size"),
    [
        ("pooling2d", {}, 3456),
        ("pooling2d", {"limit": 0}, 5184),
        ("pooling2d", {"variant": "1"}, 144),
        ("pooling2d", {"variant": "2"}, 96),
        ("pooling3d", {}, 1728),
    ],
)
def test_sizes(name, selection, size):
    assert space(name, **selection).size == size


@pytest.mark.parametrize(("variant", "limit"), [(0, 0), (0, 1), (1, 2), (2, 2)])
@pytest.mark.parametrize("name", ["pooling2d", "pooling3d"])
def test_case_n_is_test_drivers_iteration_n(name, variant, limit):
    inputs, *geometry = (
        [tuple(map(int, word.split("x"))) for word in text.split()] for text in SIZES[name, variant]
    )
    per_limit, index_modes = (9, ["mask", "image"]) if name == "pooling2d" else (4, ["image"])
    inputs = inputs[: limit * per_limit or None]
    expected = list(product(INDEX_TYPES[variant], ["max", "avg", "avg_in"], inputs, *geometry, index_modes))
    configs = (case.config for case in select(space(name, variant=str(variant), limit=limit)))
    assert [
        (c.index_type, c.mode, c.input, c.window, c.stride, c.pad, c.index_mode) for c in configs
    ] == expected


@pytest.mark.parametrize("name", ["pooling2d", "pooling3d"])
def test_only_repeats_of_an_average_are_skipped_by_rule(name):
    whole, seen = space(name, limit=1, pins={"stride": (1,)}), set()
    for case in select(whole):
        config = case.config
        if config.mode == "max":
            assert case == whole.case(case.index)
        else:
            geometry = (config.mode, config.input, config.window, config.pad)
            assert bool(case.skip_reason) == (geometry in seen)
            seen.add(geometry)


def test_every_network_layer_runs_and_gives_the_published_size():
    cases = list(select(space("pooling-networks", pins={"layout": "channels_first"})))
    sizes = {case.name: case.config.output[2:] for case in cases if not case.skip_reason}
    assert len(sizes) == len({case.id for case in cases}) == len(cases)
    published = {
        "alexnet-pool5": (6, 6),
        "googlenet-pool1": (56, 56),
        "resnet50-stem": (56, 56),
        "xception-block2": (74, 74),
        "yolov3-tiny-pool6": (13, 13),
        "c3d-pool5": (1, 4, 4),
    }
    assert {name: sizes[name] for name in published} == published
