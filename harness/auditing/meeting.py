"""Chooses few and small cases that meet the pairs of features which a dataset lacks."""

import random
from collections.abc import Iterator, Mapping

from kernsweep.harness.auditing.pairs import GRID, Pair, Pairs, Trial, pairs_in
from kernsweep.harness.space.dataset import Row

# A case may be this many times larger than its hardest pair needs, or else of this size, to meet more pairs.
_SLACKS, _CHEAP = (1.1, 1.3, 2.2), 2**20
_ROUNDS = 3


def rows_meeting(pairs: Pairs, unmet: Mapping[Pair, Trial]) -> list[Row]:
    """The smallest first. Each is built around the pair that needs the largest case of those left."""
    left, made, chance = dict(unmet), [], random.Random(0)
    while left:
        hardest = max(left, key=lambda pair: left[pair].cost)
        budgets = dict.fromkeys(max(slack * left[hardest].cost, _CHEAP) for slack in _SLACKS)
        trials = [_improved(pairs, hardest, budget, left, chance) for budget in budgets]
        trial = max(trials, key=lambda one: _gain(one, left) / max(one.cost, _CHEAP))
        made.append((trial.cost, Row(trial.case.values, _describe(pairs, hardest))))
        for pair in pairs_in(trial.features):
            left.pop(pair, None)
    return [row for _, row in sorted(made, key=lambda one: one[0])]


def _describe(pairs: Pairs, pair: Pair) -> str:
    return " and ".join(f"{name} {value}" for name, value in pairs.ordered(pair))


def _improved(
    pairs: Pairs, kept: Pair, budget: float, left: Mapping[Pair, Trial], chance: random.Random
) -> Trial:
    best = left[kept]
    for name in [*pairs.settings] * _ROUNDS:
        trials = [one for one in _changed(pairs, best, name) if kept <= one.features and one.cost <= budget]
        # Where nothing is gained a choice stays plain, for the kernels that take nothing else.
        if name in pairs.declared.sizes:
            chance.shuffle(trials)
        best = max([*trials, best], key=lambda one: _gain(one, left))
    return best


def _gain(trial: Trial, left: Mapping[Pair, Trial]) -> float:
    """A pair is worth what a case of its own would cost."""
    return sum(max(left[pair].cost, _CHEAP) for pair in pairs_in(trial.features) if pair in left)


def _changed(pairs: Pairs, trial: Trial, name: str) -> Iterator[Trial]:
    for value in pairs.settings[name]:
        draft = {**trial.draft, name: value}
        if not pairs.declared.fits(draft):
            continue
        yield pairs.tried(draft)
        if GRID in trial.features and name in pairs.declared.sizes:
            yield from map(pairs.tried, pairs.grown(draft))
