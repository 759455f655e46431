"""What can send a quantising kernel down another path."""

from kernsweep.ops._shared.functions import ANY_SIZE, features

FEATURES = features(
    {
        "scaling": ("row", "static", "tensor", "group", "block"),
        "out_dtype": ("float8_e4m3fn", "float8_e5m2"),
        "block": (128, 32),
        "power_of_two": (False, True),
    },
    {"rows": ANY_SIZE, "width": ANY_SIZE},
    of=lambda config: {
        "block": config.block if config.scaling in ("group", "block") else None,
        "power_of_two": None if config.scaling == "static" else config.power_of_two,
    },
)
