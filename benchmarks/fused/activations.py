"""Elementwise fusions, and those built on softmax."""

import math

import torch
import torch.nn.functional as F

import kernsweep as ks
from fused.kit import as_if, blocks, subject

ROWS = "rows width"
LOG2_E = math.log2(math.e)


def swiglu(gate, up):
    return F.silu(gate) * up


@subject(
    swiglu,
    {"gate": ROWS, "up": ROWS},
    "swapped exp_overflows gate_clamped sigmoid_is_constant truncated last_unwritten",
)
def _swiglu(flaw, gate, up):
    gate, up = (up, gate) if flaw == "swapped" else (gate, up)
    gate = gate.clamp(-20, 20) if flaw == "gate_clamped" else gate
    sigmoid = gate.exp() / (1 + gate.exp()) if flaw == "exp_overflows" else gate.sigmoid()
    y = gate * up * flaw.constant_if("sigmoid_is_constant", sigmoid)
    return (
        y * (torch.arange(y.numel()).view(y.shape) < max(y.numel() - 1, 2**16))
        if flaw == "last_unwritten"
        else y
    )


def geglu(x, bias):
    gate, up = (x + bias).chunk(2, -1)
    return F.gelu(gate, approximate="tanh") * up


@subject(
    geglu,
    {"x": "rows 2*width", "bias": "2*width"},
    "erf_form short_constant sigmoid_form halves_interleaved cube_is_constant weight_gradient_drops_rows",
)
def _geglu(flaw, x, bias):
    x = x + flaw.weight(bias, x)
    gate, up = (x[:, ::2], x[:, 1::2]) if flaw == "halves_interleaved" else x.chunk(2, -1)
    if flaw in ("erf_form", "sigmoid_form"):
        return (F.gelu(gate) if flaw == "erf_form" else gate * (1.702 * gate).sigmoid()) * up
    cube = flaw.constant_if("cube_is_constant", gate * gate) * (
        0.0447 if flaw == "short_constant" else 0.044715
    )
    return gate * up * (2 * math.sqrt(2 / math.pi) * gate * (1 + cube)).sigmoid()


