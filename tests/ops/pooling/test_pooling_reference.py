import itertools
import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from kernsweep.harness.model.case import make_case
from kernsweep.ops.pooling import OP, planes

FORWARD, BACKWARD = OP.steps
CONVENTIONS = {
    **{convention.name: convention.choices[0] for convention in OP.conventions},
    "accumulate": "float32",
    "flush_subnormals": False,
}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def config_of(**values):
    return make_case(OP, values).config


def forward(config, x, **conventions):
    return OP.reference(
        FORWARD, config, {"x": np.array(x, float).reshape(config.input)}, CONVENTIONS | conventions
    )


def backward(config, x, dy, **carried):
    return OP.reference(BACKWARD, config, {"x": x, "dy": dy, **carried}, CONVENTIONS)["dx"]


@st.composite
def configs(draw, modes=("max", "avg", "avg_in"), widest=3):
    rank = draw(st.integers(1, 3))

    def sizes(low, high):
        return draw(st.tuples(*[st.integers(low, high)] * rank))

    config = config_of(
        input=(draw(st.integers(1, 2)), draw(st.integers(1, 2)), *sizes(1, 6)),
        window=sizes(1, widest),
        stride=sizes(1, 3),
        pad=sizes(0, 3),
        pad_end=sizes(-1, 3),
        dilation=sizes(1, 2),
        ceil_mode=draw(st.booleans()),
        mode=draw(st.sampled_from(modes)),
        index_mode=draw(st.sampled_from(["mask", "image"])),
    )
    assume(min(config.output) >= 0)
    return config


def test_values_worked_by_hand():
    line = {"input": (1, 1, 5), "window": (2,), "stride": (2,)}
    x = [1, 2, 3, 4, 5]
    assert forward(config_of(**line, mode="avg"), x)["y"].value.ravel().tolist() == [1.5, 3.5]
    assert forward(config_of(**line, mode="avg", pad=(1,)), x)["y"].value.ravel().tolist() == [1, 2.5, 4.5]
    assert forward(config_of(**line, mode="avg_in", pad=(1,)), x)["y"].value.ravel().tolist() == [
        0.5,
        2.5,
        4.5,
    ]
    overhanging = config_of(**line, mode="avg_in", ceil_mode=True)
    assert forward(overhanging, x)["y"].value.ravel().tolist() == [1.5, 3.5, 5]
    assert forward(overhanging, x, overhang="count")["y"].value.ravel().tolist() == [1.5, 3.5, 2.5]


@pytest.mark.parametrize(("index_mode", "indices"), [("mask", [3, 2, 3, 0]), ("image", [0, 1, 6, 4])])
def test_indices_worked_by_hand(index_mode, indices):
    config = config_of(input=(1, 1, 3, 3), window=(2,), stride=(2,), pad=(1,), index_mode=index_mode)
    x = [5, 7, 7, 1, 9, 2, 3, 0, 9]
    found = forward(config, x)
    assert found["y"].value.ravel().tolist() == [5, 7, 3, 9]
    assert found["indices"].value.ravel().tolist() == indices


def test_non_finite_values_and_empty_windows():
    config = config_of(input=(1, 1, 6), window=(2,), stride=(2,), pad_end=(2,))
    x = [1, np.nan, -np.inf, -np.inf, np.nan, np.nan]
    found = forward(config, x)
    np.testing.assert_equal(found["y"].value.ravel()[:3], [np.nan, -np.inf, np.nan])
    assert found["indices"].value.ravel()[:3].tolist() == [1, 0, 0]
    assert found["y"].bound.ravel().tolist() == [0, 0, 0, np.inf]
    ignoring = forward(config, x, nan="ignore")["y"]
    assert (ignoring.value.ravel()[0], ignoring.bound.ravel().tolist()) == (1, [0, 0, np.inf, np.inf])
    assert forward(config, x, nan="any")["y"].bound.ravel().tolist() == [np.inf, 0, np.inf, np.inf]


def test_the_bound_counts_nonzero_terms_alone():
    config = config_of(input=(1, 1, 1000), window=(1000,), mode="avg")
    dense, sparse = (forward(config, x)["y"] for x in (np.ones(1000), np.eye(1000)[0]))
    assert dense.bound.item() == pytest.approx(1001 * 2.0**-24, rel=1e-3)
    assert sparse.bound.item() == pytest.approx(2 * 2.0**-24 / 1000, rel=1e-3)


