"""What has no bound is refused by name."""

import pytest
import torch
import torch.nn.functional as F

from kernsweep.harness.deriving.problem import Refused


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda x: x + torch.rand_like(x), "random: it calls aten.rand_like"),
        (lambda x: x + torch.randn(4), "random: it calls aten.randn"),
        (lambda x: x[torch.randperm(4)], "random: it calls aten.randperm"),
        (lambda x: F.dropout(x, 0.5), "random"),
        (lambda x: F.scaled_dot_product_attention(*[x[None, None]] * 3, dropout_p=0.1), "random"),
        (lambda x: torch.linalg.eigvalsh(x), "no bound for aten._linalg_eigh"),
        (lambda x: torch.native_dropout(x, 0.5, True), "random"),
        (lambda x: x.clone().resize_(3), "no bound for aten.resize"),
        (lambda x: x.view(torch.int32), "reads the bits"),
        (lambda x: x * x.sum().item(), r"item\(\)"),
        (lambda x: torch.from_numpy(x.numpy()), r"numpy\(\)"),
        (lambda x: torch.fft.fft(x), "complex numbers"),
        (lambda x: torch.tensor_split(x, torch.tensor([1, 3])), "as tensor_split does"),
        (lambda x: setattr(x, "data", x * 2), "assigns to a tensor's data"),
        (lambda x: x.shape[0], "returned a int"),
    ],
)
def test_the_refusal_names_its_cause(trial, function, said):
    with pytest.raises(Refused, match=said):
        trial(function, torch.randn(4, 4))


def test_dropout_that_is_switched_off_is_not_random(trial):
    assert not trial(lambda x: F.dropout(x, 0.5, training=False), torch.randn(4)).output.bound.any()
