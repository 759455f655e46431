"""A reference function together with what running it has shown: its library, and the sizes that it takes."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from kernsweep.harness.base.errors import BadOp, Mismatch
from kernsweep.harness.functions.axes import PlainValues
from kernsweep.harness.functions.calling import Invocation
from kernsweep.harness.functions.cases import Row
from kernsweep.harness.functions.costs import Costs
from kernsweep.harness.functions.declaring import Size
from kernsweep.harness.functions.probing import Prober, Raised, Results
from kernsweep.harness.functions.sharing import SharedArrays
from kernsweep.harness.functions.signature import Signature

# All different, so that a misspelt size shows; and even, which more references take.
_INNERMOST, _OTHERS = 32, range(4, 1000, 2)
_RUN_UP_TO = 2**18
_MOST_VARIANTS = 64
_UNLIKE_FILLS = ("signed", "large", "tiny", "ties")

_CHECK_THE_INPUTS = (
    "check these against the function; use sizes= to limit a size, ks.Input for a type or a range, "
    "and a list for a string that is no shape"
)
_ON_THE_CPU = "it also runs on the CPU: make its constants on an input's device, or pass them as inputs"


class Subject:
    def __init__(
        self, title: str, signature: Signature, invoke: Invocation, libraries: Sequence[str], backward: bool
    ) -> None:
        """Raises BadOp unless the reference runs, in one of `libraries`, on some small case."""
        self.title, self.signature = title, signature
        invoke.on("cpu")  # Now, since tensors cannot be copied while a bound is being derived.
        self.shared = SharedArrays(invoke.function)
        self.plain = {
            name: PlainValues(values)
            for name, values in signature.plain.items()
            if name not in signature.sizes
        }
        self._known: dict[tuple[Any, ...], Results | Mismatch] = {}
        self._by_data: dict[tuple[Any, ...], list[Results]] = {}
        firsts = {name: next(iter(values.by_label)) for name, values in self.plain.items()}
        firsts |= {"dtype": signature.dtypes[0], "layout": signature.layouts[0]}
        complaints = []
        for sizes, library in itertools.product(self._first_sizes(), libraries):
            self.prober, self.base = Prober(title, signature, invoke, library, backward), sizes | firsts
            try:
                self._check(self.base)
                is_large = self.prober.elements(self.base) > _RUN_UP_TO
                self.prober.results(self.arguments(self.base), shapes_only=is_large)
                if (
                    not is_large
                    and library != "jax"
                    and self.prober.shapes_follow_the_data(self.arguments(self.base))
                ):
                    raise BadOp(
                        f"{title}: the shape of what the reference returns depends on the values; "
                        "return a mask or a padded tensor"
                    )
                return
            except Mismatch as error:
                complaints.append(self.complaint(self.base, error))
        raise complaints[0]

    def arguments(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """With each plain argument in place of its label."""
        return {**row, **{name: values.value(row[name]) for name, values in self.plain.items()}}

    def results(self, row: Mapping[str, Any]) -> Results:
        """Raises Mismatch."""
        key = tuple(row[name] for name in self.base if name != "layout")
        if key not in self._known:
            try:
                self._check(row)
                self._known[key] = self._probed(row)
            except Mismatch as error:
                self._known[key] = type(error)(str(error))  # Without the tensors in its traceback.
        if isinstance(found := self._known[key], Mismatch):
            raise found.with_traceback(None)
        return found

    def _probed(self, row: Mapping[str, Any]) -> Results:
        """The data may decide what is written, as in clipping, and what gets a gradient, as in routing."""
        values, is_large = self.arguments(row), self.cost(row) > _RUN_UP_TO
        own = self.prober.results(values, shapes_only=is_large)
        seen = [own, *self._on_unlike_data(row)]
        # With no values, a write that PyTorch does not count goes unseen, as batch norm's do.
        twin = {**row, **{name: min(row[name], max(self.least[name], 8)) for name in self.signature.sizes}}
        if is_large and self.cost(twin) <= _RUN_UP_TO and self.runs(twin):
            seen.append(self.results(twin))
        changed = tuple(name for name in self.signature.tensors if any(name in one.changed for one in seen))
        ends = dict.fromkeys((*own.returned, *changed))
        differentiable = tuple(name for name in ends if any(name in one.differentiable for one in seen))
        is_routed = any(one.reached != own.reached for one in seen)
        reached = tuple(self.prober.wanting_gradients(values)) if is_routed else own.reached
        return Results(own.returned, changed, differentiable, reached)

    def _on_unlike_data(self, row: Mapping[str, Any]) -> list[Results]:
        """At the first case's sizes. A JAX function cannot look at its data."""
        first = {**row, **{name: self.base[name] for name in self.signature.sizes}}
        if (key := tuple(first[name] for name in self.base if name != "layout")) not in self._by_data:
            seen = []
            for fill in _UNLIKE_FILLS * (self.prober.library != "jax" and self.cost(first) <= _RUN_UP_TO):
                with contextlib.suppress(Mismatch):
                    seen.append(self.prober.results(self.arguments(first), fill))
            self._by_data[key] = seen
        return self._by_data[key]

    def variants(self) -> Iterator[Results]:
        """A plain argument may decide what is returned, and what is changed."""
        labels = [[(name, label) for label in values.by_label] for name, values in self.plain.items()]
        together = itertools.islice(itertools.product(*labels), _MOST_VARIANTS)
        for changes in (*together, *([one] for one in itertools.chain(*labels))):
            if self.runs(row := self.base | dict(changes)):
                yield self.results(row)

    @cached_property
    def cost(self) -> Costs:
        rows = (
            self.base | {name: label} for name, one in self.plain.items() for label in [*one.by_label][1:]
        )
        return Costs(self.prober, self.arguments(self.base), map(self.arguments, rows))

    @cached_property
    def least(self) -> Row:
        """The first case with every size at its smallest."""
        sizes = self.signature.sizes.items()
        return self.base | {
            name: one.nearest(1) if isinstance(one, Size) else min(one) for name, one in sizes
        }

    def runs(self, row: Mapping[str, Any]) -> bool:
        return self.objection(row) is None

    def runs_in(self, library: str) -> bool:
        try:
            replace(self.prober, library=library).results(self.arguments(self.base))
        except Mismatch:
            return False
        return True

    def objection(self, row: Mapping[str, Any]) -> Mismatch | None:
        try:
            self.results(row)
        except Mismatch as error:
            return error
        return None

    def _check(self, row: Mapping[str, Any]) -> None:
        """Raises Mismatch for sizes that the declaration itself rules out."""
        sizes = self.signature.sizes
        for name, size in sizes.items():
            if isinstance(size, Size) and not size.takes(row[name]) and (row[name] or size.min > 1):
                raise Mismatch(f"{name} is outside its {size}")
        least = int(all(row[name] for name in sizes))  # An empty tensor comes only of a size of 0.
        for name, one in self.signature.tensors.items():
            try:
                is_short = any(extent.at(row) < least * bool(extent.names) for extent in one.shape)
                low, high = one.range_at(row)
            except ZeroDivisionError:
                raise Mismatch(f'the shape of {name}, "{one.text}", divides by 0') from None
            if is_short or (low >= high and all(one.shape_at(row))):
                what = f'shape of {name}, "{one.text}",' if is_short else f"range of {name}"
                raise Mismatch(f"these sizes leave nothing in the {what}".removesuffix(","))

    def _first_sizes(self) -> Iterator[Row]:
        signature = self.signature
        widest = max(signature.tensors.values(), key=lambda one: len(one.shape))
        innermost = widest.shape[-1].names[-1:] if widest.shape else ()
        others, first = iter(_OTHERS), {}
        for name, size in signature.sizes.items():
            wanted = _INNERMOST if name in innermost else next(others)
            first[name] = signature.example_sizes.get(name) or wanted
            if isinstance(size, Size):
                first[name] = size.nearest(first[name])
            elif first[name] not in size or name not in signature.example_sizes:
                first[name] = size[0]
        yield first
        ranges = {name: size for name, size in signature.sizes.items() if isinstance(size, Size)}
        ranges = {name: size for name, size in ranges.items() if name not in signature.example_sizes}
        # A module takes only the sizes of its parameters.
        held = [one.shape_at(first) for one in signature.tensors.values() if one.scale]
        for wanted in dict.fromkeys((*itertools.chain(*held), 64, 256)):
            yield from (first | {name: size.nearest(wanted)} for name, size in ranges.items())
        yield first | {name: size.nearest(4 * first[name]) for name, size in ranges.items()}

    def complaint(self, row: Row, error: Mismatch) -> BadOp:
        if not isinstance(error, Raised):
            return BadOp(f"{self.title}: {error}")
        tensors, arguments, lines = self.signature.tensors, self.arguments(row), []
        for name in self.signature.order:
            if one := tensors.get(name):
                dtype = self.signature.dtype_of(name, row["dtype"])
                lines.append(f'  {name}: "{one.text}", here {dtype} of shape {one.shape_at(row)}')
            else:
                lines.append(f"  {name}: {arguments[name]!r}")
        remedy = _ON_THE_CPU if "cuda" in str(error).lower() else _CHECK_THE_INPUTS
        return BadOp("\n".join([f"{self.title}: {error}", "its inputs were:", *lines, remedy]))
