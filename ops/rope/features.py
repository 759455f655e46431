"""What can send a RoPE kernel down another path."""

from kernsweep.ops._shared.functions import ANY_SIZE, features

FEATURES = features(
    {"style": ("halves", "pairs"), "in_place": (False, True), "percent": (100, 50), "kv_heads": (1, 2)},
    {"batch": range(1, 33), "length": ANY_SIZE, "heads": range(1, 129), "half": range(1, 257)},
    of=lambda config: {"half": config.head_dim // 2},
    values=lambda case: {"head_dim": 2 * case["half"]},
)
