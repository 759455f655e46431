"""Operations in which each result is one of the inputs' elements, or a constant."""

from dataclasses import replace
from typing import Any

import torch

from kernsweep.harness.deriving.estimate import Error, Estimate, dense, if_any, plus
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.orderings import Ranking
from kernsweep.harness.deriving.rules.table import Call, each, flat, rule

_INDICES = ("index", "indices", "mask")
_GATHERS = "gather index index_select embedding take masked_select"
_SCATTERS = "scatter index_put index_copy index_fill masked_scatter"
_REARRANGEMENTS = """cat stack flip roll repeat tril triu constant_pad_nd slice_scatter select_scatter
    diagonal_scatter slice_backward select_backward diagonal_backward diag_embed im2col
    pixel_shuffle pixel_unshuffle channel_shuffle
    reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d replication_pad3d
    upsample_nearest1d upsample_nearest2d upsample_nearest3d
    _upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d"""

# Each costs a pass over the tensor. Beyond them an unsure index may name any element.
_FEW_PLACES = 32


def indices_of(call: Call) -> list[Estimate]:
    return flat([call[name] for name in _INDICES], Estimate)


def data_of(call: Call) -> list[Estimate]:
    indices = indices_of(call)
    return [x for x in call.inputs if not any(x is index for index in indices)]


def on_data(call: Call, part: Any, **changed: Any) -> Tensor:
    """The operation on one part of each input that is no index."""
    given = {
        name: each(lambda x: x.value, call[name], Estimate) for name in _INDICES if call[name] is not None
    }
    return call.run(part, **(given | changed))


@rule("clone")
def _clone(call: Call) -> Estimate:
    return replace(call.args[0], value=call.run())


@rule(f"{_GATHERS} {_SCATTERS} {_REARRANGEMENTS}")
def move(call: Call) -> Any:
    if call["reduce"]:
        return NotImplemented
    data = data_of(call)
    dtype = data[0].dtype
    for x in data[1:] if call.name in ("cat", "stack") else ():
        dtype = dtype if x.dtype == dtype else torch.promote_types(dtype, x.dtype)
    number = call["value"] if isinstance(call["value"], int | float) else None
    filler = call.promoted(number or 0, dtype)

    def moved(name: str) -> Error:
        if all(getattr(x, name) is None for x in (*data, filler)):
            return None
        constant = {} if number is None else {"value": dense(getattr(filler, name), filler.value).item()}
        return on_data(call, lambda x: dense(getattr(x, name), x.value), **constant)

    value = call.run()
    doubt = plus(moved("doubt"), by_unsure_indices(call, value), _by_collisions(call, value))
    return Estimate(value, dtype, moved("sigma"), if_any(doubt))


def _by_collisions(call: Call, value: Tensor) -> Error:
    """Of several writes to one element, any may be the last."""
    source = call["values"] or call["src"] or call["source"]
    if source is None or call.name not in ("index_put", "scatter", "index_copy") or not value.numel():
        return None
    numbers = torch.arange(value.numel(), device=value.device).view(value.shape)
    indices = each(lambda x: x.value, call["indices"] or call["index"], Estimate)
    if call.name == "index_put":
        places = torch.ops.aten.index(numbers, indices)
    else:
        places = (torch.gather if call.name == "scatter" else torch.index_select)(
            numbers, call["dim"], indices
        )
    writes = places.flatten().bincount(minlength=value.numel())
    if writes.max() < 2:
        return None

    def written(part: Tensor) -> Tensor:
        part = part[*map(slice, places.shape)] if call.name == "scatter" else part
        return torch.broadcast_tensors(part, places)[0].flatten()

    gaps = (written(source.value).double() - value.take(places).flatten().double()).abs()
    gaps = gaps.nan_to_num(torch.inf, torch.inf) + written(source.radius)
    furthest = gaps.new_zeros(value.numel()).scatter_reduce(0, places.flatten(), gaps, "amax")
    return furthest.masked_fill(writes < 2, 0).view(value.shape)


def by_unsure_indices(call: Call, value: Tensor) -> Error:
    """What an index that a near-tie decided can do to the result."""
    unsure = [index for index in indices_of(call) if if_any(index.doubt) is not None]
    if not unsure or not value.numel():
        return None
    if call.name == "gather" and (ranking := _ranking_of(call)) and value.shape[ranking.dim] <= _FEW_PLACES:
        return _gathered_from_rivals(call, ranking, value)
    if call.name in _GATHERS.split():
        source = call.args[0]
        span = (source.value + source.radius).max() - (source.value - source.radius).min()
        return torch.where(_reached_by_unsure_indices(call), span.nan_to_num(torch.inf, torch.inf), 0)
    if call.name.startswith("scatter"):
        return _scattered_elsewhere(call, value)
    # Any element may get any of the terms, or lose them.
    everything = sum((x.value.double().abs() + x.radius).sum() for x in data_of(call)) + abs(_number(call))
    return torch.zeros_like(value, dtype=torch.float64) + everything


def _ranking_of(call: Call) -> Ranking | None:
    """That which a gather's or a scatter's indices came from, if its lines are those of the tensor."""
    tensor, dim, index = call.args[:3]
    ranking, shape = index.origin, tensor.value.shape
    if not (
        isinstance(ranking, Ranking)
        and shape == ranking.elements[0].shape
        and ranking.dim == dim % len(shape)
    ):
        return None
    return ranking if ranking.keeps_its_lines() else None


def _gathered_from_rivals(call: Call, ranking: Ranking, value: Tensor) -> Tensor:
    source, dim = call.args[0], ranking.dim

    def furthest(place: int) -> Tensor:
        rivals = ranking.viewed(lambda at: at.narrow(dim, place, 1)).rivals()
        gaps = (source.value.double() - value.narrow(dim, place, 1)).abs() + source.radius
        return torch.where(rivals, gaps.nan_to_num(torch.inf, torch.inf), 0).amax(dim, keepdim=True)

    return torch.cat([furthest(place) for place in range(value.shape[dim])], dim)


def _number(call: Call) -> float:
    return call["value"] if isinstance(call["value"], int | float) else 0


def _reached_by_unsure_indices(call: Call) -> Tensor:
    """Gathers the elements' own numbers twice, the second time with each unsure index changed."""
    source = call.args[0]
    numbers = torch.arange(source.value.numel(), device=source.value.device).view(source.value.shape)

    def elsewhere(index: Estimate) -> Tensor:
        other = (index.value == 0).to(index.value.dtype)
        return numbers if index is source else torch.where(index.radius > 0, other, index.value)

    here = on_data(call, lambda _: numbers)
    try:
        return here != call.run(elsewhere)
    except (IndexError, RuntimeError):  # There is no second element along some dimension.
        return torch.ones_like(here, dtype=torch.bool)


def _scattered_elsewhere(call: Call, value: Tensor) -> Tensor:
    target, dim, index = call.args[:3]
    source, unsure = call["src"], index.doubt > 0
    sizes = (
        abs(_number(call))
        if source is None
        else (source.value.double().abs() + source.radius)[*map(slice, unsure.shape)]
    )
    amount = torch.where(unsure, sizes, 0).double().sum(dim, keepdim=True)
    is_reached = unsure.any(dim, keepdim=True)
    if any(own not in (1, other) for own, other in zip(amount.shape, value.shape, strict=True)):
        amount, is_reached = amount.max(), is_reached.any()
    if ranking := _ranking_of(call):
        is_reached = ranking.rivals()
    return torch.where(is_reached, amount + target.value.double().abs(), 0)
