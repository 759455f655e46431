"""The tensors that a reference is run on: they show its own types, and hold an `Estimate`."""

from dataclasses import replace
from functools import partial
from typing import Any

import torch

from kernsweep.harness.deriving.estimate import ByElement, Error, Estimate, dense, through
from kernsweep.harness.deriving.problem import Refused, Tensor


class Memory:
    """What a tensor shares with its views. A write replaces the estimate, so none ever changes."""

    __slots__ = ("estimate", "is_table", "is_written")

    def __init__(self, estimate: Estimate) -> None:
        self.estimate, self.is_written = estimate, False
        self.is_table = not is_narrow(estimate.dtype)
        """Nothing of 16 or 8 bits went into it."""


def is_narrow(dtype: Any) -> bool:
    return bool(dtype.itemsize < 4 and dtype != torch.bool)


class Tracked(torch.Tensor):
    """It claims to be on the CPU wherever its data is, so that PyTorch picks the same operations."""

    memory: Memory
    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, func: Any, *_: Any, **__: Any) -> Any:
        raise Refused(
            f"the reference kept a tensor from an earlier call, and gave it to {func}; keep no state"
        )

    def __repr__(self) -> str:
        return f"Tracked({self.dtype}, {self.estimate.value})"

    def tolist(self) -> Any:
        return [part.tolist() for part in self] if self.dim() else self.item()

    def numpy(self, **_: Any) -> Any:
        raise Refused("the reference calls numpy(), which hides the arithmetic; write it in one library")

    @property
    def data(self) -> Any:
        return super().data

    @data.setter
    def data(self, _: Any) -> None:
        raise Refused("the reference assigns to a tensor's data, which cannot be followed; use copy_()")

    @property
    def estimate(self) -> Estimate:
        whole = self.memory.estimate
        if self.is_whole:
            return whole

        def view(part: Tensor) -> Tensor:
            return self.window(_laid_out_as(whole.value, part))

        is_by_element = isinstance(whole.origin, ByElement)
        return whole.moved(self.window, whole.origin.viewed(view) if is_by_element else whole.origin)

    @property
    def is_whole(self) -> bool:
        value = self.memory.estimate.value
        return bool(
            self.shape == value.shape and self.stride() == value.stride() and not self.storage_offset()
        )

    def window(self, whole: Tensor) -> Tensor:
        """This tensor's part of something that is laid out as its memory is."""
        return whole.as_strided(self.shape, self.stride(), self.storage_offset())

    def write(self, source: "Tracked") -> None:
        old, new = self.memory.estimate, source.estimate

        def written(whole: Error, part: Error) -> Error:
            if whole is None and part is None:
                return None
            whole = dense(whole, old.value).clone()
            self.window(whole).copy_(0 if part is None else part)
            return whole

        value, sigma, doubt = map(
            written, (old.value, old.sigma, old.doubt), (new.value, new.sigma, new.doubt)
        )
        origin = new.origin if self.is_whole else None
        self.memory.estimate = Estimate(value, old.dtype, sigma, doubt, origin)
        self.memory.is_written = True
        self.memory.is_table &= source.memory.is_table


def track(estimate: Estimate) -> Tracked:
    """Gives the value and its errors one dense layout, so that a view of one is a view of all."""
    value = estimate.value
    if value.storage_offset() or not value.is_contiguous():
        value = value.clone()

    alike = partial(_laid_out_as, value)
    laid = replace(
        estimate, value=value, sigma=through(alike, estimate.sigma), doubt=through(alike, estimate.doubt)
    )
    return view(Memory(laid), value)


def _laid_out_as(value: Tensor, part: Tensor) -> Tensor:
    if part.shape == value.shape and part.stride() == value.stride() and not part.storage_offset():
        return part
    return part.new_empty_strided(value.shape, value.stride()).copy_(part)


def view(memory: Memory, like: Tensor) -> Tracked:
    made: Tracked = torch.Tensor._make_wrapper_subclass(
        Tracked, like.shape, like.stride(), like.storage_offset(), dtype=memory.estimate.dtype, device="cpu"
    )
    made.memory = memory
    return made
