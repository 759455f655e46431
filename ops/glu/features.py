"""What can send a gated linear unit's kernel down another path."""

from kernsweep.ops._shared.functions import ANY_SIZE, features

FEATURES = features(
    {"activation": ("silu", "gelu", "gelu_tanh", "sigmoid"), "gate": ("first", "second", "interleaved")},
    {"rows": ANY_SIZE, "width": ANY_SIZE},
)