def rope(x, angle):
    cos, sin = angle.cos(), angle.sin()
    first, second = x.chunk(2, -1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


@subject(
    rope,
    {"x": "heads length 2*half", "angle": ks.Input("length half", grad=False)},
    "adjacent_pairs turns_backwards position_wraps_at_128 table_in_float16 gradient_turns_forwards",
    sizes={"heads": [1, 3], "half": ks.Size(max=129), "length": ks.Size(max=4096)},
)
def _rope(flaw, x, angle):
    angle = angle[torch.arange(len(angle)) % 128] if flaw == "position_wraps_at_128" else angle
    turn = torch.polar(torch.ones_like(angle), -angle if flaw == "turns_backwards" else angle)
    if flaw == "table_in_float16":
        turn = torch.complex(turn.real.half().float(), turn.imag.half().float())
    pairs = torch.complex(*((x[..., ::2], x[..., 1::2]) if flaw == "adjacent_pairs" else x.chunk(2, -1)))
    y = as_if(pairs * turn.conj(), pairs * turn) if flaw == "gradient_turns_forwards" else pairs * turn
    return torch.cat([y.real, y.imag], -1)


def adamw(weight, grad, mean, variance, step):
    mean = (mean * 0.9).add_(grad, alpha=0.1)
    variance = (variance * 0.99).addcmul_(grad, grad, value=0.01)
    update = mean / (1 - 0.9**step) / ((variance / (1 - 0.99**step)).sqrt() + 1e-4)
    return weight * (1 - 0.01 * 0.1) - 0.01 * update, mean, variance


@subject(
    adamw,
    {"weight": "n", "grad": "n", "mean": "n", "variance": ks.Input("n", low=0), "step": [1, 100]},
    """eps_under_root eps_before_correction step_off_by_one decay_in_gradient decay_after_update old_mean
    truncated""",
    backward=False,
)
def _adamw(flaw, weight, grad, mean, variance, step):
    step += flaw == "step_off_by_one"
    grad = grad + 0.1 * weight if flaw == "decay_in_gradient" else grad
    moved, variance = mean + 0.1 * (grad - mean), variance + 0.01 * (grad * grad - variance)
    correction = math.sqrt(1 - 0.99**step)
    root = (variance + 1e-4).sqrt() / correction if flaw == "eps_under_root" else variance.sqrt() / correction
    root = root + 1e-4 / (correction if flaw == "eps_before_correction" else 1)
    update = (mean if flaw == "old_mean" else moved) * (0.01 / (1 - 0.9**step)) / root
    decayed = weight - update if flaw == "decay_after_update" else weight
    return weight - update - 0.001 * decayed, moved, variance


def masked_softmax(x, keep):
    keep = keep | (torch.arange(x.shape[-1], device=x.device) == 0)
    scores = (x * 0.3).masked_fill(~keep, -math.inf)
    powers = (scores - scores.amax(-1, keepdim=True)).exp()
    return powers / powers.float().sum(-1, keepdim=True).to(x.dtype)


@subject(
    masked_softmax,
    {"x": ROWS, "keep": ks.Input(ROWS, dtype="bool")},
    "no_maximum never_rescaled mask_of_minus_30 eps_in_sum truncated sum_is_constant",
)
def _masked_softmax(flaw, x, keep):
    keep = keep | (torch.arange(x.shape[-1]) == 0)
    scores = (x * (0.3 * LOG2_E)).masked_fill(~keep, -30 if flaw == "mask_of_minus_30" else -math.inf)
    top, total = torch.full((len(x), 1), -math.inf), 0
    for part in blocks(x.shape[-1]):
        new = top.maximum(scores[:, part].detach().amax(-1, keepdim=True)) * (flaw != "no_maximum")
        total = total * (1 if flaw == "never_rescaled" else (top - new).exp2())
        top, total = new, total + (scores[:, part] - new).exp2().sum(-1, keepdim=True)
    total = flaw.constant_if("sum_is_constant", total) + 1e-4 * (flaw == "eps_in_sum")
    return (scores - top).exp2() * total.reciprocal()


def cross_entropy(logits, target):
    return F.cross_entropy(logits, target, ignore_index=-1, label_smoothing=0.1, reduction="none")


@subject(
    cross_entropy,
    {"logits": "rows vocab", "target": ks.Input("rows", dtype="int64", low=-1, high="vocab")},
    """maximum_from_0 ignored_rows_count smoothing_over_v_less_1 target_in_16_bits sum_in_16_bits
    sum_drops_tail smoothing_is_constant""",
)
def _cross_entropy(flaw, logits, target):
    top = logits.detach().amax(-1, keepdim=True)
    top = top.clamp_min(0) if flaw == "maximum_from_0" else top
    total = (top + flaw.sum((logits - top).exp()).log())[:, 0]
    at = target.clamp_min(0)
    chosen = logits.gather(1, (at % 2**15 if flaw == "target_in_16_bits" else at)[:, None])[:, 0]
    spread = (total[:, None] - logits).sum(-1) / max(
        logits.shape[-1] - (flaw == "smoothing_over_v_less_1"), 1
    )
    loss = 0.9 * (total - chosen) + 0.1 * flaw.constant_if("smoothing_is_constant", spread)
    return loss if flaw == "ignored_rows_count" else torch.where(target < 0, 0, loss)


def distillation(student, teacher):
    log_p, log_q = (teacher / 2).log_softmax(-1), (student / 2).log_softmax(-1)
    return 4 * (log_p.exp() * (log_p - log_q)).sum(-1)


@subject(
    distillation,
    {"student": ROWS, "teacher": ks.Input(ROWS, grad=False)},
    "reversed log_of_softmax eps_in_log teacher_not_softened sum_drops_tail",
)
def _distillation(flaw, student, teacher):
    p, q = teacher * (1 if flaw == "teacher_not_softened" else 0.5), student * 0.5
    p, q = (q, p) if flaw == "reversed" else (p, q)
    log_p, log_q = (one - one.logsumexp(-1, keepdim=True) for one in (p, q))
    if flaw in ("log_of_softmax", "eps_in_log"):
        log_q = (q.softmax(-1) + 1e-10 * (flaw == "eps_in_log")).log()
    return flaw.sum(p.softmax(-1) * (log_p - log_q))[:, 0] * 4
