"""What can send an adaptive pooling kernel down another path."""

from kernsweep.ops._shared.functions import IMAGE_LAYOUTS, features

FEATURES = features(
    {
        "layout": IMAGE_LAYOUTS,
        "output": ("3x5", "1x1", "7x7"),
        "mode": ("avg", "max"),
        "x_grad": (True, False),
    },
    {"batch": range(1, 33), "channels": range(1, 2049), "height": range(1, 129), "width": range(1, 2049)},
)
