"""Planted faults and correct variants of the cross entropy."""

from typing import Any

import torch

from kernsweep.harness.opkit import Planter
from kernsweep.ops._shared.functions import as_if, upstream
from kernsweep.ops.cross_entropy import cross_entropy, with_torch

plant = Planter(cross_entropy)


def _is_plain(config: Any) -> bool:
    return config.reduction == "none" and not config.smoothing and not config.softcap


def _from_total(log_total: Any, logits: Any, labels: Any, _: str, ignore_index: int, *__: Any) -> Any:
    chosen = logits.float().gather(1, labels.clamp_min(0)[:, None])[:, 0]
    return torch.where(labels == ignore_index, 0, log_total - chosen)


@plant.fault("upstream-gradient", lambda config: config.reduction == "none")
def one_upstream_gradient(*given: Any) -> Any:
    """Gives every token the first one's upstream gradient."""
    return upstream(cross_entropy(*given), lambda dy: dy[:1].expand_as(dy))


@plant.fault("upstream-gradient", lambda config: config.reduction != "none")
def upstream_gradient_taken_as_one(*given: Any) -> Any:
    """Assumes that nothing scales the loss."""
    return upstream(cross_entropy(*given), torch.ones_like)


@plant.fault("divisor", lambda config: config.reduction == "mean")
def mean_counts_ignored_tokens(logits: Any, labels: Any, _: str, *rest: Any) -> Any:
    """Divides by all the rows."""
    return cross_entropy(logits, labels, "sum", *rest) / len(labels)


@plant.fault("optional-argument", lambda config: not config.logits_grad)
def no_loss_without_a_gradient(logits: Any, *rest: Any) -> Any:
    """Works out the loss only on the way to the gradient."""
    return cross_entropy(logits, *rest) * logits.requires_grad


@plant.fault("optional-argument", lambda config: config.ignore_index >= 0)
def only_negative_labels_ignored(logits: Any, labels: Any, reduction: str, _: int, *rest: Any) -> Any:
    """Takes no notice of an ignore_index that is a class."""
    return cross_entropy(logits, labels, reduction, -100, *rest)


@plant.fault("divisor", lambda config: config.smoothing and config.vocab > 1)
def smoothing_spares_the_label(logits: Any, *rest: Any) -> Any:
    """Spreads the smoothing over the other classes alone."""
    *others, smoothing, softcap = rest
    return cross_entropy(logits, *others, smoothing * logits.shape[1] / (logits.shape[1] - 1), softcap)


@plant.fault("formula", lambda config: config.softcap)
def gradient_skips_the_softcap(logits: Any, *rest: Any) -> Any:
    """Backward leaves out the slope of tanh."""
    *others, softcap = rest
    return cross_entropy(as_if(logits.float(), (logits.float() / softcap).tanh() * softcap), *others, 0)


@plant.fault("index-encoding", lambda config: config.vocab > 2**16)
def labels_in_16_bits(logits: Any, labels: Any, *rest: Any) -> Any:
    """Keeps a label in 16 bits."""
    return cross_entropy(logits, labels.fmod(2**16), *rest)


@plant.fault("max-init", _is_plain)
def maximum_starts_at_zero(logits: Any, *rest: Any) -> Any:
    """The exponentials of a row far below zero all underflow."""
    top = logits.detach().float().amax(1).clamp_min(0)
    return _from_total(top + (logits - top[:, None]).exp().sum(1).log(), logits, *rest)


@plant.fault("overlap-or-race", lambda config: _is_plain(config) and config.vocab > 1024)
def last_warp_comes_late(logits: Any, *rest: Any) -> Any:
    """For want of a barrier, the sum of a long row lacks the share of its last warp."""
    arrived = torch.arange(logits.shape[1], device=logits.device) % 1024 < 992
    return _from_total(logits[:, arrived].float().logsumexp(1), logits, *rest)


@plant.fault("tail", lambda config: _is_plain(config) and config.vocab > 1024 and config.dtype == "bfloat16")
def last_logit_lost(logits: Any, *rest: Any) -> Any:
    """In bfloat16, the sum of a long row lacks its last term."""
    wide = logits.float()
    return _from_total(as_if(wide.logsumexp(1), wide[:, :-1].logsumexp(1)), logits, *rest)


@plant.fault("nan-inf", _is_plain)
def masked_first_logit(logits: Any, *rest: Any) -> Any:
    """A running sum is rescaled by exp(old maximum - new), which is NaN while both are -inf."""
    first = logits.detach()[:, 0].float()
    return _from_total(logits.float().logsumexp(1) + (first - first), logits, *rest)


@plant.variant()
def pytorchs_own(*given: Any) -> Any:
    """In float32."""
    return with_torch.forward(*given)


@plant.variant(lambda config: config.logits_grad and config.reduction != "none", overwrites=["logits"])
def gradient_stored_in_the_logits(logits: Any, *rest: Any) -> Any:
    """Forward leaves the gradient in the logits, rounded, and backward scales it in their type."""
    copy = logits.detach().clone().requires_grad_()
    loss = with_torch.forward(copy, *rest)
    stored, carrier = logits.detach().copy_(torch.autograd.grad(loss, copy)[0]), logits.clone()
    return as_if(upstream(carrier, lambda dy: dy * stored).float().sum(), loss)
