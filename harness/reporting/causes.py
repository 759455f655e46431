"""Finds the few conditions that set failing cases apart from passing ones.

A set of cases is an integer with a bit for each. Rules are learnt one at a time, and each takes its failures
away (sequential covering, with FOIL's gain).
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MOST_RULES = 8
MOST_CONDITIONS = 5
_OPENINGS = 6
# The log likelihood ratio that a condition needs. Chance alone gives the best of 1000 conditions about 6.
_EVIDENCE = 9.0
_CASES_FOR_A_CONDITION, _FAILURES_FOR_A_PASS = 3, 50


class Condition(NamedTuple):
    kind: float
    """Lower is preferred."""
    phrase: str
    cases: int
    is_gradual: bool = False


Rule = list[Condition]


def find_causes(conditions: Sequence[Condition], failing: int, passing: int) -> Iterator[tuple[Rule, int]]:
    """Rules, each with its failures. Every failure is in exactly one; the last rule may be empty."""
    useful = [c for c in sorted(conditions, key=lambda c: c.kind) if c.cases & failing and passing & ~c.cases]
    for _ in range(MOST_RULES - 1):
        rule = _shared_by_all(useful, failing, passing)
        if meeting(rule, passing):
            rule = _best_rule(useful, failing, passing) or rule
        explained = meeting(rule, failing)
        yield _unless_chance(rule, explained, passing), explained
        failing &= ~explained
        if not failing:
            return
    yield _unless_chance(_shared_by_all(useful, failing, passing), failing, passing), failing


def setting_apart(conditions: Sequence[Condition], failing: int, others: int) -> Rule:
    """What all the failures share and the others tend to lack, beyond chance."""
    useful = [c for c in sorted(conditions, key=lambda c: c.kind) if others & ~c.cases]
    rule = _pruned(_shared_by_all(useful, failing, others), failing, others)
    return _unless_chance(rule, failing, others)


def is_convincing(rule: Rule, failing: int) -> bool:
    """With enough conditions, any few cases can be picked out."""
    return bool(rule) and failing.bit_count() >= _CASES_FOR_A_CONDITION ** len(rule)


def worth_telling(rule: Rule, failing: int, passing: int) -> Rule:
    """The conditions that every failure meets, less those that only pick off a few passing cases."""
    rule = sorted(condition for condition in set(rule) if not failing & ~condition.cases)

    def alone_shuts_out(condition: Condition) -> int:
        others = [other for other in rule if other is not condition]
        return (meeting(others, passing) & ~condition.cases).bit_count()

    while rule:
        weakest = min(reversed(rule), key=alone_shuts_out)
        shut_out, count = alone_shuts_out(weakest), failing.bit_count()
        is_slight = shut_out * _FAILURES_FOR_A_PASS < count or (
            len(rule) > 1 and shut_out <= min(2, count / 9)
        )
        if not is_slight and (len(rule) <= 2 or is_convincing(rule, failing)):
            break
        rule.remove(weakest)
    return rule


def meeting(rule: Rule, cases: int) -> int:
    for condition in rule:
        cases &= condition.cases
    return cases


def _unless_chance(rule: Rule, failing: int, passing: int) -> Rule:
    """A rule that passing cases meet too is worth telling only if chance would hardly give it."""
    if meeting(rule, passing) and _evidence(rule, failing, passing) < _EVIDENCE:
        return []
    return rule


def _shared_by_all(conditions: Sequence[Condition], failing: int, passing: int) -> Rule:
    """Few of the conditions that all the failures meet, chosen to shut out the most passing cases."""
    shared = [condition for condition in conditions if condition.cases & failing == failing]
    floor = meeting(shared, passing)
    rules = []
    for kind in sorted({int(condition.kind) for condition in shared}):
        plain = [condition for condition in shared if int(condition.kind) <= kind]
        if meeting(plain, passing) == floor:
            rules.append(_few_of(plain, passing))
    return min(rules, key=lambda rule: (meeting(rule, passing).bit_count(), _wordiness(rule)), default=[])


def _wordiness(rule: Rule) -> float:
    """Two plain conditions read about as well as one of the least plain kind."""
    return sum(1 + condition.kind / 6 for condition in rule)


def _few_of(shared: Sequence[Condition], passing: int) -> Rule:
    """`shared` has the plainest first, and each chosen one gives way to a plainer that does as well."""
    floor = meeting(list(shared), passing)
    rule: Rule = []
    while (left := meeting(rule, passing)) != floor and len(rule) < MOST_CONDITIONS:
        rule.append(min(shared, key=lambda condition: (condition.cases & left).bit_count()))
    for condition in rule[::-1]:
        others = [other for other in rule if other is not condition]
        if meeting(others, passing) == meeting(rule, passing):
            rule = others
    left = meeting(rule, passing)
    for position in range(len(rule)):
        without = meeting(rule[:position] + rule[position + 1 :], passing)
        rule[position] = next(condition for condition in shared if condition.cases & without == left)
    return rule


def _best_rule(conditions: Sequence[Condition], failing: int, passing: int) -> Rule:
    openings = _by_gain(conditions, failing, passing)[:_OPENINGS]
    rules = [_grown([opening], conditions, failing, passing) for opening in openings]
    rule = max(rules, key=lambda rule: _evidence(rule, failing, passing), default=[])
    if _evidence(rule, failing, passing) < _EVIDENCE + len(rule):
        return []
    plainer = _shared_by_all(conditions, meeting(rule, failing), passing)
    if meeting(plainer, passing).bit_count() <= meeting(rule, passing).bit_count():
        return _pruned(plainer, failing, passing)
    return rule


def _grown(rule: Rule, conditions: Sequence[Condition], failing: int, passing: int) -> Rule:
    while meeting(rule, passing) and len(rule) < MOST_CONDITIONS:
        best = _by_gain(conditions, meeting(rule, failing), meeting(rule, passing))
        if not best:
            break
        rule = [*rule, best[0]]
    return _pruned(rule, failing, passing)


def _pruned(rule: Rule, failing: int, passing: int) -> Rule:
    """Without the conditions that shut out no passing case, or no more than chance would."""
    for condition in rule[::-1]:
        others = [other for other in rule if other is not condition]
        ours, theirs = meeting(others, failing), meeting(others, passing)
        by_chance = meeting(rule, passing) and _evidence([condition], ours, theirs) < _EVIDENCE
        if others and (by_chance or not theirs & ~condition.cases):
            rule = others
    return rule


def _by_gain(conditions: Sequence[Condition], failing: int, passing: int) -> list[Condition]:
    before = failing.bit_count() / (failing | passing).bit_count()
    gains = []
    for condition in conditions:
        if hits := (condition.cases & failing).bit_count():
            after = hits / (hits + (condition.cases & passing).bit_count())
            if after > before:
                gains.append((hits * math.log(after / before), condition))
    return [condition for _, condition in sorted(gains, key=lambda pair: -pair[0])]


def _evidence(rule: Rule, failing: int, passing: int) -> float:
    """How much likelier the outcomes are if the rule's cases have a failure rate of their own."""
    failed, passed = failing.bit_count(), passing.bit_count()
    hits, misses = meeting(rule, failing).bit_count(), meeting(rule, passing).bit_count()
    return (
        _likelihood(hits, misses) + _likelihood(failed - hits, passed - misses) - _likelihood(failed, passed)
    )


def _likelihood(failed: int, passed: int) -> float:
    return sum(count * math.log(count / (failed + passed)) for count in (failed, passed) if count)
