"""Fusions in which a near-tie may fall either way."""

import torch
import torch.nn.functional as F

import kernsweep as ks
from fused.kit import subject


def route(logits, bias):
    scores, experts = (logits + bias).sigmoid().topk(2, -1)
    return scores / (scores.sum(-1, keepdim=True) + 1e-3), experts


@subject(
    route,
    {"logits": "tokens experts", "bias": "experts"},
    """same_expert_twice ascending index_in_8_bits last_expert_unseen ranked_in_bfloat16 ranked_without_bias
    total_is_constant""",
    sizes={"experts": ks.Size(min=2, max=1025), "tokens": ks.Size(max=4096)},
)
def _route(flaw, logits, bias):
    """It takes the last of equal scores, where PyTorch takes the first."""
    scores = logits + bias
    keys = (logits if flaw == "ranked_without_bias" else scores).detach()
    keys = keys.bfloat16().float() if flaw == "ranked_in_bfloat16" else keys.clone()
    if flaw == "last_expert_unseen" and keys.shape[-1] > 32:
        keys[:, -1] = -torch.inf
    first = keys.shape[-1] - 1 - keys.flip(-1).argmax(-1, keepdim=True)
    second = keys.shape[-1] - 1 - keys.scatter(1, first, -torch.inf).flip(-1).argmax(-1, keepdim=True)
    if flaw == "same_expert_twice":  # It looks for the second score, and finds it where the first is.
        second = torch.where(keys.gather(1, first) == keys.gather(1, second), first, second)
    experts = torch.cat([second, first] if flaw == "ascending" else [first, second], -1)
    chosen = scores.gather(1, experts).sigmoid()
    total = flaw.constant_if("total_is_constant", chosen.sum(-1, keepdim=True) + 1e-3)
    return chosen / total, experts % 256 if flaw == "index_in_8_bits" else experts


def quantise(x, smoothing):
    smoothed = x * smoothing
    scale = smoothed.abs().amax(-1, keepdim=True).clamp_min(1e-2) / 127
    return (smoothed / scale).round().clamp(-127, 127).to(torch.int8), scale


@subject(
    quantise,
    {"x": "rows width", "smoothing": "width"},
    "rounds_towards_zero rounds_down no_abs divides_by_128 no_floor maximum_of_1024",
    backward=False,
)
def _quantise(flaw, x, smoothing):
    x = x * smoothing
    sizes = (x if flaw == "no_abs" else x.abs())[:, : 1024 if flaw == "maximum_of_1024" else None]
    largest = sizes.amax(-1, keepdim=True).clamp_min(1e-12 if flaw == "no_floor" else 1e-2)
    steps = x * ((128 if flaw == "divides_by_128" else 127) / largest)
    whole = (
        steps.trunc() if flaw == "rounds_towards_zero" else (steps + 0.5 * (flaw != "rounds_down")).floor()
    )
    return whole.clamp(-127, 127).to(torch.int8), largest * (1 / (128 if flaw == "divides_by_128" else 127))


def conv_pool(x, weight):
    return F.max_pool2d(F.leaky_relu(F.conv2d(x, weight, padding=1), 0.1), 2, ceil_mode=True)


@subject(
    conv_pool,
    {"x": "2 channels height width", "weight": "3 channels 3 3"},
    "pool_pads_with_0 filter_transposed tf32 slope_of_gradient gradient_to_whole_window",
    sizes={"channels": [1, 3, 33], "height": [1, 2, 7, 16], "width": [1, 3, 8, 33]},
)
def _conv_pool(flaw, x, weight):
    height, width = x.shape[-2:]
    weight = weight.mT if flaw == "filter_transposed" else weight
    y = flaw.matmul(weight.flatten(1), F.unfold(x, 3, padding=1)).unflatten(-1, (height, width))
    y = F.pad(y, (0, width % 2, 0, height % 2), value=0 if flaw == "pool_pads_with_0" else -1e30)
    windows = y.unfold(2, 2, 2).unfold(3, 2, 2).flatten(-2)
    y = windows.amax(-1)
    if flaw == "gradient_to_whole_window":
        y = y.detach() + (windows - windows.detach()).mean(-1)
    below = (0.1 * y).detach() + 0.01 * (y - y.detach()) if flaw == "slope_of_gradient" else 0.1 * y
    return torch.where(y > 0, y, below)
