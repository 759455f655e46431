"""What the planted kernels share."""

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import DTYPES, Planter
from kernsweep.ops.attention.config import AttentionConfig

plant = Planter("attention")
in_forward = Planter("attention", ("forward",))


def is_narrow(config: AttentionConfig) -> bool:
    return config.dtype != "float32"


def rounded(values: ndarray, dtype: str) -> ndarray:
    return values.astype(DTYPES[dtype].numpy).astype(np.float32)


def cut_to_tf32(values: ndarray) -> ndarray:
    return (np.ascontiguousarray(values).view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)
