"""How a reference's work grows with each size, so that a thin tensor cannot hide a huge intermediate."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kernsweep.harness.base.errors import Mismatch
from kernsweep.harness.functions.calling import leaves
from kernsweep.harness.functions.probing import Prober, Values

# In elements of an elementwise function: a term of a matrix product, and a turn of a Python loop.
_TERM, _TURN = 1 / 64, 400
# Long enough that a square outgrows whatever is linear.
_TRIED_FROM = 64


class Costs:
    """Doubles each size in turn, and sees which intermediates double and which grow fourfold."""

    def __init__(self, prober: Prober, base: Values, varying: Sequence[str]) -> None:
        self._prober, self._looped = prober, list[str]()
        powers: dict[str, list[int]] = {}
        for name in varying:
            size = max(base[name], 1) * math.ceil(_TRIED_FROM / max(base[name], 1))
            with contextlib.suppress(Mismatch):
                one, two = (_intermediates(prober, {**base, name: n}) for n in (size, 2 * size))
                if len(two) > 1.5 * len(one):
                    self._looped.append(name)
                if len(two) != len(one):
                    one, two = [max(one, default=1)], [max(two, default=1)]
                powers[name] = [
                    round(math.log2(max(b, 1) / max(a, 1))) for a, b in zip(one, two, strict=True)
                ]
        self._names = list(prober.signature.sizes)
        self._whole = tuple(max([1, *powers.get(name, ())]) for name in self._names)
        counts = {len(own) for own in powers.values()}
        # NumPy's functions do not all show their results.
        if len(counts) == 1 and prober.library != "numpy":
            columns = [powers.get(name, [0] * max(counts)) for name in self._names]
            self._terms = set(zip(*columns, strict=True))
        else:
            self._terms = {self._whole}

    def __call__(self, values: Values) -> float:
        """About the elements of the largest tensor that it makes, and more for products and loops."""
        sizes = [max(values[name], 1) for name in self._names]
        largest = max((math.prod(map(pow, sizes, term)) for term in self._terms), default=1)
        turns = math.prod(values[name] for name in self._looped) if self._looped else 0
        terms = math.prod(map(pow, sizes, self._whole))
        return max(self._prober.elements(values), largest, terms * _TERM) + turns * _TURN


def _intermediates(prober: Prober, values: Values) -> list[int]:
    """The number of elements of each array that the reference makes, in order."""
    sizes: list[int] = []
    if prober.library == "jax":
        import jax

        function, hollow = prober.traced_call(values)
        return [one.aval.size for step in jax.make_jaxpr(function)(hollow).eqns for one in step.outvars]
    if prober.library == "numpy":

        class Watched(np.ndarray):
            def __array_finalize__(self, _: Any) -> None:
                sizes.append(self.size)

        prober.call(values, {name: one.view(Watched) for name, one in prober.arrays(values).items()})
        return sizes
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils._python_dispatch import TorchDispatchMode

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, function: Any, _: Any, arguments: Any = (), keywords: Any = None) -> Any:
            result = function(*arguments, **(keywords or {}))
            # Whether a reshape copies depends on the sizes.
            if not function.is_view and function.__name__.partition(".")[0] not in ("clone", "_unsafe_view"):
                sizes.extend(one.numel() for _, one in leaves(result) if isinstance(one, torch.Tensor))
            return result

    # A fused attention would not show its scores, which the bound does make.
    with sdpa_kernel(SDPBackend.MATH), contextlib.suppress(Mismatch), Watching():
        prober.call(values, prober.hollow(values), "meta")
        return sizes
    arrays, sizes[:] = prober.arrays(values), []
    with sdpa_kernel(SDPBackend.MATH), Watching():
        prober.call(values, arrays)
    return sizes
