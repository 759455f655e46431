"""Functions as users write them, each with kernels that are right and kernels that are not."""

import os

import numpy as np
import torch
from torch.nn import functional

import kernsweep as ks

ROWS = {"x": "rows width"}


@ks.reference({**ROWS, "weight": "width", "eps": [1e-6, 1e-3]}, backward=True)
def rms(x, weight, eps):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + eps) * weight


def rms_right(a, b, c):
    return functional.rms_norm(a.float(), a.shape[-1:], b.float(), c).to(a.dtype)


def rms_fixed_epsilon(x, weight, eps):
    return rms_right(x, weight, 1e-5)


def rms_ignoring_strides(x, weight, eps):
    return rms_right(x.as_strided(x.shape, (x.shape[1], 1)), weight, eps)


def rms_wrong_gradient(x, weight, eps):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + eps).detach() * weight


def rms_no_gradient(x, weight, eps):
    return rms_right(x, weight, eps).detach()


def rms_truncating(x, weight, eps):
    exact = rms_right(x.float(), weight, eps)
    cut = (exact.detach().view(torch.int32) & -(2**16)).view(torch.float32)
    return (exact + (cut - exact.detach())).to(x.dtype)


def rms_spoiling_x(x, weight, eps):
    y = rms_right(x.clone(), weight, eps)
    x.data[0, 0] += 1
    return y


def rms_crashing(x, weight, eps):
    return os.abort() if len(x) == 3 else rms_right(x, weight, eps)


def rms_too_many(x, weight, eps):
    return rms_right(x, weight, eps), x


def rms_flattened(x, weight, eps):
    return rms_right(x, weight, eps).flatten()


def rms_in_double(x, weight, eps):
    return rms_right(x, weight, eps).double()


def rms_lacking_an_argument(x, weight):
    return x


@ks.reference({"p": "n", "m": "n", "g": "n", "rate": [0.5]})
def momentum(p, m, g, rate):
    m.mul_(0.9).add_(g)
    p.sub_(m, alpha=rate)


def momentum_right(p, m, g, rate):
    m.copy_(0.9 * m.float() + g)
    p.copy_(p.float() - rate * m.float())


def momentum_forgetting(p, m, g, rate):
    p.copy_(p.float() - rate * (0.9 * m.float() + g))


@ks.reference({"x": "n", "y": "n"}, backward=True)
def scale_in_place(x, y):
    return x.mul_(2) * y


def scale_in_place_right(x, y):
    return x.add_(x) * y


LABELS = ks.Input("rows", dtype=torch.int64, low=0, high="width")


@ks.reference({**ROWS, "labels": LABELS, "keep": ks.Input("rows", dtype="bool"), "cap": [None, 30.0]})
def scores(x, labels, keep, cap):
    x = x if cap is None else cap * torch.tanh(x / cap)
    loss = functional.cross_entropy(x, labels, reduction="none") * keep
    return {"loss": loss, "best": x.argmax(-1), "hit": labels > 1}


def scores_right(x, labels, keep, cap):
    wide = x.float() if cap is None else cap * torch.tanh(x.float() / cap)
    loss = torch.where(keep, wide.logsumexp(-1) - wide.gather(1, labels[:, None])[:, 0], 0)
    last_best = x.shape[1] - 1 - wide.flip(-1).argmax(-1)
    return {"hit": labels >= 2, "best": last_best, "loss": loss.to(x.dtype)}


def scores_ignoring_the_mask(x, labels, keep, cap):
    return scores_right(x, labels, torch.ones_like(keep), cap)


@ks.reference({"x": "n", "order": ks.Input("n", dtype="int32", make=lambda s, r: r.permutation(s["n"]))})
def scatter(x, order):
    return torch.zeros_like(x).index_copy(0, order.long(), x)


def scatter_right(x, order):
    return x[order.argsort()]


def scatter_gathering(x, order):
    return x[order]


@ks.reference(ROWS, dtype=["float32", "float16"])
def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def softmax_right(x):
    wide = x.astype(np.float64)
    return np.exp(wide - np.logaddexp.reduce(wide, -1, keepdims=True)).astype(x.dtype)


def softmax_from_zero(x):
    e = np.exp(x - np.maximum(x.max(-1, keepdims=True), 0))
    return e / e.sum(-1, keepdims=True)


@softmax.kernel(arrays="torch")
def softmax_in_torch(x):
    return x.softmax(-1)


class Gated(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(12, 6)
        self.register_buffer("shift", torch.arange(6.0))

    def forward(self, x):
        return functional.silu(self.linear(x)) + self.shift


class Renamed(torch.nn.Module):
    def __init__(self, bias_share=1.0):
        super().__init__()
        self.w, self.b = torch.nn.Parameter(torch.zeros(6, 12)), torch.nn.Parameter(torch.zeros(6))
        self.bias_share = bias_share

    def forward(self, x):
        return gated_right(x, self.w, self.b * self.bias_share)


gated = ks.reference(ROWS, backward=True)(Gated())
gated_renamed, gated_half_the_bias = Renamed(), Renamed(0.5)


def gated_right(x, linear_weight, linear_bias):
    z = x.float() @ linear_weight.float().T + linear_bias
    return (z * z.sigmoid() + torch.arange(6.0, device=x.device)).to(x.dtype)


@ks.reference({"x": "n"})
def noisy(x):
    return functional.dropout(x)


@ks.reference({"x": "n"})
def logarithm(x):
    return x.log()
