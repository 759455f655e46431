"""Each family of rules lets PyTorch's own kernel pass, and not one that is slightly off."""

import pytest
import torch
import torch.nn.functional as F

PLACES = torch.tensor([3, 0, 3, 1])
OPERATORS = {
    "convolution": lambda x, w: F.conv2d(x, w[:, :, :3, :2], w[:, 0, 0, 0], stride=2, padding=1),
    "transposed": lambda x, w: F.conv_transpose2d(x, w[:, :, :2, :2], groups=2),
    "cumsum": lambda x, w: (x * w).cumsum(-1),
    "cumprod": lambda x, w: (x * w).cumprod(1),
    "logcumsumexp": lambda x, w: (x + w).logcumsumexp(2),
    "cummax": lambda x, w: (x * w).cummax(2).values,
    "pooling": lambda x, w: F.max_pool2d(x, 3, 2, 1) * F.avg_pool2d(w, 3, 2, 1),
    "interpolation": lambda x, w: F.interpolate(x * w, (7, 9), mode="bilinear"),
    "padding": lambda x, w: F.pad(x[None], [1] * 6, "reflect") * F.pad(w[None], [1] * 6, "replicate"),
    "batch_norm": lambda x, w: F.batch_norm(x, w[0, :, 0, 0].detach(), torch.ones(4)) * w,
    "index_add": lambda x, w: x.index_add(0, PLACES, w, alpha=0.3),
    "take": lambda x, w: (x * w).take(PLACES),
    "addbmm": lambda x, w: x[0, 0].addbmm(x[1], w[0, :, :1].expand(4, 6, 6), alpha=0.3),
    "cdist": lambda x, w: torch.cdist(x, w) + torch.cdist(x, w, 1) + torch.cdist(x, w, 3),
    "logic": lambda x, w: torch.where((x > 0) ^ ((w > 0) | (x > 1)), x, w),
    "copy": lambda x, w: torch.empty_strided(x.shape, (1, 4, 16, 80)).copy_(x * w),
    "fft": lambda x, w: torch.fft.irfft(torch.fft.rfft(x) * torch.fft.rfft(w)),
}


@pytest.mark.parametrize("name", OPERATORS)
def test_results_and_gradients_are_bounded(trial, name):
    function = OPERATORS[name]
    made = trial(function, *torch.randn(2, 4, 4, 5, 6), backward=True)
    assert made.objection(function) is None
    assert made.objection(lambda *given: function(*given) * 1.001)
    assert made.objection(lambda x, w: function(x + (x - x.detach()) / 1000, w))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.pdist(x[0, 0]),
        lambda x: torch.ops.aten.copy(x, x[0] * 3),
        lambda x: torch.ops.aten._native_batch_norm_legit_no_training(
            x, None, None, x[0, :, 0, 0], torch.ones(4), 0.1, 1e-5
        )[0],
        lambda x: F.grid_sample(x, x[..., :2].tanh(), align_corners=False),
    ],
)
def test_these_are_bounded_without_their_gradients(trial, function):
    made = trial(function, torch.randn(4, 4, 5, 6))
    assert made.objection(function) is None
    assert made.objection(lambda x: function(x) * 1.001)
