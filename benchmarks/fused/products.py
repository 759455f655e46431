"""Fusions round a matrix product or a convolution."""

import math
from functools import partial

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

import kernsweep as ks
from fused.kit import SUBJECTS, Unsupported, blocks, subject


def linear_relu(x, weight, bias):
    return F.relu(F.linear(x, weight, bias))


@subject(
    linear_relu,
    {"x": "m k", "weight": "n k", "bias": "n"},
    """tf32 inputs_in_bfloat16 products_summed_in_16_bits product_drops_tail bias_after_relu gate_ignores_bias
    truncated""",
    sizes={"m": ks.Size(max=129), "n": ks.Size(max=129)},
)
def _linear_relu(flaw, x, weight, bias):
    product = flaw.matmul(x, weight.T)
    if flaw == "bias_after_relu":
        return product.relu() + bias
    y = product + bias
    if flaw == "gate_ignores_bias":
        passed = y * (product > 0)
        return y.relu().detach() + (passed - passed.detach())
    return y.clamp_min(0)


def mlp(x, up, down):
    return x + F.silu(F.rms_norm(x, x.shape[-1:], eps=1e-5) @ up) @ down


@subject(
    mlp,
    {"x": "rows width", "up": "width hidden", "down": "hidden width"},
    "tf32 products_summed_in_16_bits residual_normalised hidden_in_float8 quick_gelu residual_is_constant",
    sizes={"rows": ks.Size(max=33), "width": ks.Size(max=129), "hidden": ks.Size(max=4096)},
)
def _mlp(flaw, x, up, down):
    scale = torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-5)
    hidden = flaw.matmul(x, up) * scale
    hidden = hidden * (hidden * (1.702 if flaw == "quick_gelu" else 1)).sigmoid()
    if flaw == "hidden_in_float8":
        hidden = hidden + (hidden.to(torch.float8_e4m3fn).float() - hidden).detach()
    residual = x * scale if flaw == "residual_normalised" else flaw.constant_if("residual_is_constant", x)
    return flaw.matmul(flaw.stored(hidden), down) + residual


def attention(q, k, v):
    scores = q @ k.mT / math.sqrt(q.shape[-1])
    future = torch.ones(scores.shape[-2:], dtype=torch.bool, device=q.device).triu(1)
    return scores.masked_fill(future, -math.inf).softmax(-1) @ v


@subject(
    attention,
    dict.fromkeys("qkv", "heads length size"),
    """scale_of_d_plus_1 sees_one_ahead output_never_rescaled no_maximum mask_of_minus_1e4 tf32 truncated
    sum_is_constant""",
    sizes={"heads": [1, 2], "length": ks.Size(max=257), "size": ks.Size(max=129)},
)
def _attention(flaw, q, k, v):
    """As flash attention does it, with the probabilities rounded before they meet v."""
    scale = math.log2(math.e) / math.sqrt(q.shape[-1] + (flaw == "scale_of_d_plus_1"))
    positions = torch.arange(q.shape[-2])
    top, total, y = torch.full((*q.shape[:-1], 1), -math.inf), 0, 0
    for part in blocks(k.shape[-2]):
        future = positions[part] > positions[:, None] + (flaw == "sees_one_ahead")
        scores = flaw.matmul(q, k[:, part].mT) * scale
        scores = (
            scores - 1e4 * future if flaw == "mask_of_minus_1e4" else scores.masked_fill(future, -math.inf)
        )
        new = top.maximum(scores.detach().amax(-1, keepdim=True)) * (flaw != "no_maximum")
        powers, rescale = (scores - new).exp2(), (top - new).exp2()
        y = y * (1 if flaw == "output_never_rescaled" else rescale) + flaw.stored(powers) @ v[:, part]
        top, total = new, total * rescale + powers.sum(-1, keepdim=True)
    return y / flaw.constant_if("sum_is_constant", total)


def _library_attention(backend, q, k, v):
    """The fused kernels want a batch, and heads of a multiple of 8. On a GPU, only one takes float32."""
    size = q.shape[-1]
    padded = [F.pad(one, (0, -size % 8))[None] for one in (q, k, v)]
    try:
        with sdpa_kernel(backend):
            y = F.scaled_dot_product_attention(*padded, is_causal=True, scale=size**-0.5)
    except RuntimeError as error:
        if "No available kernel" in str(error):
            raise Unsupported from error
        raise
    return y[0, ..., :size]


SUBJECTS["attention"].right["flash"] = partial(_library_attention, SDPBackend.FLASH_ATTENTION)
SUBJECTS["attention"].right_on_gpu.update(
    cudnn=partial(_library_attention, SDPBackend.CUDNN_ATTENTION),
    efficient=partial(_library_attention, SDPBackend.EFFICIENT_ATTENTION),
)


def causal_conv_silu(x, weight, bias):
    return F.silu(F.conv1d(F.pad(x, (3, 0)), weight[:, None], bias, groups=len(weight)))


@subject(
    causal_conv_silu,
    {"x": "batch channels length", "weight": "channels 4", "bias": "channels"},
    "taps_reversed halo_lost reads_previous_row edge_repeated bias_after_silu",
    sizes={"batch": [1, 2], "channels": ks.Size(max=33), "length": ks.Size(max=4096)},
)
def _causal_conv_silu(flaw, x, weight, bias):
    length, y = x.shape[-1], bias[:, None] * (flaw != "bias_after_silu")
    padded = F.pad(x, (3, 0), mode="replicate" if flaw == "edge_repeated" else "constant")
    if flaw == "reads_previous_row":
        padded = F.pad(x.flatten(), (3, 0)).unfold(0, length + 3, length).view(*x.shape[:2], -1)
    for tap in range(4):
        term = padded[..., tap : tap + length] * weight[:, 3 - tap if flaw == "taps_reversed" else tap, None]
        y = y + (term * (torch.arange(length) % 128 >= 3 - tap) if flaw == "halo_lost" else term)
    return F.silu(y) + bias[:, None] * (flaw == "bias_after_silu")
