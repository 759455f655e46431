"""`kernsweep.check`: a kernel against a plain function, in one call."""

import sys
from dataclasses import fields, replace
from typing import Any

from kernsweep.harness.api.carrying import carrier, keep_for_repro
from kernsweep.harness.api.functions import refuse_while_loading
from kernsweep.harness.api.sweeps import Results, assert_passes
from kernsweep.harness.base.errors import UsageError, suggestion
from kernsweep.harness.functions.calling import behind, stand_in, state_of
from kernsweep.harness.functions.reference import Inputs, Options, Reference
from kernsweep.harness.model.declaration import MARK
from kernsweep.harness.options.reading import UnknownName

_KERNEL_KEYWORDS = ("arrays", "accumulate", "flush_subnormals", "tf32")
_BODY = "OP, kernel = carried\n"


def check(kernel: Any, reference: Any, inputs: Inputs | None = None, **options: Any) -> Results:
    """Sweeps `kernel` against `reference`, and raises AssertionError, with repro lines, unless it passes.

    `inputs` and the options are those of `kernsweep.reference`, and `inputs` may be a tuple of example
    arguments. Further options are the kernel's `arrays` and conventions, and those of `kernsweep.run`.
    """
    __tracebackhide__ = True
    refuse_while_loading()
    declared = {name: options.pop(name) for name in _KERNEL_KEYWORDS if name in options}
    own = {field.name: options.pop(field.name) for field in fields(Options) if field.name in options}
    if isinstance(reference, Reference):
        function, base = reference.function, reference.options
        inputs = reference.inputs if inputs is None else inputs
    elif inputs is None:
        raise UsageError('check needs the inputs, as in check(kernel, reference, {"x": "rows width"})')
    else:
        function, base = reference, Options()
    caller = sys._getframe(1).f_globals.get("__name__", "")
    made = Reference(function, inputs, replace(base, **own), "")
    if held := _sizes_held(made, behind(kernel)):
        made = Reference(
            function, inputs, replace(made.options, sizes=held | dict(made.options.sizes or {})), ""
        )
    for earlier in (one for one in getattr(kernel, "__dict__", {}).get(MARK, ()) if one.is_plain):
        kept = {"arrays": earlier.arrays, "device": earlier.device, **earlier.conventions}
        declared = {name: value for name, value in kept.items() if value not in ("", None)} | declared
    marked = made.kernel(stand_in(kernel) if callable(kernel) else kernel, **declared)
    file = carrier((made, marked), [behind(kernel), function], f"{made.name}_check.py", _BODY, caller)
    try:
        return assert_passes(file, **options)
    except AssertionError:
        keep_for_repro(file)
        raise
    except UnknownName as error:
        known = [*(field.name for field in fields(Options)), *_KERNEL_KEYWORDS, *error.known]
        raise UsageError(f"unknown keyword {error.keyword}; {suggestion(error.keyword, known)}") from None


def _sizes_held(reference: Reference, kernel: Any) -> dict[str, Any]:
    """A module that is the kernel takes only the sizes of its own parameters."""
    tensors = reference.signature.tensors
    return {
        extent.text: [size]
        for name, (_, value) in state_of(kernel).items()
        if name in tensors
        for extent, size in zip(tensors[name].shape, value.shape, strict=False)
        if extent.text in reference.signature.sizes
    }
