"""The built-in implementations, which have the same names and modules in every op."""

from pathlib import Path

from kernsweep.harness.opkit import Implementation

ANY_LAYOUT = {"layout": [..., "reversed"]}
"""For `takes`."""

_STANDARD = (
    ("numpy", "with_numpy", "NumPy, in the case's dtype", "cpu", ()),
    ("cuda", "with_cuda", "our CUDA kernels, on the GPU", "cuda", ("cupy",)),
    ("cuda-host", "with_cuda", "our CUDA kernels, compiled for the CPU", "cpu", ()),
    ("torch", "with_torch", "torch-cuda where it works, else torch-cpu", None, ("torch",)),
    ("torch-cpu", "with_torch", "PyTorch on the CPU", "cpu", ("torch",)),
    ("torch-cuda", "with_torch", "PyTorch on the GPU", "cuda", ("torch",)),
    ("torch-compile", "with_torch_compile", "PyTorch under torch.compile", None, ("torch",)),
    ("cudnn", "with_cudnn", "cuDNN, called directly", "cuda", ("cupy",)),
    ("onnxruntime", "with_onnxruntime", "onnxruntime on the CPU", "cpu", ("onnx", "onnxruntime")),
    ("jax", "with_jax", "JAX, on the GPU where it can", None, ("jax",)),
)


def standard_implementations(package: str, op_file: str) -> dict[str, Implementation]:
    """Those whose module is in the `kernels` folder beside `op_file`."""
    present = {path.stem for path in (Path(op_file).parent / "kernels").glob("*.py")}
    return {
        name: Implementation(f"{package}.kernels.{module}", help, device, requires)
        for name, module, help, device, requires in _STANDARD
        if module in present
    }
