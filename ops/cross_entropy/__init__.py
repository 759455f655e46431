"""The cross entropy of logits and labels."""

from typing import Any

import kernsweep as ks


def _labels(case: Any, random: Any) -> Any:
    """Often the first class or the last. A fill ignores none of them, some, most, or seldom all."""
    labels = random.integers(-case.vocab // 8, case.vocab + case.vocab // 8, case.rows).clip(
        0, case.vocab - 1
    )
    labels[random.random(case.rows) < random.choice([0, 0.3, 0.8], p=[0.25, 0.6, 0.15])] = case.ignore_index
    return labels


@ks.reference(
    {
        "logits": ks.Input("rows vocab", grad=[True, False]),
        "labels": ks.Input("rows", dtype="int64", make=_labels),
        "reduction": ["none", "mean", "sum"],
        "ignore_index": [-100, 0],
        "smoothing": [0.0, 0.1],
        "softcap": [0.0, 30.0],
    },
    backward=True,
    extra_fills={
        "peaks": lambda config: True,
        # In a short row every logit might be masked, and smoothing would make every loss infinite.
        "masked": lambda config: config.vocab >= 64 and not config.smoothing,
    },
)
def cross_entropy(
    logits: Any, labels: Any, reduction: str, ignore_index: int, smoothing: float, softcap: float
) -> Any:
    """the cross entropy of logits and labels, with ignored labels, smoothing and a soft cap

    Returns float32: a loss for each row, or their sum, or their mean over the rows that count.
    """
    import torch

    wide, counts = logits.float(), labels != ignore_index
    log_p = (softcap * torch.tanh(wide / softcap) if softcap else wide).log_softmax(-1)
    losses = -log_p.gather(1, torch.where(counts, labels, 0)[:, None])[:, 0]
    if smoothing:
        losses = (1 - smoothing) * losses - smoothing * log_p.mean(-1)
    losses = torch.where(counts, losses, 0)
    if reduction == "none":
        return losses
    return losses.sum() / counts.sum() if reduction == "mean" else losses.sum()


OP = cross_entropy
