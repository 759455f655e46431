"""The text of a first kernel file."""

import textwrap

from kernsweep.harness.model.op import Op, Step
from kernsweep.harness.model.spelling import source_of

_IMPORTS = {
    "numpy": "import numpy as np",
    "cupy": "import cupy as np",
    "jax": "import jax.numpy as np",
    "torch": "import torch",
    "cuda": "",
}
_UNWRITTEN = 'raise ks.Unsupported("not written yet")'
_FUNCTION = '''\
import torch

import kernsweep as ks


# Name each tensor's sizes, and list each plain argument's values. kernsweep chooses the sizes and the data.
@ks.reference({{"x": "rows width", "gate": "rows width", "scale": [1.0, 0.5]}}, backward=True)
def {name}(x, gate, scale):
    """What the kernel should compute, in plain PyTorch. The allowed error is derived from this."""
    return torch.nn.functional.silu(gate) * x * scale


# To say what it takes: @{name}.kernel(takes={{"dtype": ["bfloat16"], "layout": "contiguous"}})
@{name}.kernel
def {name}_kernel(x, gate, scale):
    # Call your kernel in place of this line. Its gradients come from autograd.
    return (gate.float() * gate.float().sigmoid() * x * scale).to(x.dtype)
'''


def function_starter(name: str) -> str:
    return _FUNCTION.format(name=name)


def kernel_starter(op: Op, arrays: str) -> str:
    """Its body is the op's stand-in for a kernel, where the op has one for those arrays."""
    part, (first, *later) = op.part("starting"), op.steps
    body = "" if arrays == "cuda" else getattr(part, "TORCH" if arrays == "torch" else "NUMPY", "").strip()
    takes = {
        "dtype": ["float32", "float16", "bfloat16"][: 3 if arrays == "torch" else 1],
        "layout": "contiguous",
    }
    takes = {name: one for name, one in takes.items() if op.find_axis(name)} | getattr(part, "TAKES", {})
    sizes = [f"{'*' * axis.is_shape}config.{axis.name}" for axis in op.axes if axis.required]
    has_autograd = bool(body and later) and arrays == "torch"
    keywords = [f"{source_of(f'{op.name}.{first.name}')},", f'arrays="{arrays}",']
    if body:
        keywords += [
            "# A case of another type or layout runs with one of these. Any other difference is a skip.",
            "takes={",
            *(f"    {source_of(name)}: {source_of(values)}," for name, values in takes.items()),
            "},",
            "# No empty tensors.",
            f"where=lambda config: 0 not in ({', '.join([*sizes, '*config.output'])}),",
        ]
    keywords += ['backward="autograd",  # its gradients are checked too'] * has_autograd
    keywords += ["flush_subnormals=True,  # as XLA does"] * (arrays == "jax")
    keywords += ['# params={"BLOCK": [256, 1024]},  # axes of its own, which it gets by name']
    imports = ["import itertools\n"] * ("itertools." in body) + [_IMPORTS[arrays] + "\n"] * (arrays != "cuda")
    lines = [
        *imports,
        "import kernsweep as ks\n\n",
        "@ks.kernel(",
        *(f"    {line}" for line in keywords),
        ")",
        f"def {first.name}({', '.join(['config', *_used(first.inputs, body)])}):",
        *_comment(f"config has {', '.join(op.defaults)}.", "    "),
        *_comment(_tensors(first), "    "),
        "    # Call your kernel in place of what follows.",
        textwrap.indent(body or _UNWRITTEN, "    "),
    ]
    for step in () if has_autograd else later:
        lines += ["\n", *_comment(f"{step.name} is not checked until it has a kernel. {_tensors(step)}", "")]
        lines += [f'# @ks.kernel("{op.name}.{step.name}", arrays="{arrays}")']
        lines += [f"# def {step.name}({', '.join(['config', *step.inputs])}): ..."]
    return "\n".join(lines) + "\n"


def _used(names: tuple[str, ...], body: str) -> list[str]:
    return [name for name in names if not body or name in body]


def _tensors(step: Step) -> str:
    required = [name for name in step.outputs if name not in step.optional]
    more = f", and may return {', '.join(step.optional)} too" * bool(step.optional)
    return f"It may name {', '.join((*step.inputs, *step.carried))}. It returns {', '.join(required)}{more}."


def _comment(text: str, indent: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")
