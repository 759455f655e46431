"""The loop that people write today: the kernel against PyTorch in float64 on its device, with assert_close.

python benchmarks/plain_loop.py CASES.json DEVICE
"""

import json
import sys

import torch
from torch.nn import functional

torch.backends.cudnn.allow_tf32 = False
# The defaults fail PyTorch's own long sums, and a failure would add the time of its message.
TOLERANCES = {"rtol": 1e-2, "atol": 1.0}


def pooling(case):
    geometry = case["window"], case["stride"], case["pad"]
    if case["mode"] == "max":
        return lambda x: functional.max_pool2d(x, *geometry), []
    return lambda x: functional.avg_pool2d(x, *geometry, count_include_pad=case["mode"] == "avg_in"), []


def softmax(case):
    return lambda x: (torch.log_softmax if case.get("log") else torch.softmax)(x, -1), []


def layernorm(case):
    row = case["input"][-1:]
    if case.get("rms"):
        return lambda x, weight: functional.rms_norm(x, row, weight, 1e-5), [row]
    return lambda x, weight, bias: functional.layer_norm(x, row, weight, bias), [row, row]


def batchnorm(case):
    return lambda x, *both: functional.batch_norm(x, None, None, *both, training=True), [
        case["input"][1:2]
    ] * 2


def activation(case):
    return getattr(functional, case["mode"]), []


def reduce(case):
    return lambda x: x.sum(case["axes"]), []


def convolution(case):
    weight = [case["filters"], case["input"][1], case["window"], case["window"]]
    return lambda x, weight: functional.conv2d(x, weight, padding=case["pad"]), [weight]


OPS = {one.__name__: one for one in (pooling, softmax, layernorm, batchnorm, activation, reduce, convolution)}


def check(op, case, device):
    function, parameters = OPS[op](case)
    has_backward, dtype = op != "reduce", getattr(torch, case.get("dtype", "float32"))
    inputs = [torch.randn(shape, device=device, dtype=dtype) for shape in (case["input"], *parameters)]
    exact = [one.double().requires_grad_(has_backward) for one in inputs]
    expected, y = function(*exact), function(*(one.requires_grad_(has_backward) for one in inputs))
    pairs = [(y.detach(), expected.detach())]
    if has_backward:
        dy = torch.randn_like(y)
        expected.backward(dy.double())
        y.backward(dy)
        pairs += [(one.grad, other.grad) for one, other in zip(inputs, exact, strict=True)]
    for got, wanted in pairs:
        torch.testing.assert_close(got, wanted.to(dtype), **TOLERANCES)


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        for case in json.load(file):
            check("pooling", case, sys.argv[2])
