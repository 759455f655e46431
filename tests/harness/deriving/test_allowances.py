"""What each element is allowed."""

import math

import pytest
import torch
import torch.nn.functional as F

from kernsweep.harness.deriving.problem import Key

TYPES = torch.float32, torch.float16, torch.bfloat16


def rms(x, weight):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6) * weight


def widened(function):
    return lambda *given: function(*(x.float() for x in given)).to(given[0].dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_the_values_are_those_of_float64_and_so_are_the_gradients(trial, dtype):
    made = trial(rms, torch.randn(5, 33).to(dtype), torch.randn(33).to(dtype), backward=True)
    x, weight = (one.double().requires_grad_() for one in made.tensors)
    y = rms(x, weight)
    y.backward(made.seeds[0].double())
    for derived, exact in ((made.output, y), (made.gradient(0), x.grad), (made.gradient(1), weight.grad)):
        torch.testing.assert_close(derived.value, exact.detach(), rtol=1e-12, atol=1e-12)
        assert derived.dtype == str(dtype).removeprefix("torch.")


@pytest.mark.parametrize("dtype", TYPES)
def test_rounding_every_step_passes_as_does_rounding_once(trial, dtype):
    made = trial(rms, torch.randn(64, 129).to(dtype), torch.randn(129).to(dtype), backward=True)
    assert made.objection(rms) is None
    assert made.objection(widened(rms)) is None
    assert made.objection(lambda x, weight: rms(x, weight.roll(1)))
    assert made.objection(lambda x, weight: rms(x, weight.detach() + 0 * weight))


def test_one_product_is_allowed_six_deviations_of_one_rounding(trial):
    made = trial(torch.mul, torch.tensor([3.0]), torch.tensor([5.0]))
    assert made.output.bound.item() == pytest.approx(6 * 15 * 2**-24 / math.sqrt(3))


@pytest.mark.parametrize(
    "function",
    [lambda x: x.T.flip(0), lambda x: torch.cat([x, -x]).tril(), torch.relu, lambda x: x.amax(0), torch.abs],
)
def test_what_only_moves_values_is_exact(trial, function):
    assert not trial(function, torch.randn(4, 5).half()).output.bound.any()


def test_what_cancels_inside_is_allowed_for(trial):
    made = trial(lambda x: (x + 1000) - 1000, torch.tensor([0.1]).half())
    assert made.passes(torch.zeros(1).half())
    assert not made.passes(torch.tensor([8.0]).half())


@pytest.mark.parametrize("terms", [torch.full((65537,), 0.1), torch.linspace(-1, 1, 65537) ** 3])
def test_a_sum_may_be_taken_in_sequence(trial, terms):
    made = trial(torch.sum, terms)
    assert made.passes(torch.as_tensor(terms.numpy().cumsum()[-1]))


def test_zeros_in_a_sum_widen_nothing(trial):
    few, many = (trial(torch.sum, F.pad(torch.arange(1.0, 9), (0, zeros))) for zeros in (0, 65536))
    assert few.output.bound == many.output.bound


def test_strict_holds_a_kernel_to_the_types_of_the_reference(trial):
    given = torch.randn(64, 129).bfloat16(), torch.randn(129).bfloat16()
    assert trial(widened(rms), *given).objection(rms) is None
    strict = trial(widened(rms), *given, strict=True)
    assert "intermediates in bfloat16 would explain this" in strict.objection(rms)
    assert strict.objection(widened(rms)) is None


def test_a_cast_to_8_bits_may_not_be_left_out(trial):
    made = trial(lambda x: x.to(torch.float8_e4m3fn).float(), torch.tensor([1.05, 3.3]))
    assert made.output.value.tolist() == [1.0, 3.25]
    assert made.objection(torch.clone)


def test_an_input_that_is_written_through_a_view_is_a_result(trial):
    def halve_a_row(x):
        x[1].mul_(0.5)
        return x.sum()

    x = torch.ones(2, 2)
    made = trial(halve_a_row, x)
    changed = made.derived[Key("changed", "0")]
    assert (changed.value.tolist(), made.output.value.item()) == ([[1, 1], [0.5, 0.5]], 3)
    assert (changed.bound > 0).tolist() == [[False, False], [True, True]]
    assert x.sum() == 4


@pytest.mark.parametrize(
    ("function", "values"),
    [
        (torch.exp, [1.0, 12.0]),
        (lambda x: x.square() / 1000, [1.0, 300.0]),
        (torch.log, [2.0, -1.0]),
        (torch.reciprocal, [2.0, 0.0]),
        (lambda x: (x * x).tanh(), [0.5, 300.0]),
    ],
)
def test_nothing_is_required_where_the_reference_overflows_or_leaves_its_domain(trial, function, values):
    made = trial(function, torch.tensor(values).half())
    right = function(made.tensors[0])
    assert made.output.unjudged == 1
    assert made.passes(torch.stack([right[0], torch.tensor(math.nan)]))
    assert not made.passes(torch.stack([right[0] * 1.1, right[1]]))


def test_a_nan_or_an_infinity_that_an_input_brings_is_required(trial):
    made = trial(lambda x: x * 2, torch.tensor([math.nan, math.inf, 1]))
    assert made.output.unjudged == 0
    assert made.objection(lambda x: x * 2) is None
    assert made.objection(lambda x: x.nan_to_num() * 2) is not None


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("lowest", [True, False])
def test_a_mask_leaves_a_softmax_judged(trial, dtype, lowest):
    mask = torch.tensor([0, 0, torch.finfo(dtype).min if lowest else -math.inf, 0], dtype=dtype)
    made = trial(lambda x: (x * 3 + mask).softmax(-1), (torch.randn(9, 4) * 2 - 8).to(dtype), backward=True)
    assert made.output.unjudged == made.gradient(0).unjudged == 0
    assert made.objection(made.problem.function) is None
    assert made.objection(lambda x: (x * 3).softmax(-1))


def test_integers_are_exact(trial):
    made = trial(lambda x: (x * 3 // 2).cumsum(0), torch.tensor([2**58 + 1, 7]))
    assert made.output.value.tolist() == [3 * 2**57 + 1, 3 * 2**57 + 11]
    assert not made.output.bound.any()


@pytest.mark.parametrize("dtype", TYPES[1:])
def test_a_table_stays_in_float32_until_it_meets_the_data(trial, dtype):
    def rotate(x, positions=torch.float32, table=torch.float32):
        angles = torch.arange(4096).to(positions).float()[:, None] * 0.1 ** torch.arange(2.0)
        return (x * angles.cos().to(table)).to(dtype)

    made = trial(rotate, torch.randn(4096, 2).to(dtype), backward=True)
    assert made.objection(rotate) is None
    assert made.objection(lambda x: rotate(x, table=dtype)) is None
    assert made.objection(lambda x: rotate(x, positions=dtype))


def test_a_float32_scale_may_be_rounded_where_it_meets_the_data(trial):
    made = trial(
        lambda x, scale: (x * scale).bfloat16(), torch.randn(9999).bfloat16(), torch.tensor([1.0039])
    )
    assert made.objection(lambda x, scale: x * scale.bfloat16()) is None
    assert made.objection(lambda x, scale: (x * scale * 1.02).bfloat16())


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("scale", [1, 30, 140])
def test_flash_attention_may_recompute_its_probabilities(trial, dtype, scale):
    def attention(q, k, v):
        return (q * q.shape[-1] ** -0.5 @ k.mT).softmax(-1) @ v

    made = trial(attention, *(torch.randn(3, 1, 2, 33, 136) * scale).to(dtype), backward=True)
    assert made.objection(F.scaled_dot_product_attention) is None
    assert made.objection(lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True))


def _in_slices(x, weight, bias, slices=4):
    pairs = zip(x.chunk(slices, 1), weight.chunk(slices, 1), strict=True)
    return sum((a.float() @ b.float().T).to(x.dtype).float() for a, b in pairs).to(x.dtype) + bias


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("dtype", TYPES[1:])
def test_a_long_product_may_be_split_into_slices_of_16_bits(trial, dtype, strict):
    x, weight = (
        torch.rand(2, 31, 1024) + torch.stack([torch.linspace(-4, 3, 1024), torch.ones(1024)])[:, None]
    )
    made = trial(F.linear, x.to(dtype), weight.to(dtype), torch.zeros(31, dtype=dtype), strict=strict)
    assert made.objection(_in_slices) is None
    assert made.objection(lambda x, weight, bias: F.linear(x[:, 64:], weight[:, 64:], bias))


def test_a_slice_may_overflow_only_if_the_reference_multiplies_in_float16(trial):
    x, weight = (
        torch.tensor([[20.0] * 256 + [-20.0] * 256, [1.0] * 512]).half(),
        torch.full((1, 512), 40.0).half(),
    )
    given = x, weight, torch.ones(1).half()
    made = trial(F.linear, *given)
    assert (made.output.unjudged, made.objection(_in_slices)) == (1, None)
    assert trial(lambda *all: F.linear(*(one.float() for one in all)).half(), *given).objection(_in_slices)


def test_only_strict_holds_a_float32_result_to_float32(trial):
    def scale(x):
        return x.float().abs().amax(-1) / 127

    x = torch.randn(9, 33).bfloat16()
    assert trial(scale, x).objection(lambda x: scale(x).bfloat16().float()) is None
    assert trial(scale, x, strict=True).objection(lambda x: scale(x).bfloat16().float())
