"""Compound operations that PyTorch does not decompose, or not in the form that kernels compute."""

import math
from typing import Any

import torch

from kernsweep.harness.deriving.problem import Refused, Tensor
from kernsweep.harness.deriving.rules.table import decomposition


def _widened(x: Tensor) -> Tensor:
    """PyTorch computes a compound operation in float32 at least, so it does not overflow inside."""
    return x.to(torch.promote_types(x.dtype, torch.float32))


@decomposition("var_mean")
def _variance_and_mean(x: Tensor, dim: Any = None, *, correction: Any = None, keepdim: bool = False) -> Any:
    wide, dims = _widened(x), list(dim or range(x.dim()))
    mean = wide.mean(dims, keepdim=True)
    count = math.prod(x.shape[one] for one in dims) if x.dim() else 1
    variance = (wide - mean).square().sum(dims, keepdim) / max(
        count - (1 if correction is None else correction), 0
    )
    return variance.to(x.dtype), mean.view(variance.shape).to(x.dtype)


decomposition("var")(lambda x, *dim, **how: _variance_and_mean(x, *dim, **how)[0])


@decomposition("softplus")
def _softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    """With log(1 + e), as most kernels have it, and not log1p."""
    scaled = _widened(x) * beta
    return torch.where(scaled > threshold, x, (1 + scaled.clamp_max(threshold).exp()).log() / beta).to(
        x.dtype
    )


@decomposition("elu")
def _elu(x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    """With exp(x) - 1, as most kernels have it, and not expm1."""
    wide = _widened(x)
    below = ((wide.clamp_max(0) * input_scale).exp() - 1) * (alpha * scale)
    return torch.where(wide > 0, wide * scale, below).to(x.dtype)


@decomposition("remainder")
def _remainder(a: Any, b: Any) -> Any:
    return a - b * (a / b).floor() if torch.result_type(a, b).is_floating_point else NotImplemented


@decomposition("fmod")
def _fmod(a: Any, b: Any) -> Any:
    return a - b * (a / b).trunc() if torch.result_type(a, b).is_floating_point else NotImplemented


@decomposition("floor_divide")
def _floor_divide(a: Any, b: Any) -> Any:
    return (a / b).floor() if torch.result_type(a, b).is_floating_point else NotImplemented


decomposition("hypot")(
    lambda a, b: (_widened(a).square() + _widened(b).square()).sqrt().to(torch.result_type(a, b))
)
decomposition("any")(
    lambda x, *how: NotImplemented if x.dtype == torch.bool else torch.ops.aten.any(x.bool(), *how)
)
decomposition("all")(
    lambda x, *how: NotImplemented if x.dtype == torch.bool else torch.ops.aten.all(x.bool(), *how)
)
decomposition("nonzero")(lambda x: NotImplemented if x.dtype == torch.bool else x.bool().nonzero())
decomposition("_cdist_forward")(
    lambda a, b, p, _: torch.linalg.vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), p, -1)
)


@decomposition("_cdist_backward")
def _distances_gradient(dy: Tensor, a: Tensor, b: Tensor, p: float, distances: Tensor) -> Any:
    if not 1 <= p < math.inf:
        raise Refused(f"there is no bound for the gradient of cdist with p={p}; write it as a norm")
    gaps, distances = _widened(a).unsqueeze(-2) - b.unsqueeze(-3), distances.unsqueeze(-1)
    shares = gaps / distances.masked_fill(distances == 0, 1)
    slopes = shares if p == 2 else gaps.sign() * shares.abs() ** (p - 1)
    return (dy.unsqueeze(-1) * slopes).sum(-2).to(a.dtype)


@decomposition("addbmm")
def _sum_of_products(x: Tensor, a: Tensor, b: Tensor, **scales: Any) -> Tensor:
    return torch.addmm(x, a.transpose(0, 1).flatten(1), b.flatten(0, 1), **scales)


@decomposition("put")
def _put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    return x.flatten().index_put([index.flatten()], source.flatten(), accumulate).view(x.shape)


@decomposition("native_dropout")
def _dropout(x: Tensor, rate: float, train: bool | None) -> Any:
    if rate and train is not False:
        raise Refused("the reference is random: it calls dropout; pass the mask in as an input")
    return x.clone(), torch.ones_like(x, dtype=torch.bool)


