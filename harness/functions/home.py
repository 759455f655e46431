"""What lies beside a function: in its own file, or in the package whose `__init__.py` declares it."""

import importlib
import importlib.util
import sys
from types import ModuleType

from kernsweep.harness.model.op import Implementation

TORCH_PART = "with_torch"
_KERNELS = "kernsweep.harness.functions.kernels"


def part_of(home: str, name: str) -> ModuleType | None:
    return importlib.import_module(f"{home}.{name}") if _has_module(home, name) else sys.modules.get(home)


def implementations_of(home: str) -> dict[str, Implementation]:
    found = {"reference": Implementation(f"{_KERNELS}:REFERENCE", "the function itself")}
    if _has_module(home, TORCH_PART):
        module, needs = f"{home}.{TORCH_PART}", ("torch",)
        found |= {
            "torch": Implementation(module, "PyTorch, on the GPU if it sees one", None, needs),
            "torch-cpu": Implementation(module, "PyTorch on the CPU", "cpu", needs),
            "torch-cuda": Implementation(module, "PyTorch on the GPU", "cuda", needs),
            "torch-compile": Implementation(f"{_KERNELS}:COMPILED", "torch.compile of `torch`", None, needs),
        }
    return found


def _has_module(home: str, name: str) -> bool:
    return hasattr(sys.modules.get(home), "__path__") and bool(importlib.util.find_spec(f"{home}.{name}"))
