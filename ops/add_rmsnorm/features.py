"""What can send a fused RMS norm's kernel down another path."""

from kernsweep.ops._shared.functions import ANY_SIZE, features

FEATURES = features(
    {"eps": (1e-6, 1e-5), "weight_offset": (0.0, 1.0), "weight_grad": (True, False)},
    {"rows": ANY_SIZE, "width": ANY_SIZE},
)
