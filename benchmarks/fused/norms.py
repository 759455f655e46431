"""Normalisations, and a scan."""

import torch
import torch.nn.functional as F

import kernsweep as ks
from fused.kit import blocks, subject

ROWS = "rows width"


def add_rms(x, residual, weight, eps):
    total = x + residual
    return total * torch.rsqrt(total.square().mean(-1, keepdim=True) + eps) * weight, total


@subject(
    add_rms,
    {"x": ROWS, "residual": ROWS, "weight": "width", "eps": [1e-6]},
    """eps_outside_root eps_ten_times divides_by_n_less_1 sum_in_16_bits sum_drops_tail
    sum_stops_at_65536 truncated scale_is_constant weight_gradient_drops_rows weight_gradient_in_16_bits""",
)
def _add_rms(flaw, x, residual, weight, eps):
    total, width = x + residual, x.shape[-1]
    mean = flaw.sum(total * total) * (1 / max(width - (flaw == "divides_by_n_less_1"), 1))
    root = (
        mean.sqrt() + eps
        if flaw == "eps_outside_root"
        else (mean + eps * 10 ** (flaw == "eps_ten_times")).sqrt()
    )
    return flaw.weight(weight, x) * total / flaw.constant_if("scale_is_constant", root), total


def gemma_norm(x, weight):
    wide = x.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6) * (1.0 + weight.float())).to(
        x.dtype
    )


@subject(
    gemma_norm,
    {"x": ROWS, "weight": "width"},
    "no_offset no_eps width_rounded_up rsqrt_of_12_bits squares_in_16_bits truncated",
    strict=True,
)
def _gemma_norm(flaw, x, weight):
    squares = flaw.stored(x * x) if flaw == "squares_in_16_bits" else x * x
    width = x.shape[-1] + (-x.shape[-1] % 8 if flaw == "width_rounded_up" else 0)
    scale = (flaw.sum(squares) / width + (0 if flaw == "no_eps" else 1e-6)) ** -0.5
    if flaw == "rsqrt_of_12_bits":
        scale = scale + ((scale.detach().view(torch.int32) & -(1 << 11)).view(torch.float32) - scale.detach())
    return x * scale * weight + (0 if flaw == "no_offset" else x * scale)


def layer_norm_gelu(x, weight, bias):
    # On a CPU, PyTorch adds up the gradient of a 16-bit weight in 16 bits, which is not right.
    return F.gelu(F.layer_norm(x.float(), x.shape[-1:], weight.float(), bias.float(), 1e-5).to(x.dtype))


@subject(
    layer_norm_gelu,
    {"x": ROWS, "weight": "width", "bias": "width"},
    """one_pass_variance unbiased_variance tanh_form eps_a_tenth padding_in_variance mean_is_constant
    sum_in_16_bits""",
)
def _layer_norm_gelu(flaw, x, weight, bias):
    width = x.shape[-1]
    mean = flaw.constant_if("mean_is_constant", flaw.sum(x) / width)
    squares = flaw.sum((x - mean) ** 2)
    if flaw == "one_pass_variance":
        squares = (flaw.sum(x * x) - mean * mean * width).clamp_min(0)
    if flaw == "padding_in_variance":
        squares = squares + (-width % 4) * mean * mean
    variance = squares / max(width - (flaw == "unbiased_variance"), 1)
    scale = torch.rsqrt(variance + (1e-6 if flaw == "eps_a_tenth" else 1e-5))
    y = (x * scale - mean * scale) * weight + bias
    return F.gelu(y, approximate="tanh") if flaw == "tanh_form" else y * torch.special.ndtr(y)


def group_norm_silu(x, weight, bias):
    return F.silu(F.group_norm(x, 2, weight, bias))


@subject(
    group_norm_silu,
    {"x": "batch 2*channels length", "weight": "2*channels", "bias": "2*channels"},
    """groups_interleaved weight_of_group statistics_over_batch eps_outside_root sum_drops_tail
    variance_is_constant""",
    sizes={"batch": [1, 3], "length": ks.Size(min=2, max=1025), "channels": ks.Size(max=129)},
)
def _group_norm_silu(flaw, x, weight, bias):
    is_interleaved = flaw == "groups_interleaved"
    grouped = x.unflatten(1, (-1, 2)).transpose(1, 2) if is_interleaved else x.unflatten(1, (2, -1))
    rows = grouped.flatten(2)
    centred = rows - flaw.sum(rows) / rows.shape[-1]
    variance = flaw.constant_if("variance_is_constant", centred.square().mean(-1, keepdim=True))
    variance = variance.mean(0) if flaw == "statistics_over_batch" else variance
    y = (centred / (variance.sqrt() + 1e-5 if flaw == "eps_outside_root" else (variance + 1e-5).sqrt())).view(
        grouped.shape
    )
    weight = weight[: len(weight) // 2].repeat(2) if flaw == "weight_of_group" else weight
    y = (y.transpose(1, 2) if is_interleaved else y).reshape(x.shape) * weight[:, None] + bias[:, None]
    return y * y.sigmoid()


def cosine(a, b):
    return (F.normalize(a, dim=-1, eps=1e-3) * F.normalize(b, dim=-1, eps=1e-3)).sum(-1)


@subject(
    cosine, {"a": ROWS, "b": ROWS}, "eps_added eps_under_root norm_of_a_twice sum_in_16_bits norm_is_constant"
)
def _cosine(flaw, a, b):
    def norm(x):
        squares = flaw.sum(x * x)
        if flaw == "eps_added":
            return x.norm(dim=-1, keepdim=True) + 1e-3
        return squares.clamp_min(1e-3 if flaw == "eps_under_root" else 1e-6).sqrt()

    second = flaw.constant_if("norm_is_constant", norm(a if flaw == "norm_of_a_twice" else b))
    return (flaw.sum(a * b) / (norm(a) * second))[:, 0]


def gated_scan(x, gate):
    return (x * gate.sigmoid()).cumsum(-1)


@subject(
    gated_scan,
    {"x": ROWS, "gate": ROWS},
    "carry_lost carry_of_one_block exclusive carry_in_bfloat16 carry_is_constant",
)
def _gated_scan(flaw, x, gate):
    terms, carry, parts = x * (0.5 + 0.5 * torch.tanh(gate / 2)), 0, []
    for part in blocks(x.shape[-1]):
        own = terms[:, part].cumsum(-1)
        parts.append(own + carry - (terms[:, part] if flaw == "exclusive" else 0))
        carry = own[:, -1:] * (flaw != "carry_lost") + (0 if flaw == "carry_of_one_block" else carry)
        carry = (
            carry.bfloat16().float()
            if flaw == "carry_in_bfloat16"
            else flaw.constant_if("carry_is_constant", carry)
        )
    return torch.cat(parts, -1)
