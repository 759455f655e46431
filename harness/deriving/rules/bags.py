"""Embedding bags: rows of a table, gathered and then added or compared."""

from typing import Any

import torch

from kernsweep.harness.deriving.problem import Refused, Tensor
from kernsweep.harness.deriving.rules.table import decomposition

_MEAN, _MAX = 1, 2


@decomposition("_embedding_bag _embedding_bag_forward_only")
def _bags(
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    by_frequency: bool = False,
    mode: int = 0,
    sparse: bool = False,
    weights: Tensor = None,
    has_end: bool = False,
    padding: int = -1,
) -> Any:
    if mode == _MAX or by_frequency or sparse:
        raise Refused(
            "there is no bound for embedding_bag with max, scale_grad_by_freq or sparse; use embedding"
        )
    count = len(offsets) - has_end
    bag = torch.searchsorted(offsets[:count].long(), torch.arange(len(indices)), right=True) - 1
    sizes = torch.zeros(count, dtype=torch.int64).index_add(0, bag, (indices != padding).long())
    rows = table[indices] * _shares(indices, bag, sizes, mode, weights, padding, table.dtype)
    return table.new_zeros(count, table.shape[1]).index_add(0, bag, rows), bag, sizes, sizes


def _shares(
    indices: Tensor, bag: Tensor, sizes: Tensor, mode: int, weights: Tensor, padding: int, dtype: Any
) -> Tensor:
    shares = (indices != padding).to(dtype)
    shares = shares if weights is None else shares * weights
    return (shares / sizes[bag].clamp_min(1) if mode == _MEAN else shares)[:, None]


@decomposition("_embedding_bag_backward")
def _table_gradient(
    dy: Tensor,
    indices: Tensor,
    offsets: Tensor,
    bag: Tensor,
    sizes: Tensor,
    _: Tensor,
    rows: int,
    by_frequency: bool,
    mode: int,
    sparse: bool,
    weights: Tensor,
    padding: int = -1,
) -> Tensor:
    terms = dy[bag] * _shares(indices, bag, sizes, mode, weights, padding, dy.dtype)
    return dy.new_zeros(rows, dy.shape[1]).index_add(0, indices, terms)


@decomposition("_embedding_bag_per_sample_weights_backward")
def _weights_gradient(
    dy: Tensor, table: Tensor, indices: Tensor, offsets: Tensor, bag: Tensor, mode: int, padding: int = -1
) -> Tensor:
    return (dy[bag] * table[indices]).sum(-1) * (indices != padding)
