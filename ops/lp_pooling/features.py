"""What can send an Lp pooling kernel down another path."""

from kernsweep.ops._shared.functions import IMAGE_LAYOUTS, features

FEATURES = features(
    {
        "layout": IMAGE_LAYOUTS,
        "p": (2.0, 1.0, 3.0),
        "window": ("3x2", "2x2"),
        "stride": ("2x1", "2x2", "4x3"),
        "pad": ("0x0", "1x1"),
        "ceil_mode": (False, True),
    },
    {"batch": range(1, 33), "channels": range(1, 2049), "height": range(3, 129), "width": range(3, 2049)},
)
