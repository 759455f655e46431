"""For a library that works in the tensors' own type in some modes of an op, and in float32 in the others."""

from kernsweep.harness.opkit import Convention, Conventions


def narrow_mode(*choices: str | tuple[str, ...]) -> Convention:
    """`narrow_mode="product"` is `accumulate="input"` for that mode alone, so the rest keep their bounds."""
    gives_up = "in that mode, arithmetic on 16-bit tensors may be in 16 bits"
    return Convention("narrow_mode", (None, *choices), precision=True, gives_up=gives_up)


def in_mode(conventions: Conventions, mode: str) -> Conventions:
    declared = conventions["narrow_mode"]
    is_narrow = mode in declared if isinstance(declared, tuple) else mode == declared
    return {**conventions, "accumulate": "input"} if is_narrow else conventions