def _scores(q: Tensor, k: Tensor, rate: float, is_causal: bool, mask: Tensor, scale: float) -> Tensor:
    if rate:
        raise Refused("the reference is random: its attention has dropout; pass the mask in as an input")
    scores = _widened(q) @ _widened(k).mT * scale
    if is_causal:
        scores = scores.masked_fill(~torch.ones(scores.shape[-2:], dtype=torch.bool).tril(), -math.inf)
    return scores if mask is None else scores + mask


def _probabilities(scores: Tensor, dtype: Any) -> Tensor:
    """Flash kernels round them to the inputs' type, and give zeros for a row that sees no key."""
    return _widened(torch.ops.aten._safe_softmax(scores, -1).to(dtype))


def _for_each_query_head(x: Tensor, q: Tensor) -> Tensor:
    return x if x.shape[1] == q.shape[1] else x.repeat_interleave(q.shape[1] // x.shape[1], 1)


@decomposition("_scaled_dot_product_flash_attention_for_cpu")
def _attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    rate: float = 0.0,
    is_causal: bool = False,
    *,
    attn_mask: Tensor = None,
    scale: float | None = None,
) -> Any:
    k, v = _for_each_query_head(k, q), _for_each_query_head(v, q)
    scores = _scores(q, k, rate, is_causal, attn_mask, q.shape[-1] ** -0.5 if scale is None else scale)
    # The second result serves only the gradient, which is worked out without it.
    return (_probabilities(scores, q.dtype) @ _widened(v)).to(q.dtype), scores.new_zeros(scores.shape[:-1])


@decomposition("_scaled_dot_product_flash_attention_for_cpu_backward")
def _attention_gradients(
    dy: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    y: Tensor,
    _: Tensor,
    rate: float,
    is_causal: bool,
    *,
    attn_mask: Tensor = None,
    scale: float | None = None,
) -> Any:
    heads, scale = k.shape[1], q.shape[-1] ** -0.5 if scale is None else scale
    k, v, dy = _for_each_query_head(k, q), _for_each_query_head(v, q), _widened(dy)
    p = _probabilities(_scores(q, k, rate, is_causal, attn_mask, scale), q.dtype)
    ds = _widened((p * (dy @ _widened(v).mT - (dy * y).sum(-1, keepdim=True))).to(q.dtype))
    dk, dv = (one.unflatten(1, (heads, -1)).sum(2) for one in (ds.mT @ _widened(q) * scale, p.mT @ dy))
    return tuple(one.to(q.dtype) for one in (ds @ _widened(k) * scale, dk, dv))


decomposition("fmax")(lambda a, b: torch.where(a.isnan(), b, torch.where(b.isnan(), a, a.maximum(b))))
decomposition("fmin")(lambda a, b: -torch.fmax(-a, -b))
decomposition("hardshrink_backward softshrink_backward")(lambda dy, x, limit: dy * (x.abs() > limit))


@decomposition("linalg_solve_triangular")
def _substitution(
    a: Tensor, b: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    if not left:
        return _substitution(a.mT, b.mT, upper=not upper, unitriangular=unitriangular).mT
    if upper:
        return _substitution(a.flip(-2, -1), b.flip(-2), upper=False, unitriangular=unitriangular).flip(-2)
    solved = b.new_zeros(*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), 0, b.shape[-1])
    for at in range(a.shape[-1]):
        row = b[..., at, None, :] - a[..., at, None, :at] @ solved
        solved = torch.cat([solved, row if unitriangular else row / a[..., at, None, at, None]], -2)
    return solved


@decomposition("masked_scatter_backward")
def _scattered_gradient(dy: Tensor, mask: Tensor, sizes: Any) -> Tensor:
    taken = dy.masked_select(mask)
    return torch.cat([taken, taken.new_zeros(math.prod(sizes) - len(taken))]).view(sizes)


@decomposition("_pdist_forward")
def _distances(x: Tensor, p: float = 2) -> Tensor:
    first, second = torch.triu_indices(len(x), len(x), 1)
    return torch.linalg.vector_norm(x[first] - x[second], p, -1)
