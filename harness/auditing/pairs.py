"""The pairs of features that an op's cases can meet, and a small case that meets each."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from kernsweep.harness.model.axes import Choice, Pin, Several, Value, format_value, parse_boolean
from kernsweep.harness.model.case import Case, make_case
from kernsweep.harness.model.features import FULL_GRID, LIMITS, TAILS, Features, class_of, tail_of
from kernsweep.harness.model.op import Op

MOST_ELEMENTS = 2**25

Feature = tuple[str, str]
"""The name of a choice or a size, and the words for one of its values, classes or tails."""
Pair = frozenset[Feature]
Draft = Mapping[str, Any]
"""A value for each choice and each size."""

GRID: Feature = ("threads", "past a full grid")
_SMALL_SIZES = (1, 3, 4, 9, 30)


class Trial(NamedTuple):
    draft: Draft
    case: Case
    features: frozenset[Feature]
    cost: float


def features_of(op: Op) -> Features:
    """As the op declares them; failing that, its axes of a few values and the sizes in its example."""
    if declared := getattr(op.part("features"), "FEATURES", None):
        return declared
    plain, sizes = {**op.defaults, **op.example}, range(1, MOST_ELEMENTS)
    choices: dict[str, Any] = {
        axis.name: sorted(names, key=lambda one: one != plain[axis.name])
        for axis in op.axes
        if (names := axis.searched or _few_values(axis.parse))
    }
    shapes = {
        axis.name: shape for axis in op.axes if axis.batched and isinstance(shape := plain[axis.name], tuple)
    }
    dims = {name: [f"{name}[{dim}]" for dim in range(len(shape))] for name, shape in shapes.items()}
    numbers = [name for name in op.example or plain if type(plain[name]) is int and name not in choices]
    return Features(
        choices,
        dict.fromkeys([*numbers, *itertools.chain(*dims.values())], sizes),
        lambda config: {
            dim: size for name in dims for dim, size in zip(dims[name], getattr(config, name), strict=False)
        },
        lambda draft: {name: tuple(draft[dim] for dim in dims[name]) for name in dims},
    )


def _few_values(parse: Any) -> Iterable[Value]:
    return parse.names if isinstance(parse, Choice) else (False, True) if parse is parse_boolean else ()


class Pairs:
    def __init__(self, op: Op, declared: Features, pins: Mapping[str, Pin]) -> None:
        """Only the pairs that a case with these pins can meet are asked for."""
        self._pins = {name: pin for name, pin in pins.items() if not isinstance(pin, Several)}
        self.op, self.declared = op, declared
        self.settings: dict[str, list[Any]] = {name: [*values] for name, values in declared.choices.items()}
        """What a draft may hold, the plainest first."""
        self.settings |= {name: [n for n in _SIZES if n in sizes] for name, sizes in declared.sizes.items()}
        self.settings |= {
            name: [*pin.values] if isinstance(pin, Several) else [pin]
            for name, pin in pins.items()
            if name in declared.choices
        }
        self._ways: dict[Feature, list[Draft]] = {}
        for name, values in self.settings.items():
            for value in values:
                for feature in self._named(name, value):
                    self._ways.setdefault(feature, []).append({name: value})
        self._needs: dict[Feature, tuple[tuple[str, Any], ...]] = {GRID: ()}
        self._plain = {name: values[0] for name, values in self.settings.items()}
        if (config := self.tried(self._plain).case.config) is None or "threads" in declared.of(config):
            self._ways[GRID] = [{}]
        self._order = {feature: number for number, feature in enumerate(self._ways)}

    def ordered(self, pair: Pair) -> list[Feature]:
        return sorted(pair, key=self._order.__getitem__)

    def met_by(self, case: Case) -> frozenset[Feature]:
        if case.skip_reason:
            return frozenset()
        own = self._described(case)
        if any(
            own.get(name) is not None and own[name] < sizes.start
            for name, sizes in self.declared.sizes.items()
        ):
            return frozenset()
        named = [one for name in self.settings for one in self._named(name, own.get(name))]
        return frozenset(
            one for one in named + [GRID] * (own.get("threads", 0) > FULL_GRID) if one in self._ways
        )

    def unmet(self, cases: Iterable[Case]) -> tuple[int, dict[Pair, Trial], int]:
        """How many pairs these cases meet; those that others do, with such a case; and how many are left."""
        met = {pair for features in set(map(self.met_by, cases)) for pair in pairs_in(features)}
        wanted = list(filter(self._is_wanted, pairs_in(self._ways)))
        trials = {pair: self._smallest(pair) for pair in wanted if pair not in met}
        found = {pair: trial for pair, trial in trials.items() if trial}
        return len(met.intersection(wanted)), found, len(trials) - len(found)

    def tried(self, draft: Draft) -> Trial:
        values = {name: value for name, value in draft.items() if name in self.op.defaults}
        case = make_case(self.op, {**self.op.example, **values, **self.declared.values(draft), **self._pins})
        if not (features := self.met_by(case)):
            return Trial(draft, case, features, 0)
        spans = [max(spec.size, spec.span) for spec in self.op.tensors(case.config).values()]
        spans.append(int(self.declared.cost(case.config)))
        cost = sum(spans) * len(self.op.default_fills(case.config))
        return Trial(draft, case, features if max(spans) <= MOST_ELEMENTS else frozenset(), cost)

    def grown(self, draft: Draft) -> Iterator[Draft]:
        """With one size after another set so that the case is just past a full grid."""
        case = self.tried(draft).case
        threads = None if case.skip_reason else self._described(case).get("threads")
        for name, sizes in self.declared.sizes.items():
            if threads and (least := FULL_GRID * draft[name] // threads + 1) in sizes:
                yield {**draft, name: least}
                yield from ({**draft, name: size} for size in _with_each_tail(max(least, LIMITS[1] + 1)))

    def _is_wanted(self, pair: Pair) -> bool:
        """A tail is not crossed with the class of another size, which would triple the largest cases."""
        names, tails = {name for name, _ in pair}, sum(words in TAILS for _, words in pair)
        if len(names) == 1:
            return tails == 1
        return tails != 1 or len(names & {*self.declared.sizes, GRID[0]}) == 1

    def _smallest(self, pair: Pair) -> Trial | None:
        """Looks at the plainest cases that have both features, and then at those that differ in one more."""
        one, other = self.ordered(pair)
        ways = [
            {**first, **second}
            for first, second in itertools.product(self._ways[one], self._ways[other])
            if one[0] != other[0] or first == second
        ]
        for start in dict.fromkeys([(), (*self._needed_by(one), *self._needed_by(other))]):
            for change in self._changes(one[0], other[0]):
                drafts: list[Draft] = [
                    {**self._plain, **dict(start), **change, **way} for way in ways[: 1 if change else 3]
                ]
                drafts = list(filter(self.declared.fits, drafts))
                if GRID in pair:
                    drafts = [grown for draft in drafts for grown in self.grown(draft)]
                if trials := [trial for trial in map(self.tried, drafts) if pair <= trial.features]:
                    return min(trials, key=lambda trial: trial.cost)
        return None

    def _changes(self, *kept: str) -> Iterator[Draft]:
        yield {}
        for name, values in self.settings.items():
            for value in values[1:]:
                if name not in kept and (name in self.declared.choices or value <= LIMITS[2]):
                    yield {name: value}

    def _needed_by(self, feature: Feature) -> tuple[tuple[str, Any], ...]:
        """The change without which a case cannot have it, as indices need a maximum."""
        if feature not in self._needs:
            way = self._ways[feature][0]
            changes = self._changes(feature[0])
            enough = (one for one in changes if feature in self.tried({**self._plain, **one, **way}).features)
            self._needs[feature] = tuple(next(enough, {}).items())
        return self._needs[feature]

    def _described(self, case: Case) -> dict[str, Any]:
        return {**vars(case.config), **self.declared.of(case.config)}

    def _named(self, name: str, value: Any) -> list[Feature]:
        if value is None or name in self.declared.choices:
            return [] if value is None else [(name, format_value(value))]
        tail = tail_of(value)
        return [(name, class_of(value))] + [(name, tail or "")] * bool(tail)


def pairs_in(features: Iterable[Feature]) -> Iterator[Pair]:
    return map(frozenset, itertools.combinations(features, 2))


def _with_each_tail(least: int) -> list[int]:
    """The next sizes that have factors, so that each can also be spread over two dimensions."""
    return sorted(
        next(
            n for n in itertools.count(least) if tail_of(n) == tail and any(n % f == 0 for f in range(2, 32))
        )
        for tail in TAILS
    )


_SIZES = [*_SMALL_SIZES, *(size for limit in LIMITS[1:] for size in _with_each_tail(limit + 1))]
