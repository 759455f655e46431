"""`torch.compile` of each function in `fused/`, as a kernel for that function.

    kernsweep run benchmarks/compiled_functions.py:add_rms --all --layout contiguous

Each layout would be compiled anew. Sizes are dynamic for the same reason.
"""

import torch
from fused import SUBJECTS

for name, subject in SUBJECTS.items():
    globals()[name] = subject.reference
    globals()[f"compiled_{name}"] = subject.reference.kernel(
        torch.compile(subject.reference.function, dynamic=True, fullgraph=True)
    )
