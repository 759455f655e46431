"""The text of a first kernel file for a function that can be imported."""

import sys
import textwrap

from kernsweep.harness.functions.op import FunctionOp
from kernsweep.harness.model.axes import format_value


def starter(op: FunctionOp, arrays: str) -> str:
    """The reference stands in for the kernel, where it takes those arrays."""
    signature, name, is_own = op.signature, op.name, arrays == op.library
    arguments = ", ".join(signature.order)
    keywords = [f'arrays="{arrays}"', *["backward=False"] * (len(op.steps) > 1 and not is_own)]
    described = [
        f'{word}: "{one.text}"' + f", {one.dtype}" * bool(one.dtype)
        if (one := signature.tensors.get(word))
        else f"{word}: {', '.join(map(format_value, op.find_axis(word).searched))}"  # type: ignore[union-attr]
        for word in signature.order
    ]
    about = (getattr(sys.modules[op.home], name).__doc__ or "").splitlines()
    comments = [
        *filter(None, map(str.strip, about)),
        *described,
        "Call your kernel in place of what follows."
        + " Its gradients come from autograd." * (len(op.steps) > 1 and is_own),
    ]
    body = f"return {name}({arguments})" if is_own else 'raise ks.Unsupported("not written yet")'
    lines = [
        *["import kernsweep as ks"] * (not is_own),
        f"from {op.home} import {name}\n\n",
        '# To say what it takes, add: takes={"dtype": ["bfloat16"], "layout": "contiguous"}',
        f"@{name}.kernel({', '.join(keywords)})",
        f"def {name}_kernel({arguments}):",
        textwrap.indent("\n".join(comments), "    # "),
        f"    {body}",
    ]
    return "\n".join(lines) + "\n"


def can_be_imported(op: FunctionOp) -> bool:
    return not op._file and hasattr(sys.modules.get(op.home), op.name)
