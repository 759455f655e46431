"""The plain loop's own kernel, PyTorch's max pooling, declared as a user would: with no option."""

from torch.nn.functional import max_pool2d

import kernsweep as ks


@ks.kernel("pooling.forward", arrays="torch")
def forward(config, x):
    return max_pool2d(x, config.window, config.stride, config.pad)


@ks.kernel("pooling.backward", arrays="torch")
def backward(config, x, dy):
    forward(config, x.requires_grad_()).backward(dy)
    return x.grad
