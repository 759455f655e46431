"""A task's data: its own, then hostile values drawn where it draws its own, then other parameters."""

import itertools
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch

from kernsweep.harness.data.inputs import sources_of
from kernsweep.harness.functions import fills
from kernsweep.harness.functions.libraries import (
    dtype_name,
    from_numpy,
    is_floating,
    stored_type,
    to_numpy,
)
from kernsweep.harness.functions.shapes import Extent
from kernsweep.harness.functions.signature import TensorInput
from kernsweep.harness.grading.modes import SEED, tensors_in
from kernsweep.harness.grading.numbers import Numbers
from kernsweep.harness.grading.task import Task
from kernsweep.harness.model.fills import Made, Pattern
from kernsweep.harness.model.tensors import tensor

OWN = ("own", "own_again")
"""Twice, so that the same module meets new values at the same addresses."""
HOSTILE = ("signed", *fills.IN_TURN)
MADE_ON_THE_HOST = ("drifting", "spikes", "sparse")
WITH_OTHER_PARAMETERS = ("parameters", "positive", "sparse")
NAMES = (*OWN, *HOSTILE, "drifting", "spikes", *WITH_OTHER_PARAMETERS)

MEANINGS = {
    "own": "the task's own data",
    "own_again": "the task's own data, drawn anew for a second call of the same module",
    "signed": "values from -3 to 4",
    "tiny": "values within 0.004 of zero",
    "wide": "values up to 32 in size",
    "large": "values up to 240 in size",
    "offset": "values far from zero, with a small spread",
    "negative": "values near -120",
    "ties": "the values -1, 0 and 1",
    "whole": "whole numbers from -4 to 4",
    "drifting": "values that rise along every dimension",
    "spikes": "values from -1 to 1, and one near 128 in each row",
    "parameters": "values from -3 to 4",
    "positive": "positive values",
    "sparse": "mostly zeros",
}


class TaskFills:
    def __init__(self, task: Task, small: Numbers) -> None:
        self._task, self._small, self._in_domain = task, small, {"own": True}
        ranks = {name: len(task.tensors[name].shape) for name in task.inputs}
        self._data_rank = max(
            (ranks[name] for name in ranks if is_floating(task.tensors[name].dtype)), default=0
        )

    def contents(self, fill: str, numbers: Numbers, dtype: str | None) -> dict[str, Pattern | Made]:
        """`dtype` is the case's, unless the tensors keep their own."""
        task, contents = self._task, dict[str, Pattern | Made]()
        data = kind_of_data(fill) if fill != "parameters" or self.is_in_domain("signed") else "own"
        tensors = task.outline(numbers).tensors
        draws = {tensors[name].draw for name in task.inputs}
        is_plain = draws == {"rand"} if data == "own" else None not in draws
        together: dict[str, Any] = {}
        for name, one in tensors.items():
            if one.role != "input":
                kind = (
                    kind_of_data(fill) if fill in WITH_OTHER_PARAMETERS and one.role == "parameter" else "own"
                )
                contents[name] = Made(partial(self._held, numbers, name, kind))
            elif is_plain:  # The device can then make it.
                contents[name] = self._content(data, one.shape, dtype or one.dtype)
            else:
                contents[name] = Made(partial(self._input, numbers, name, data, together))
        return contents

    def is_in_domain(self, fill: str) -> bool:
        """Whether `Model` takes it, and gives finite results wherever it does on its own data."""
        if fill not in self._in_domain:
            try:
                pairs = zip(self._finite(fill), self._finite_on_its_own, strict=True)
                self._in_domain[fill] = all((here >= own).all() for here, own in pairs)
            except Exception:
                self._in_domain[fill] = False
        return self._in_domain[fill]

    def varies(self) -> bool:
        """Whether there is any data but the task's own."""
        own = self._task.drawn(self._small, SEED)
        others = self._task.drawn(self._small, SEED, torch.ones_like)
        is_drawn = any(not own[name].equal(others[name]) for name in own)
        return is_drawn and any(map(self.is_in_domain, HOSTILE))

    @cached_property
    def _finite_on_its_own(self) -> list[Any]:
        return self._finite("own")

    def _finite(self, fill: str) -> list[Any]:
        return [one.isfinite() for one in tensors_in(self.run(fill, self._small))]

    def run(self, fill: str, numbers: Numbers) -> Any:
        tensors = self._task.outline(numbers).tensors
        specs = {name: tensor(one.shape, stored_type(one.dtype)) for name, one in tensors.items()}
        sources = sources_of(self.contents(fill, numbers, None), specs, fill, {})
        given = {
            name: from_numpy(sources[name].fetch(None), one.dtype, "torch") for name, one in tensors.items()
        }
        with torch.no_grad():
            return self._task(**{name: numbers[name] for name in self._task.own if name in numbers}, **given)

    def _content(self, data: str, shape: tuple[int, ...], dtype: str) -> Pattern | Made:
        if data == "own":
            return Pattern(0, 1)
        role = fills.DATA if len(shape) >= self._data_rank else fills.WEIGHT
        one = TensorInput(tuple(Extent(str(size)) for size in shape))
        return fills.content(data, one, role, dtype, {}, sparse=role == fills.DATA)

    def _input(
        self,
        numbers: Numbers,
        name: str,
        data: str,
        together: dict[str, Any],
        random: Any,
        made: Mapping[str, Any],
    ) -> Any:
        """They come of one call of `get_inputs`, which may make one from another."""
        if name == (first := self._task.inputs[0]):
            together.update(self._inputs(numbers, data, int(random.integers(2**31))))
        else:
            made[first]
        return to_numpy(together.pop(name))

    def _inputs(self, numbers: Numbers, data: str, seed: int) -> dict[str, Any]:
        """The task's own code then keeps a matrix triangular, or a row's sum at 1."""
        task, counter = self._task, itertools.count()
        if data == "own":
            return task.drawn(numbers, seed)

        def redraw(drawn: Any) -> Any:
            spec = tensor(tuple(drawn.shape), dtype_name(drawn.dtype))
            fill = {"x": self._content(data, spec.shape, spec.dtype.name)}
            values = sources_of(fill, {"x": spec}, f"{seed} {next(counter)}", {})["x"].fetch(None)
            return from_numpy(values, spec.dtype.name, "torch")

        try:
            hostile = task.drawn(numbers, seed, redraw)
        except (RuntimeError, ValueError, IndexError):  # As in drawing from negative probabilities.
            return task.drawn(numbers, seed)
        # An index that is made from a draw would leave its range.
        usable = {
            name: one for name, one in hostile.items() if one.is_floating_point() and one.isfinite().all()
        }
        return usable if len(usable) == len(hostile) else task.drawn(numbers, seed) | usable

    def _held(self, numbers: Numbers, name: str, kind: str, random: Any, _: Any) -> Any:
        """Other values keep the size of the module's own, which a deep module needs."""
        own = to_numpy(self._task.state(numbers)[name])
        if kind == "own" or not is_floating(own.dtype.name):
            return own
        scale, values = float(max(own.max(), -own.min())) or 1.0, random.random(own.shape, np.float32)
        return scale * (2 * values - 1 if kind == "signed" else 0.25 + 0.75 * values)


def kind_of_data(fill: str) -> str:
    return "own" if fill in OWN else "signed" if fill == "parameters" else fill
