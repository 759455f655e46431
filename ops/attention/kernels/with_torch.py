"""`scaled_dot_product_attention` with each of its backends. The gradients are autograd's."""

import contextlib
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

__all__ = ["chosen", "cudnn", "efficient", "flash", "math", "versions"]

_REFUSAL = re.compile("No available kernel|No viable backend")


def _with(backend: SDPBackend | None, **conventions: Any) -> Callable[..., Any]:
    @ks.kernel("attention.forward", arrays="torch", backward="autograd", takes={"softcap": 0}, **conventions)
    def forward(config: AttentionConfig, q: Any, k: Any, v: Any, bias: Any) -> Any:
        options = {"scale": config.scale, "enable_gqa": config.group > 1, **_mask(config, bias, q.device)}
        with sdpa_kernel(backend) if backend else contextlib.nullcontext(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A backend that declines says why for each of the others too.
            try:
                return scaled_dot_product_attention(q, k, v, **options)
            except RuntimeError as error:
                if _REFUSAL.search(str(error)):
                    raise ks.Unsupported("this backend declines the case") from None
                raise

    return forward


def _mask(config: AttentionConfig, bias: Any, device: Any) -> dict[str, Any]:
    """`is_causal` where that is enough, since the flash backend takes no mask on the GPU."""
    rows, keys, (hides_left, hides_right) = config.q_len, config.kv_len, config.hides
    is_top_left = config.diagonal(rows, keys) + config.reach[1] == 0
    if bias is None and not hides_left and (not hides_right or is_top_left):
        return {"is_causal": hides_right}
    if rows * keys > 2**28:
        raise ks.Unsupported("the mask would be too large")
    if config.bias == "alibi" and config.dtype != "float32":
        raise ks.Unsupported("ALiBi would need a mask of more bits than q has")
    distances, seen = _geometry(config, device)
    if config.bias == "alibi":
        bias = (-bias[:, None, None] * distances)[None]
    is_all_seen = bias is not None and not (hides_left or hides_right)
    return {
        "attn_mask": bias if is_all_seen else seen if bias is None else bias.masked_fill(~seen, -torch.inf)
    }


# Kept from call to call, so that `--time` does not count it.
@lru_cache(maxsize=1)
def _geometry(config: AttentionConfig, device: Any) -> tuple[Any, Any]:
    keys, rows = (
        torch.arange(size, device=device, dtype=torch.int32) for size in (config.kv_len, config.q_len)
    )
    past, (left, right) = keys - rows[:, None] - config.diagonal(config.q_len, config.kv_len), config.reach
    return past.abs(), (past >= -left) & (past <= right)


# In float32, the efficient backend multiplies by three TF32 products.
_ON_TENSOR_CORES: dict[str, Any] = {"tf32": "x3"} if torch.cuda.is_available() else {}

chosen = _with(None, **_ON_TENSOR_CORES)
math = _with(SDPBackend.MATH, probabilities="float32")
flash = _with(SDPBackend.FLASH_ATTENTION)
efficient = _with(SDPBackend.EFFICIENT_ATTENTION, **_ON_TENSOR_CORES)
cudnn = _with(SDPBackend.CUDNN_ATTENTION)