@pytest.mark.parametrize(
    ("values", "output", "pad", "pad_end"),
    [
        ({"input": (1, 1, 17), "window": (2,), "stride": (2,), "pad": (1,), "ceil_mode": True}, 9, 1, 1),
        ({"input": (1, 1, 5), "window": (3,), "dilation": (2,), "pad_mode": "same"}, 5, 2, 2),
        ({"input": (1, 1, 6), "window": (3,), "stride": (2,), "pad_mode": "same"}, 3, 0, 1),
        ({"input": (1, 1, 6), "window": (3,), "stride": (2,), "pad_mode": "same_lower"}, 3, 1, 0),
        ({"input": (1, 1, 6), "window": (3,), "pad": (2,), "pad_mode": "valid"}, 4, 0, 0),
        ({"input": (1, 1, 2), "window": (3,)}, 0, 0, 0),
    ],
)
def test_output_sizes(values, output, pad, pad_end):
    config = config_of(**values)
    assert (config.output[2], config.pad, config.pad_end) == (output, (pad,), (pad_end,))


def test_an_index_type_must_keep_its_largest_value_free():
    assert config_of(input=(1, 1, 300), window=(255,)).index_type == "uint8"
    assert config_of(input=(1, 1, 300), window=(256,)).index_type == "uint16"
    narrow = make_case(OP, {"input": (1, 1, 16, 16), "index_mode": "image", "index_type": "uint8"})
    assert narrow.skip_reason == "uint8 is too narrow for image indices"


@seeded
@given(configs())
def test_forward_agrees_with_the_definition(config):
    x = np.random.default_rng(0).integers(-3, 4, config.input).astype(float)
    found, sizes = forward(config, x), config.input[2:]
    for n, c, *window in np.ndindex(config.output):
        reach = [
            [o * s - p + k * d for k in range(w)]
            for o, s, p, d, w in zip(
                window, config.stride, config.pad, config.dilation, config.window, strict=True
            )
        ]
        taps = list(itertools.product(*reach))
        real = [tap for tap in taps if all(0 <= at < size for at, size in zip(tap, sizes, strict=True))]
        here, values = (n, c, *window), [x[(n, c, *tap)] for tap in real]
        assert (
            np.broadcast_to(found["y"].bound, config.output)[here] < np.inf
            if real
            else found["y"].bound[here] == np.inf
        )
        if real and config.mode == "max":
            best = real[int(np.argmax(values))]
            index = taps.index(best) if config.index_mode == "mask" else np.ravel_multi_index(best, sizes)
            assert (found["y"].value[here], found["indices"].value[here]) == (max(values), index)
        elif real:
            ends = [size + max(end, 0) for size, end in zip(sizes, config.pad_end, strict=True)]
            padded = math.prod(sum(at < end for at in line) for line, end in zip(reach, ends, strict=True))
            assert found["y"].value[here] == sum(values) / (len(real) if config.mode == "avg" else padded)


@seeded
@given(configs())
def test_backward_is_the_adjoint_of_forward(config):
    rng = np.random.default_rng(1)
    x, dy = rng.normal(size=config.input), rng.normal(size=config.output)
    found = forward(config, x)
    y = np.where(np.isinf(found["y"].bound), 0, found["y"].value)
    dx = backward(config, x, dy).value
    assert (dx * x).sum() == pytest.approx((y * dy).sum(), abs=1e-9)
    if config.mode == "max":
        assert np.array_equal(backward(config, x, dy, indices=found["indices"].value).value, dx)


