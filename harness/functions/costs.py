"""How a reference's work grows with each size, so that a thin tensor cannot hide a huge intermediate."""

import contextlib
import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from kernsweep.harness.base.errors import Mismatch
from kernsweep.harness.functions.calling import leaves
from kernsweep.harness.functions.probing import Prober, Values

# In elements of an elementwise function: a term of a matrix product, and a turn of a Python loop.
_TERM, _TURN = 1 / 64, 400
# Long enough that a square outgrows whatever is linear.
_TRIED_FROM = 64
# PyTorch's operations whose work may far exceed their tensors.
_PRODUCTS = re.compile("mm|mv|conv|dist|linear|linalg|bag|attention|rnn|lstm|gru")


class Costs:
    """Doubles each size in turn, and sees which intermediates double and which grow fourfold."""

    def __init__(self, prober: Prober, base: Values, variants: Iterable[Values]) -> None:
        """`variants` are the first case with each other value of a plain argument."""
        self._prober, self._names, self._looped = prober, list(prober.signature.sizes), list[str]()
        self._base = [max(base[name], 1) for name in self._names]
        first, powers = _intermediates(prober, base), {}
        for name, size in zip(self._names, self._base, strict=True):
            size *= math.ceil(_TRIED_FROM / size)
            with contextlib.suppress(Mismatch):
                one, two = (_intermediates(prober, {**base, name: n}) for n in (size, 2 * size))
                self._looped += [name] * (len(two) > 1.5 * len(one))
                if len(two) != len(one):
                    one, two = [max(one, default=1)], [max(two, default=1)]
                powers[name] = [
                    round(math.log2(max(b, 1) / max(a, 1))) for a, b in zip(one, two, strict=True)
                ]
        self._whole = tuple(max([1, *powers.get(name, ())]) for name in self._names)
        self._term = _TERM
        # Each term is a tensor's elements in the first case, and the power with which each size scales them.
        self._terms = {(math.prod(map(pow, self._base, self._whole)), *self._whole)}
        # NumPy's functions do not all show their results, and a loop's cannot be lined up.
        if prober.library != "numpy" and all(len(own) == len(first) for own in powers.values()):
            columns = [powers.get(name, [0] * len(first)) for name in self._names]
            self._terms = set(zip(first, *columns, strict=True))
            if prober.library == "torch" and _has_no_products(
                prober, [base, *variants], max(first, default=0)
            ):
                self._term = 0.0

    def __call__(self, values: Values) -> float:
        """About the elements of the largest tensor that it makes, and more for products and loops."""
        sizes = [max(values[name], 1) for name in self._names]
        scales = [size / base for size, base in zip(sizes, self._base, strict=True)]
        made = (round(count * math.prod(map(pow, scales, powers))) for count, *powers in self._terms)
        turns = math.prod(values[name] for name in self._looped) if self._looped else 0
        terms = math.prod(map(pow, sizes, self._whole))
        return max(self._prober.elements(values), terms * self._term, *made) + turns * _TURN

    def takes_one_path(self, one: Values, other: Values) -> bool:
        """Whether it makes as many tensors in both cases, where that shows without running it."""
        with contextlib.suppress(Mismatch):
            counts = {len(_intermediates(self._prober, case, may_run=False)) for case in (one, other)}
            return len(counts) == 1
        return True


def _has_no_products(prober: Prober, cases: Iterable[Values], largest: int) -> bool:
    """Then sizes that share no tensor, such as a table's and a batch's, do not multiply."""
    names: list[str] = []
    with contextlib.suppress(Mismatch):
        made = [size for case in cases for size in _intermediates(prober, case, may_run=False, names=names)]
        return max(made, default=0) <= largest and not any(map(_PRODUCTS.search, names))
    return False


def _intermediates(
    prober: Prober, values: Values, may_run: bool = True, names: list[str] | None = None
) -> list[int]:
    """The number of elements of each array that the reference makes, in order. `names` gets its steps."""
    sizes: list[int] = []
    if prober.library == "jax":
        import jax

        function, hollow = prober.traced_call(values)
        return [one.aval.size for step in jax.make_jaxpr(function)(hollow).eqns for one in step.outvars]
    if prober.library == "numpy" and may_run:

        class Watched(np.ndarray):
            def __array_finalize__(self, _: Any) -> None:
                sizes.append(self.size)

        prober.call(values, {name: one.view(Watched) for name, one in prober.arrays(values).items()})
    if prober.library == "numpy":
        return sizes
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils._python_dispatch import TorchDispatchMode

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, function: Any, _: Any, arguments: Any = (), keywords: Any = None) -> Any:
            result = function(*arguments, **(keywords or {}))
            if names is not None:
                names.append(function.__name__)
            # Whether a reshape copies depends on the sizes.
            if not function.is_view and function.__name__.partition(".")[0] not in ("clone", "_unsafe_view"):
                sizes.extend(one.numel() for _, one in leaves(result) if isinstance(one, torch.Tensor))
            return result

    # A fused attention would not show its scores, which the bound does make.
    with sdpa_kernel(SDPBackend.MATH), contextlib.suppress(Mismatch), Watching():
        prober.call(values, prober.hollow(values), "meta")
        return sizes
    if not may_run:
        raise Mismatch("it needs the values")
    arrays, sizes[:] = prober.arrays(values), []
    with sdpa_kernel(SDPBackend.MATH), Watching():
        prober.call(values, arrays)
    return sizes
