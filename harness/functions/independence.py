"""Finds the named sizes along which a function falls into separate problems, so that it can be cut up.

A wrong answer here would judge a kernel against another function. So a size counts only if the reference,
run on slices of it, gives the slices of its own whole answer; and at the case's own length, if it can.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kernsweep.harness.base.errors import Mismatch
from kernsweep.harness.functions.libraries import to_numpy
from kernsweep.harness.functions.subject import Subject

Dims = Mapping[str, int]
"""Of the tensors that have a size, the dimension that it is."""

_MOST_ELEMENTS = 2**22
# Vector code may round the same element otherwise in a slice. Anything that looks across it differs far more.
_ROUNDING = 2.0**-18
# Clipping by a norm, for one, joins the rows only where they are large.
_FILLS = ("signed", "large", "tiny")


class Independence:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._known: dict[tuple[Any, ...], tuple[Dims, Dims]] = {}
        self._thin: dict[tuple[Any, ...], bool] = {}

    def along(self, size: str, row: Mapping[str, Any]) -> tuple[Dims, Dims]:
        """The inputs to cut, and the outputs whose slices follow from the inputs' slices alone."""
        subject = self._subject
        twin = {**row, **{name: subject.base[name] for name in subject.signature.sizes}, size: row[size]}
        twin |= {"dtype": "float32", "layout": subject.base["layout"]}
        while twin[size] > 8 and subject.cost(twin) > _MOST_ELEMENTS:
            twin[size] //= 2
        if (key := (size, *twin.values())) not in self._known:
            try:
                self._known[key] = self._tried(size, twin)
            except Mismatch:
                self._known[key] = {}, {}
        inputs, outputs = self._known[key]
        # The reference may take another path for the case's other sizes than for the twin's.
        cases = subject.arguments({**row, "dtype": "float32"}), subject.arguments(twin)
        if outputs and not (subject.cost.takes_one_path(*cases) and self._takes_a_thin_piece(size, row)):
            return {}, {}
        return inputs, outputs

    def _takes_a_thin_piece(self, size: str, row: Mapping[str, Any]) -> bool:
        """PyTorch's group norm, for one, refuses a batch of 1 where each group has one element."""
        subject, thin = self._subject, {**row, size: 1}
        if (key := tuple(thin.values())) not in self._thin:
            try:
                self._thin[key] = bool(subject.prober.results(subject.arguments(thin), shapes_only=True))
            except Mismatch:
                self._thin[key] = False
        return self._thin[key]

    def _tried(self, size: str, twin: Mapping[str, Any]) -> tuple[Dims, Dims]:
        subject, length = self._subject, twin[size]
        inputs: dict[str, int] = {}
        for name, one in subject.signature.tensors.items():
            dims = [dim for dim, extent in enumerate(one.shape) if size in extent.names]
            if len(dims) > 1 or any(one.shape[dim].text != size for dim in dims):
                return {}, {}
            inputs |= dict.fromkeys([name] * len(dims), *dims)
        if length < 4 or not inputs or size in subject.signature.plain:
            return {}, {}
        middle = length // 2 | 1
        parts = slice(0, 1), slice(1, middle), slice(middle, length - 1), slice(length - 1, length)
        outputs: dict[str, int] | None = None
        for fill in _FILLS:
            arrays = subject.prober.arrays(twin, fill)
            whole = self._outputs(twin, arrays, {}, slice(None))
            for part in filter(lambda part: part.start < part.stop, parts):
                pieces = self._outputs(twin, arrays, inputs, part)
                found = {name: _dim_of(whole[name], pieces.get(name), part) for name in whole}
                found = found if outputs is None else {n: d for n, d in outputs.items() if found[n] == d}
                outputs = {name: dim for name, dim in found.items() if dim is not None}
                if not outputs:
                    return {}, {}
        return inputs, outputs or {}

    def _outputs(self, twin: Mapping[str, Any], arrays: Mapping[str, Any], dims: Dims, part: slice) -> Any:
        subject, given = self._subject, {}
        for name, array in arrays.items():
            piece = array[(*[slice(None)] * dims[name], part)] if name in dims else array
            given[name] = subject.prober.copy(piece)
        returned = subject.prober.call(subject.arguments(twin), given)
        returned |= {name: given[name] for name in subject.results(twin).changed}
        return {name: to_numpy(one).astype(np.float64) for name, one in returned.items()}


def _dim_of(whole: np.ndarray, piece: np.ndarray | None, part: slice) -> int | None:
    """The dimension along which `piece` is that part of `whole`."""
    if piece is None or piece.ndim != whole.ndim:
        return None
    dims = [dim for dim in range(whole.ndim) if whole.shape[dim] != piece.shape[dim]]
    if len(dims) != 1 or (wanted := whole[(*[slice(None)] * dims[0], part)]).shape != piece.shape:
        return None
    finite = np.abs(wanted[np.isfinite(wanted)])
    floor = _ROUNDING * float(finite.mean()) if finite.size else 0.0
    return dims[0] if np.allclose(piece, wanted, _ROUNDING, floor, equal_nan=True) else None
