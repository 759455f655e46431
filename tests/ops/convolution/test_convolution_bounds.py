import numpy as np
import pytest

from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.opkit import allowed_error
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.runner import Runner
from kernsweep.ops.convolution import OP, algorithms, sums
from kernsweep.ops.convolution.faults.model import to_tf32
from kernsweep.ops.convolution.faults.transforms import _toom_cook
from kernsweep.ops.convolution.reference import Windows

U = 2.0**-24
OPERANDS = {"y": ("x", "weight"), "dx": ("dy", "weight"), "dweight": ("x", "dy")}
THREE_TAPS = "input=1x1x3 window=3"
WIDENING = [{"tf32": True}, {"algorithm": "fft"}, {"algorithm": "winograd"}, {"algorithm": "any"}]
WIDENING += [{"tf32": "x3"}, {"tf32": "x3", "algorithm": "any"}]


def test_the_bound_counts_the_terms_that_are_not_zero(configure, expect):
    inputs = {"x": [[[0.5, 0, -1.5]]], "weight": [[[2, 9, 4]]]}
    assert expect("y", configure(THREE_TAPS), inputs).bound.item() == pytest.approx(2 * U * 7)
    with_tf32 = expect("y", configure(THREE_TAPS), inputs, tf32=True).bound.item()
    assert with_tf32 == pytest.approx(2 * 2.0**-10 * 7, rel=1e-3)


@pytest.mark.parametrize(
    ("largest", "declared", "exact"),
    [
        (2**20, {}, True),
        (2**24, {}, False),
        (2**11, {"tf32": True}, True),
        (2**11 + 1, {"tf32": True}, False),
        (2**11, {"tf32": "x3"}, True),
        (2**11, {"accumulate": "float16"}, False),
        (1, {"algorithm": "winograd"}, False),
    ],
)
def test_whole_numbers_are_exact_while_they_fit(configure, expect, largest, declared, exact):
    inputs = {"x": [[[largest, 1, -1]]], "weight": [[[1, 1, 1]]]}
    assert (expect("y", configure(THREE_TAPS), inputs, **declared).bound.item() < 1e-300) == exact


@pytest.mark.parametrize("half_a_place", [0, 0x1000], ids=["cut", "rounded"])
@pytest.mark.parametrize("scale", [1, 2.0**-120])
def test_three_tf32_products_stay_within_a_bound_that_two_break(configure, expect, half_a_place, scale):
    def cut(values):
        rounded = to_tf32((values.view(np.uint32) + np.uint32(half_a_place)).view(np.float32))
        return np.where(np.abs(rounded) < 2.0**-126, 0, rounded)

    x, weight = np.random.default_rng(0).uniform(1, 2, (2, 300)).astype(np.float32)
    x, weight = x * np.float32(scale), weight[:, None] * 1024
    config = configure("input=1x1x300 filters=300 window=1")
    answer = expect("y", config, {"x": x[None, None], "weight": weight[..., None]}, tf32="x3")
    two = cut(x) * cut(weight) + cut(x) * cut(weight - cut(weight))
    errors = [np.abs(y - answer.value) / answer.bound for y in (two + cut(x - cut(x)) * cut(weight), two)]
    assert 0.02 < errors[0].max() < 1
    assert errors[1].max() > 50 or scale < 1  # There the low part of x is flushed anyway.


def test_tf32_widens_float32_alone(configure, expect, draw_inputs):
    config = configure(f"{THREE_TAPS} dtype=float64")
    inputs = draw_inputs(config)
    assert expect("y", config, inputs, tf32=True).bound == expect("y", config, inputs).bound


def test_an_infinite_weight_may_meet_padding_either_way(configure, expect):
    answer = expect(
        "y", configure("input=1x1x2 window=2 pad=1"), {"x": [[[1, -2]]], "weight": [[[np.inf, 1]]]}
    )
    assert np.isinf(answer.bound).tolist() == [[[True, False, False]]]
    assert answer.value[0, 0, 1:].tolist() == [np.inf, -np.inf]


def test_nan_stays_in_its_windows_unless_a_kernel_says_otherwise(configure, expect):
    config, inputs = configure("input=1x1x3 window=2"), {"x": [[[np.nan, 1, 2]]], "weight": [[[3, 4]]]}
    answer = expect("y", config, inputs)
    np.testing.assert_array_equal(answer.value, [[[np.nan, 11]]])
    assert answer.bound.max() < 1e-5
    for declared in ({"nan": "any"}, {"algorithm": "fft"}):
        assert np.isinf(expect("y", config, inputs, **declared).bound).all()


@pytest.mark.parametrize("case", ["filters=5", "filters=4 groups=2 dilation=2", "groups=6 stride=2"])
@pytest.mark.parametrize("output", OPERANDS)
@pytest.mark.parametrize("uneven", [False, True])
def test_estimates_from_norms_are_upper_bounds(configure, draw_inputs, case, output, uneven):
    config, random = configure(f"input=3x6x7x8 pad=1 {case}"), np.random.default_rng(1)
    inputs = draw_inputs(config)
    data, filter = (inputs[name] for name in OPERANDS[output])
    if uneven:
        data, filter = (each * random.choice([0, 0, 1, 100], each.shape) for each in (data, filter))
    product = sums.Product(output, Windows.of(config), config.groups)
    pairs = zip(
        sums.estimated_terms(product, data, filter), sums.counted_terms(product, data, filter), strict=True
    )
    for estimate, truth in pairs:
        assert (estimate >= truth * (1 - 1e-12)).all()
        assert uneven or estimate.mean() < 6 * truth.mean()


@pytest.mark.parametrize("points", [4, 6, 8])
def test_winograds_growth_is_that_of_its_matrices(points):
    a, g, b = map(np.abs, _toom_cook(points))
    assert algorithms.winograd_growth(points) == pytest.approx((a @ (b.sum(1)[:, None] * g)).max())


@pytest.mark.parametrize("declared", WIDENING, ids=str)
@pytest.mark.parametrize("output", OPERANDS)
def test_a_widened_bound_still_refuses_zeros(configure, expect, draw_inputs, declared, output):
    config = configure("input=2x16x8x8 pad=1")
    answer = expect(output, config, draw_inputs(config), **declared)
    assert (np.abs(answer.value) > allowed_error(answer, "float32")).mean() > 0.5


def test_only_a_transform_widens_the_rms_limit(configure):
    config = configure("input=2x16x8x8")
    direct = {"accumulate": "float32", "tf32": True, "algorithm": "direct", "winograd_points": 6}
    assert OP.rms_scale(config, direct) == 1
    assert 16 < OP.rms_scale(config, direct | {"tf32": False, "algorithm": "winograd"}) < 1000


@pytest.fixture(scope="module")
def fork_client():
    with ForkClient() as warm:
        yield warm


@pytest.mark.parametrize(
    ("planted", "status", "fill"),
    [
        ("declared_tf32", "passed", None),
        ("winograd_4x4", "passed", None),
        ("undeclared_tf32", "failed", "impulse"),
        ("two_products_for_three", "failed", "impulse"),
        ("last_term_of_a_long_sum", "failed", "signed_integer"),
    ],
)
def test_a_large_case_loses_no_power(fork_client, planted, status, fill):
    settings = Settings(impl=f"kernsweep.ops.convolution.faults:{planted}", jobs=1, cache="off")
    with Runner(OP, settings, fork_client) as runner:
        (record,) = runner.run([make_case(OP, {"input": (5, 32, 29, 29), "pad": (1,)}, 0)])
    assert (record.status, record.fill or None) == (status, fill)
    assert "signed" not in record.fills
