"""The simpler bound of a NumPy or JAX reference."""

import numpy as np
import pytest
import torch

from kernsweep.harness.deriving.problem import Refused
from kernsweep.harness.deriving.widening import call_wide_in_jax


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_numpy_reference_tells_right_from_wrong(trial, dtype):
    made = trial(softmax, torch.randn(33, 7).to(dtype), library="numpy")
    assert made.problem.method == "sampled"
    assert made.objection(lambda x: x.softmax(-1)) is None
    assert made.objection(lambda x: x.softmax(0))


def test_a_jax_reference_gives_gradients(trial):
    jax = pytest.importorskip("jax")
    made = trial(jax.nn.silu, torch.randn(99), backward=True, library="jax")
    assert made.objection(torch.nn.functional.silu) is None
    assert made.objection(lambda x: x * x.sigmoid().detach())


@pytest.mark.parametrize(
    ("function", "options", "said"),
    [
        (lambda x: x + np.random.default_rng().random(), {}, "random"),
        (softmax, {"strict": True}, "strict needs"),
        (softmax, {"backward": True}, "no gradients"),
    ],
)
def test_what_cannot_be_sampled_is_refused(trial, function, options, said):
    with pytest.raises(Refused, match=said):
        trial(function, torch.randn(4, 4), library="numpy", **options)


def test_another_formula_may_round_differently_where_a_result_cancels(trial):
    made = trial(lambda x: x / np.sqrt(x * x + 1e-6) - 1, torch.rand(200_000) + 0.5, library="numpy")
    assert made.objection(lambda x: x * (x * x + 1e-6).rsqrt() - 1) is None
    assert made.objection(lambda x: x * (x * x + 1e-4).rsqrt() - 1)


def test_a_tail_may_be_lost_beside_larger_results(trial):
    made = trial(lambda x: x / (1 + np.exp(-x)), torch.linspace(-30, 30, 999), library="numpy")
    assert made.objection(lambda x: x * (0.5 + 0.5 * (x / 2).tanh())) is None
    assert made.objection(lambda x: x * x.sigmoid() * (x > -10))


def test_a_tie_that_rounding_makes_may_fall_either_way(trial):
    x = torch.tensor([[20.0, 25.0], [1.0, 2.0]])
    made = trial(lambda x: (1 / (1 + np.exp(-x))).argmax(-1), x, library="numpy")
    assert [made.passes(torch.tensor(one)) for one in ([0, 1], [1, 1], [1, 0])] == [True, True, False]


@pytest.mark.parametrize("library", ["numpy", "jax"])
def test_a_cast_to_float32_does_not_put_the_references_own_error_in_the_answer(trial, library):
    xp = pytest.importorskip("jax.numpy" if library == "jax" else "numpy")

    def cancelling(x):
        x = xp.where(x > 0, x, -x).astype(xp.float32)
        return xp.log(xp.exp(x).mean(-1)) - x.mean(-1)

    x = torch.rand(3, 7) / 256
    made = trial(cancelling, x, library=library)
    exact = x.double().exp().mean(-1).log() - x.double().mean(-1)
    assert torch.allclose(made.output.value, exact, rtol=1e-6, atol=0)
    assert made.passes(exact.float()) and made.passes(x.exp().mean(-1).log() - x.mean(-1))
    assert not made.passes(exact.float() + 1e-5)


def test_jax_keeps_its_loops_scatters_and_own_gradients_when_casts_are_left_out():
    jax = pytest.importorskip("jax")

    @jax.value_and_grad
    def function(x):
        y = jax.checkpoint(jax.nn.relu)(jax.nn.softplus(x.astype("float32")))
        return jax.lax.scan(lambda total, one: (total + one,) * 2, y[0], y)[1].at[0].add(y @ y).sum()

    with jax.enable_x64(True):
        x = jax.numpy.array([0.5, -1.0])
        for wide, own in zip(call_wide_in_jax(function, x), function(x), strict=True):
            assert wide.dtype == np.float64 and np.allclose(wide, own)
