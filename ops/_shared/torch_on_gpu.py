"""For an op whose PyTorch kernels round otherwise on the GPU, and so are held to another bound there."""

from dataclasses import replace

from kernsweep.harness.opkit import Implementation


def with_own_torch_cuda(standard: dict[str, Implementation]) -> dict[str, Implementation]:
    """`torch-cuda` comes from `with_torch_cuda.py`, beside `with_torch.py`, whose bound must be the wider."""
    usual = standard["torch-cuda"]
    return {**standard, "torch-cuda": replace(usual, module=f"{usual.module}_cuda")}


def with_chosen_torch(standard: dict[str, Implementation]) -> dict[str, Implementation]:
    """`with_torch.py` has the kernel `on_cpu`, and `chosen`, which is the GPU's where there is one."""
    kernels = {"torch": "chosen", "torch-cuda": "chosen", "torch-cpu": "on_cpu"}
    module = standard["torch"].module
    return standard | {
        name: replace(standard[name], module=f"{module}:{one}") for name, one in kernels.items()
    }
