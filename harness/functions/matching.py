"""Lines up what a kernel returned with what the reference returns, or says how the two differ."""

from collections.abc import Iterator, Mapping
from typing import Any

from kernsweep.harness.functions.calling import leaves
from kernsweep.harness.functions.libraries import dtype_name, library_of
from kernsweep.harness.functions.probing import Output
from kernsweep.harness.implementations.results import BadResult
from kernsweep.harness.model.axes import format_value


def matched_results(label: str, result: Any, wanted: Mapping[str, Output]) -> dict[str, Any]:
    """By the reference's names. Where that only changes its inputs, what the kernel returns is ignored."""
    found = dict(leaves(result)) if wanted else {}
    # An output that is named like an input has a suffix.
    found = {f"{name}_out" if f"{name}_out" in wanted else name: value for name, value in found.items()}
    if found.keys() == wanted.keys():
        found = {name: found[name] for name in wanted}
    if difference := next(_differences(found, isinstance(result, Mapping), wanted), None):
        raise BadResult(f"{label} returned {difference}", "failed")
    return dict(zip(wanted, found.values(), strict=True))


def _differences(found: Mapping[str, Any], has_names: bool, wanted: Mapping[str, Output]) -> Iterator[str]:
    names = ", ".join(wanted)
    if len(found) != len(wanted):
        count = f"{len(found)} result{'s' * (len(found) != 1)}"
        yield f"{count}, and the reference {len(wanted)} ({names}); return the same ones, in the same order"
    if has_names and found.keys() != wanted.keys():
        yield f"{', '.join(found)}, and the reference {names}; give them the same names"
    for (name, expected), value in zip(wanted.items(), found.values(), strict=True):
        if library_of(value) is None:
            yield f"a {type(value).__name__} for {name}; return an array"
        if tuple(value.shape) != expected.shape:
            got, needed = (format_value(tuple(shape)) or "()" for shape in (value.shape, expected.shape))
            yield f"{name} of shape {got}, and the reference {needed}; give them the same shape"
        is_float8_as_bits = library_of(value) == "cupy" and expected.dtype.startswith("float8")
        if (dtype := dtype_name(value.dtype)) != expected.dtype and not is_float8_as_bits:
            yield f"{name} as {dtype}, and the reference as {expected.dtype}; cast one of them"
