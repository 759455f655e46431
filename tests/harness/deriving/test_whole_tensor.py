"""Errors too small for one element to show, and what a failure says."""

import re

import pytest
import torch
import torch.nn.functional as F


def gated(a, b):
    return F.silu(a) * b


def in_float32(change):
    return lambda a, b: change(gated(a.float(), b.float())).bfloat16()


@pytest.fixture
def made(trial):
    return trial(gated, *(torch.rand(2, 16384) * 2 + 0.5).bfloat16())


def test_a_scale_error_of_half_an_ulp_is_seen_and_measured(made):
    said = made.objection(in_float32(lambda y: y * 1.003))
    assert float(re.match(r"as a whole it is too large by ([\d.]+)%", said)[1]) == pytest.approx(
        0.3, abs=0.02
    )


def test_a_bias_is_seen_in_data_of_both_signs(trial):
    b = (torch.rand(16384) + 1) * torch.randn(16384).sign()
    made = trial(gated, (torch.rand(16384) + 1).bfloat16(), b.bfloat16())
    assert "biased by +0.004" in made.objection(in_float32(lambda y: y + 0.0045))


def test_truncation_is_named(made):
    said = made.objection(in_float32(lambda y: (y.view(torch.int32) & -(1 << 16)).view(torch.float32)))
    assert "too small" in said
    assert "truncation to bfloat16" in said


@pytest.mark.parametrize("distinct", [1, 2, 7, 1000])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_equal_values_err_alike_and_that_is_no_bias(trial, distinct, dtype):
    made = trial(gated, *(torch.rand(2, distinct) + 0.5).repeat(1, 8192 // distinct).to(dtype))
    assert made.objection(gated) is None


def test_a_rounded_constant_is_no_scale_error(trial):
    made = trial(lambda x: x * 0.3, torch.randn(65536).bfloat16())
    assert made.objection(lambda x: x * torch.tensor(0.3).bfloat16()) is None


def test_a_failure_is_given_in_ulps_and_in_norm(trial):
    said = trial(lambda x: x * 2, torch.ones(4).half()).objection(lambda x: x * 2.0625)
    assert said.startswith("it is up to 32 ulps of float16 off, where 2.2 are allowed, and 3.1% off in norm")


def test_ulps_are_not_those_of_zero_in_a_result_that_is_mostly_zero(trial):
    said = trial(torch.relu, torch.tensor([-1.0, -1, -1, 1]).half()).objection(torch.abs)
    assert said.startswith("it is up to 1020 ulps")


def _in_tf32(a, b):
    a, b = ((x.view(torch.int32) & -(1 << 13)).view(torch.float32) for x in (a, b))
    return a @ b


def _summed_in_16_bits(a, b):
    return sum((a[:, at : at + 1] * b[at] for at in range(len(b))), torch.zeros((), dtype=a.dtype))


@pytest.mark.parametrize(
    ("dtype", "kernel", "named", "declared"),
    [
        (torch.float32, _in_tf32, "TF32 products", {"tf32": True}),
        (torch.float16, _summed_in_16_bits, "16-bit sums", {"accumulate": "input"}),
    ],
)
def test_a_lower_precision_is_named_and_passes_once_declared(trial, dtype, kernel, named, declared):
    given = torch.rand(16, 512).to(dtype), torch.rand(512, 16).to(dtype)
    assert named in trial(torch.mm, *given).objection(kernel)
    assert trial(torch.mm, *given, **declared).objection(kernel) is None


def test_a_plain_fault_is_not_put_down_to_precision(trial):
    made = trial(torch.mm, torch.randn(16, 16), torch.randn(16, 16))
    assert "would explain" not in made.objection(lambda a, b: a @ b.T)
