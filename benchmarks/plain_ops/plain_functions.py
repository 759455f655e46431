"""The shipped ops, written as a user would write them. Their tensors are named as the ops' are."""

import torch
from torch.nn import functional

import kernsweep as ks

_ACTIVATIONS = {
    "relu": torch.relu,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "gelu": functional.gelu,
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "silu": functional.silu,
}
_MEAN_AND_SUMS = {"sum": torch.sum, "mean": torch.mean, "product": torch.prod}
_CHANNELS = ks.Input("channels", dtype="float32")


@ks.reference({"x": "rows width", "mode": [*_ACTIVATIONS, "leaky_relu"], "slope": [0.01, 1.5]}, backward=True)
def activation(x, mode, slope):
    return functional.leaky_relu(x, slope) if mode == "leaky_relu" else _ACTIVATIONS[mode](x)


@ks.reference({"x": "outer length inner", "log": [False, True]}, backward=True)
def softmax(x, log):
    return x.log_softmax(1) if log else x.softmax(1)


@ks.reference(
    {"x": "rows width", "weight": "width", "bias": "width", "epsilon": [1e-5, 1e-2], "rms": [False, True]},
    backward=True,
)
def layernorm(x, weight, bias, epsilon, rms):
    mean = None if rms else x.float().mean(-1, keepdim=True)
    centred = x.float() if rms else x.float() - mean
    rstd = torch.rsqrt(centred.square().mean(-1, keepdim=True) + epsilon)
    return (centred * rstd * weight + bias).to(x.dtype), None if rms else mean.detach(), rstd.detach()


@ks.reference(
    {
        "x": "samples channels length",
        "weight": _CHANNELS,
        "bias": _CHANNELS,
        "running_mean": ks.Input("channels", dtype="float32", grad=False),
        "running_var": ks.Input("channels", dtype="float32", grad=False, low=0),
        "training": [True, False],
        "epsilon": [1e-5, 1e-2],
        "momentum": [0.1, 0.75],
    },
    backward=True,
)
def batchnorm(x, weight, bias, running_mean, running_var, training, epsilon, momentum):
    count, wide = x.numel() // x.shape[1], x.float()
    mean = wide.mean((0, 2)) if training else running_mean
    variance = (wide - mean[:, None]).square().mean((0, 2)) if training else running_var
    rstd = torch.rsqrt(variance + epsilon)
    y = ((wide - mean[:, None]) * (rstd * weight)[:, None] + bias[:, None]).to(x.dtype)
    if not training:
        return y.detach()
    mean, variance = mean.detach(), variance.detach() * count / (count - 1)
    return y, mean, rstd.detach(), running_mean.lerp(mean, momentum), running_var.lerp(variance, momentum)


@ks.reference(
    {"x": "outer length inner", "mode": [*_MEAN_AND_SUMS, "min", "max", "norm1", "norm2", "norm_inf"]}
)
def reduce(x, mode):
    if mode in _MEAN_AND_SUMS:
        return _MEAN_AND_SUMS[mode](x, 1, keepdim=True)
    if mode in ("norm1", "norm2"):
        return torch.linalg.vector_norm(x, int(mode[-1]), 1, keepdim=True)
    return x.min(1, keepdim=True) if mode == "min" else (x if mode == "max" else x.abs()).max(1, keepdim=True)


@ks.reference(
    {
        "x": "samples groups*channels height width",
        "weight": "groups*filters channels 3 2",
        "groups": [1, 3],
        "stride": [(1, 1), (2, 3)],
        "pad": [(0, 0), (2, 1)],
        "dilation": [(1, 1), (1, 2)],
    },
    sizes=dict.fromkeys(("samples", "channels", "filters", "height", "width"), ks.Size(max=129)),
    backward=True,
)
def convolution(x, weight, groups, stride, pad, dilation):
    return functional.conv2d(x, weight, None, stride, pad, dilation, groups)


@ks.reference(
    {
        "x": "samples channels height width",
        "mode": ["max", "avg", "avg_in"],
        "window": [(3, 3), (2, 5)],
        "stride": [(1, 1), (2, 3)],
        "pad": [(0, 0), (1, 1)],
        "ceil_mode": [False, True],
    },
    sizes=dict.fromkeys(("samples", "channels", "height", "width"), ks.Size(max=129)),
    backward=True,
)
def pooling(x, mode, window, stride, pad, ceil_mode):
    if mode == "max":
        return functional.max_pool2d(x, window, stride, pad, ceil_mode=ceil_mode, return_indices=True)
    return functional.avg_pool2d(x, window, stride, pad, ceil_mode, count_include_pad=mode == "avg_in")