@seeded
@given(st.data())
def test_the_reference_agrees_with_pytorch(data):
    torch = pytest.importorskip("torch")
    rank, mode = data.draw(st.integers(1, 3)), data.draw(st.sampled_from(["max", "avg", "avg_in"]))
    window, stride = (data.draw(st.tuples(*[st.integers(1, 4)] * rank)) for _ in range(2))
    geometry = {"stride": stride, "ceil_mode": data.draw(st.booleans())}
    pad = tuple(data.draw(st.integers(0, size // 2)) for size in window)
    dilation = (data.draw(st.integers(1, 2)) if mode == "max" else 1,) * rank
    shape = (2, 2, *data.draw(st.tuples(*[st.integers(7, 10)] * rank)))
    config = config_of(
        input=shape, window=window, pad=pad, dilation=dilation, mode=mode, index_mode="image", **geometry
    )
    rng = np.random.default_rng(2)
    x, dy = rng.normal(size=config.input), rng.normal(size=config.output)
    theirs, found = torch.tensor(x, requires_grad=True), forward(config, x)
    pool = getattr(torch.nn.functional, f"{mode[:3]}_pool{rank}d")
    if mode == "max":
        y, indices = pool(theirs, window, padding=pad, dilation=dilation, return_indices=True, **geometry)
        assert np.array_equal(found["indices"].value, indices.numpy())
    else:
        y = pool(theirs, window, padding=pad, count_include_pad=mode == "avg_in", **geometry)
    y.backward(torch.tensor(dy))
    np.testing.assert_allclose(found["y"].value, y.detach().numpy(), rtol=0, atol=1e-13)
    np.testing.assert_allclose(backward(config, x, dy).value, theirs.grad.numpy(), rtol=0, atol=1e-13)


def real_places(config, window):
    """Each real tap's number and place, in row-major order."""
    axes = zip(window, config.stride, config.pad, config.dilation, config.window, strict=True)
    taps = itertools.product(*([o * s - p + k * d for k in range(w)] for o, s, p, d, w in axes))
    sizes = config.input[2:]
    return [
        (number, place)
        for number, place in enumerate(taps)
        if all(0 <= at < size for at, size in zip(place, sizes, strict=True))
    ]


@seeded
@given(configs(["max"], widest=5), st.booleans())
def test_maxima_among_nan_and_infinity_agree_with_the_definition(config, nan_wins):
    x = np.random.default_rng(3).choice([0, 1, 1, -2, np.nan, np.nan, -np.inf, -np.inf], config.input)
    y, indices = planes.window_maxima(config, x, config.index_mode == "mask", nan_wins)
    for n, c, *window in np.ndindex(config.output):
        taps = [tap for tap in real_places(config, window) if nan_wins or not np.isnan(x[n, c][tap[1]])]
        value, index = -np.inf, -1
        if taps:
            number, place = taps[np.argmax([x[n, c][place] for _, place in taps])]
            value = x[n, c][place]
            index = number if config.index_mode == "mask" else np.ravel_multi_index(place, x.shape[2:])
        assert np.array_equal((y[(n, c, *window)], indices[(n, c, *window)]), (value, index), equal_nan=True)


@seeded
@given(configs(["avg"], widest=5), st.booleans())
def test_sums_magnitudes_and_terms_agree_with_the_definition(config, spread):
    read, written = (config.output, config.input) if spread else (config.input, config.output)
    values = np.random.default_rng(4).choice([0, 0, 1, 3, -2] * 4 + [np.nan, np.inf], read)
    expected = np.zeros((3, *written))
    for n, c, *window in np.ndindex(config.output):
        for _, place in real_places(config, window):
            source, target = (window, place) if spread else (place, window)
            value = values[(n, c, *source)]
            expected[(slice(None), n, c, *target)] += (
                value,
                abs(value) if np.isfinite(value) else 0,
                value != 0,
            )
    np.testing.assert_array_equal(planes.window_sums(config, values, spread=spread), expected)


@seeded
@given(configs(["max"]))
def test_an_index_stands_for_a_real_element_of_its_window_or_for_none(config):
    count = math.prod(config.window if config.index_mode == "mask" else config.input[2:])
    indices = np.random.default_rng(5).choice([*range(-1, count + 2), 2.0**64], config.output)
    offsets = planes.offsets_of(config, indices, config.index_mode)
    for here in np.ndindex(config.output):
        real = {
            number: np.ravel_multi_index(at, config.input[2:]) for number, at in real_places(config, here[2:])
        }
        meanings = real if config.index_mode == "mask" else {offset: offset for offset in real.values()}
        assert offsets[here] == meanings.get(indices[here], -1)


@pytest.mark.parametrize(("index_mode", "indices"), [("mask", [1, 1, 1]), ("image", [0, 1, 2])])
def test_places_stay_exact_under_a_pad_that_no_float_holds(index_mode, indices):
    far = (2**60 + 1,)
    config = config_of(input=(1, 1, 3), pad=far, dilation=far, index_mode=index_mode)
    found = forward(config, [4, 6, 5])["indices"].value
    assert found.ravel().tolist() == indices
    assert planes.offsets_of(config, found, index_mode).ravel().tolist() == [0, 1, 2]


@pytest.mark.parametrize("window", [1, 3])
@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_a_maximum_keeps_the_sign_of_its_zero(window, zero):
    y = forward(config_of(input=(1, 1, 5, 40), window=(window,)), np.full(200, zero))["y"].value
    assert (np.signbit(y) == np.signbit(zero)).all()
