"""Matmul in PyTorch: `mm`, `addmm` and their batched forms, `_scaled_mm` for float8, `_int_mm` for int8."""

from typing import Any

import torch

import kernsweep as ks
from kernsweep.harness.opkit import FLOAT_TYPES
from kernsweep.ops._shared.libraries.torch_autograd import versions
from kernsweep.ops.matmul.config import FLOAT8_TYPES, MatmulConfig

__all__ = ["chosen", "on_cpu", "versions"]

_ALIGNMENT, _MOST_CALLS = 16, 256


# A processor's bfloat16 dot product flushes subnormals.
@ks.kernel("matmul.forward", arrays="torch", flush_subnormals=True, interleave=True)
def on_cpu(
    config: MatmulConfig, a: Any, b: Any, c: Any, bias: Any, scale_a: Any, scale_b: Any, y: Any
) -> None:
    _multiply(config, a, b, c, bias, scale_a, scale_b, y)


# With a beta of 1, some of Hopper's kernels round the product to 16 bits and then add it into y.
@ks.kernel("matmul.forward", arrays="torch", epilogue="output", interleave=True)
def on_gpu(
    config: MatmulConfig, a: Any, b: Any, c: Any, bias: Any, scale_a: Any, scale_b: Any, y: Any
) -> None:
    # By default cuBLAS may add its partial sums in 16 bits, and nothing says how many there are.
    # The batched calls ignore this switch.
    switch = f"allow_{'fp16' if config.dtype == 'float16' else 'bf16'}_reduced_precision_reduction"
    before = getattr(torch.backends.cuda.matmul, switch)
    setattr(torch.backends.cuda.matmul, switch, False)
    try:
        _multiply(config, a, b, c, bias, scale_a, scale_b, y)
    finally:  # A kernel that is timed beside this one keeps its own setting.
        setattr(torch.backends.cuda.matmul, switch, before)


chosen = on_gpu if torch.cuda.is_available() else on_cpu


def _multiply(config: MatmulConfig, *tensors: Any) -> None:
    if config.dtype in FLOAT_TYPES:
        return _floats(config, *tensors)
    # The 8-bit calls take one pair of matrices, a by rows and b by columns. Other layouts are copied.
    _require(
        config.batch <= _MOST_CALLS,
        "has no batched call for 8-bit types, and this batch is too long to loop over",
    )
    for at in range(config.batch) if config.batch else [...]:
        a, b, c, bias, scale_a, scale_b, y = (x if x is None or x.ndim == 1 else x[at] for x in tensors)
        product = _float8 if config.dtype in FLOAT8_TYPES else _int8
        result = product(config, _by_rows(a), _by_rows(b.T).T, c, bias, scale_a, scale_b, y)
        if result is not y:
            y.copy_(result)


def _floats(config: MatmulConfig, a: Any, b: Any, c: Any, bias: Any, scale_a: Any, _: Any, y: Any) -> None:
    widens = y.is_cuda and a.itemsize == 2 and y.dtype == torch.float32
    _require(scale_a is None, "scales only 8-bit types")
    _require(c is None or bias is None, "adds c or a bias, but not both")
    _require(y.dtype == a.dtype or widens, "has no such out_dtype, but for 16 bits to float32 on the GPU")
    options: dict[str, Any] = {"out_dtype": y.dtype} if widens else {"out": y}
    if c is None and bias is None and config.alpha == 1:
        result = (torch.bmm if config.batch else torch.mm)(a, b, **options)
    else:
        # With a beta of 0 it must not read the addend, so that can be y itself, poison and all.
        added, beta = (bias, 1) if bias is not None else (y if c is None else c, config.beta)
        if widens:
            _require(torch.__version__ >= "2.10", "takes a float32 addend with 16-bit operands from 2.10")
            # cuBLASLt's path for a vector would read it in the operands' type.
            added = added.expand_as(y)
        call = torch.baddbmm if config.batch else torch.addmm
        result = call(added, a, b, beta=beta, alpha=config.alpha, **options)
    if widens:
        y.copy_(result)


def _float8(
    config: MatmulConfig, a: Any, b: Any, c: Any, bias: Any, scale_a: Any, scale_b: Any, y: Any
) -> Any:
    _require(c is None, "has no c in _scaled_mm")
    _require(
        config.out_dtype in ("float32", "float16", "bfloat16"), "is run with 16 or 32 bits out of _scaled_mm"
    )
    _require(config.multiplications > 0, "is not run with empty tensors in _scaled_mm")
    if y.is_cuda:
        _require(torch.cuda.get_device_capability() >= (8, 9), "needs Ada or a later GPU for float8")
        _require(config.dtype != "float8_e5m2", "cannot multiply two e5m2 matrices on the GPU")
        _require(config.k % 16 == config.n % 16 == 0, "needs multiples of 16 for k and n in _scaled_mm")
        _require(bias is None or y.itemsize == 2, "adds no bias to float32 in _scaled_mm")
        _require(config.scaling != "row" or y.dtype == torch.bfloat16, "gives bfloat16 with row scales")
    if config.scaling == "block":
        _require(y.is_cuda and torch.cuda.get_device_capability()[0] == 9, "needs Hopper for block scales")
        cuda = tuple(map(int, (torch.version.cuda or "0").split(".")))
        _require(cuda >= (12, 9), "needs a build with CUDA 12.9 or later for block scales")
        # cuBLAS wants the scales by columns, each aligned to 16 bytes.
        is_aligned = config.block == 128 and config.k % 512 == config.m % 4 == 0
        _require(is_aligned and bias is None, "needs blocks of 128, k in 512s, m in 4s and no bias")
        scale_a, scale_b = _by_rows(scale_a.T).T, _by_rows(scale_b.T).T
    elif config.scaling == "none":
        scale_a = scale_b = torch.ones((1, 1), device=y.device)
    else:
        scale_a, scale_b = _by_rows(scale_a), _by_rows(scale_b)
    scale_a = scale_a if config.alpha == 1 else scale_a * config.alpha
    return torch._scaled_mm(a, b, scale_a, scale_b, bias, out_dtype=y.dtype, out=y if _is_dense(y) else None)


def _int8(config: MatmulConfig, a: Any, b: Any, c: Any, bias: Any, scale_a: Any, scale_b: Any, y: Any) -> Any:
    _require(config.scaling != "block", "has no block scales for int8")
    if y.is_cuda:
        is_aligned = config.m > 16 and config.k % 8 == config.n % 8 == 0 and config.multiplications > 0
        _require(is_aligned, "needs m over 16, and multiples of 8 for k and n, in _int_mm")
    is_whole = y.dtype == torch.int32
    total = torch._int_mm(a, b, out=y if is_whole and _is_dense(y) else None)
    number = int if is_whole else float
    total = total if is_whole else total.to(torch.float64 if y.itemsize == 8 else torch.float32)
    total = total if scale_a is None else total * scale_a * scale_b
    total = total if config.alpha == 1 else total * number(config.alpha)
    total = total if c is None else total + c.to(total.dtype) * number(config.beta)
    return total if bias is None else total + bias.to(total.dtype)


def _is_dense(matrix: Any) -> bool:
    return bool(matrix.stride() == (matrix.shape[1], 1) and matrix.data_ptr() % _ALIGNMENT == 0)


def _by_rows(matrix: Any) -> Any:
    return matrix if _is_dense(matrix) else matrix.new_empty(matrix.shape).copy_(matrix)


def _require(holds: bool, limit: str) -> None:
    if not holds:
        raise ks.Unsupported(f"PyTorch {limit}")
