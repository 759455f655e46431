"""`scaled_dot_product_attention` with each of its backends. The gradients are autograd's."""

import contextlib
import inspect
import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

import kernsweep as ks
from kernsweep.ops._shared.libraries.torch_autograd import versions
from kernsweep.ops.attention.config import AttentionConfig

__all__ = ["chosen", "cudnn", "efficient", "flash", "math", "on_cpu", "versions"]

_REFUSAL = re.compile("No available kernel|No viable backend")


def _with(backend: SDPBackend | None, **conventions: Any) -> Callable[..., Any]:
    @ks.kernel("attention.forward", arrays="torch", backward="autograd", takes={"softcap": 0}, **conventions)
    def forward(
        config: AttentionConfig, q: Any, k: Any, v: Any, bias: Any, cu_seqlens_q: Any, cu_seqlens_k: Any
    ) -> Any:
        is_flash = backend == SDPBackend.FLASH_ATTENTION and q.is_cuda
        if is_flash and bias is None and (config.packing == "varlen" or not _corner(config)):
            return _packed(config, q, k, v, cu_seqlens_q, cu_seqlens_k)
        if config.packing == "varlen":
            raise ks.Unsupported("varlen_attn has only the GPU's flash backend, and no bias")
        if backend == SDPBackend.EFFICIENT_ATTENTION and config.group > 1:  # It has no grouped heads.
            k, v = (one.repeat_interleave(config.group, 1) for one in (k, v))
        options = {"scale": config.scale, "enable_gqa": q.shape[1] > k.shape[1]}
        with sdpa_kernel(backend) if backend else contextlib.nullcontext(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A backend that declines says why for each of the others too.
            try:
                return scaled_dot_product_attention(q, k, v, **options, **_mask(config, bias, q.device))
            except RuntimeError as error:
                if _REFUSAL.search(str(error)):
                    raise ks.Unsupported("this backend declines the case") from None
                raise

    return forward


def _packed(config: AttentionConfig, q: Any, k: Any, v: Any, *starts: Any) -> Any:
    """`varlen_attn`, the only call that gives the flash backend a window. Dense sequences are packed."""
    from torch.nn.attention.varlen import varlen_attn

    lengths, (left, right) = (config.q_len, config.kv_len), config.reach
    if config.causal == "top_left" and config.q_len != config.kv_len:
        raise ks.Unsupported("varlen_attn has only the bottom-right diagonal")
    if q.itemsize != 2 or config.head_dim % 8 or not config.v_dim == config.head_dim <= 256:
        raise ks.Unsupported("varlen_attn needs 16 bits, and heads of one size, in 8s up to 256")
    if not (q.numel() and k.numel()):
        raise ks.Unsupported("varlen_attn needs a query and a key")
    options: dict[str, Any] = {
        "scale": config.scale,
        "window_size": tuple(-1 if side >= sum(lengths) else side for side in (left, right)),
    }
    if "enable_gqa" in inspect.signature(varlen_attn).parameters:
        options["enable_gqa"] = config.group > 1
    if config.packing == "varlen":
        return varlen_attn(q, k, v, *starts, *lengths, **options)
    steps = torch.arange(config.batch + 1, device=q.device, dtype=torch.int32)
    q, k, v = (one.transpose(1, 2).flatten(0, 1) for one in (q, k, v))
    y: Any = varlen_attn(q, k, v, steps * config.q_len, steps * config.kv_len, *lengths, **options)
    return y.unflatten(0, (config.batch, config.q_len)).transpose(1, 2)


def _corner(config: AttentionConfig) -> str | None:
    """The mask's name, if PyTorch has one for it. It warns against a bottom-right one with empty rows."""
    rows, keys, (hides_left, hides_right) = config.q_len, config.kv_len, config.hides
    if hides_left or not hides_right:
        return None if hides_left else "none"
    corners = {max(keys - rows, 0): "bottom_right", 0: "top_left"}
    return corners.get(config.diagonal(rows, keys) + config.reach[1])


def _mask(config: AttentionConfig, bias: Any, device: Any) -> dict[str, Any]:
    """No tensor where that can be avoided, since the flash backend takes none on the GPU."""
    rows, keys, corner = config.q_len, config.kv_len, _corner(config)
    if bias is None and corner in ("none", "top_left"):
        return {"is_causal": corner == "top_left"}
    if bias is None and corner and device.type == "cuda":
        from torch.nn.attention.bias import causal_lower_right

        return {"attn_mask": causal_lower_right(rows, keys)}
    if rows * keys > 2**28:
        raise ks.Unsupported("the mask would be too large")
    if config.bias == "alibi" and config.dtype != "float32":
        raise ks.Unsupported("ALiBi would need a mask of more bits than q has")
    distances, seen = _geometry(config, device)
    if config.bias == "alibi":
        bias = (-bias[:, None, None] * distances)[None]
    if bias is not None and corner != "none":
        bias = bias.masked_fill(~seen, -torch.inf)
    return {"attn_mask": seen if bias is None else bias}


# Kept from call to call, so that `--time` does not count it.
@lru_cache(maxsize=1)
def _geometry(config: AttentionConfig, device: Any) -> tuple[Any, Any]:
    keys, rows = (
        torch.arange(size, device=device, dtype=torch.int32) for size in (config.kv_len, config.q_len)
    )
    past, (left, right) = keys - rows[:, None] - config.diagonal(config.q_len, config.kv_len), config.reach
    return past.abs(), (past >= -left) & (past <= right)


# PyTorch masks with -65504 for cuDNN, so a row that sees no key sees them all. cuDNN flushes a group's dk.
_CUDNN: dict[str, Any] = {"empty_rows": "any", "flush_subnormals": True}

math = _with(SDPBackend.MATH, probabilities="float32")
flash = _with(SDPBackend.FLASH_ATTENTION)
efficient = _with(SDPBackend.EFFICIENT_ATTENTION, tf32="x3")
cudnn = _with(SDPBackend.CUDNN_ATTENTION, **_CUDNN)
on_cpu = _with(None)
chosen = _with(None, tf32="x3", **_CUDNN) if torch.cuda.is_available() else on_cpu
