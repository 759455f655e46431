"""What can send a cross entropy's kernel down another path."""

from kernsweep.ops._shared.functions import ANY_SIZE, features

FEATURES = features(
    {
        "reduction": ("none", "mean", "sum"),
        "ignore_index": (-100, 0),
        "smoothing": (0.0, 0.1),
        "softcap": (0.0, 30.0),
        "logits_grad": (True, False),
    },
    {"rows": ANY_SIZE, "vocab": ANY_SIZE},
)
