"""Tells the failures that a shrunk one already accounts for from those that may have another cause."""

from collections.abc import Iterable
from typing import NamedTuple

from kernsweep.harness.model.fills import Mixture, Pattern
from kernsweep.harness.model.op import Op
from kernsweep.harness.searching.descent import Failure
from kernsweep.harness.searching.reductions import Reductions, is_feature
from kernsweep.harness.searching.symptoms import Symptom, symptom_of

# In a shrunk case, a number this large is a threshold. A smaller one may be only what lucky data needed.
_THRESHOLD = 8


class Traits(NamedTuple):
    symptom: Symptom | None
    data: str | None
    features: frozenset[tuple[str, object]]
    largest: dict[str, int]
    """For each axis with a number above its least, the largest."""

    @classmethod
    def of(cls, op: Op, failure: Failure) -> "Traits":
        case, largest = failure.case, dict[str, int]()
        for number in Reductions(op, case, {}).numbers:
            largest[number.axis] = max(largest.get(number.axis, 0), abs(number.value), 1)
        features = set()
        for axis in op.axes:
            value = case.values.get(axis.name)
            if value is not None and is_feature(axis, value):
                features.add((axis.name, value if isinstance(value, str) else None))
                largest.pop(axis.name, None)
            elif axis.required and largest.get(axis.name, 0) < _THRESHOLD:
                largest.pop(axis.name, None)
        return cls(symptom_of(failure.record), _data(op, failure), frozenset(features), largest)

    def accounts_for(self, other: "Traits") -> bool:
        """Whether `other` fails alike, and has all that this shrunk failure needed."""
        return (
            (self.symptom, self.data) == (other.symptom, other.data)
            and self.features <= other.features
            and all(
                other.largest.get(axis, 0) >= (size if size >= _THRESHOLD else 1)
                for axis, size in self.largest.items()
            )
        )


def is_accounted_for(traits: Traits, known: Iterable[Traits]) -> bool:
    return any(one.accounts_for(traits) for one in known)


def _data(op: Op, failure: Failure) -> str | None:
    """Which finite fill shows a fault first is luck; NaN and infinity have faults of their own."""
    contents = op.fills(failure.case.config).get(failure.record.fill or "", {}).values()
    parts = [
        p for content in contents for p in (content.patterns if isinstance(content, Mixture) else [content])
    ]
    patterns = [part for part in parts if isinstance(part, Pattern)]
    if any(pattern.nan for pattern in patterns):
        return "nan"
    return "infinity" if any(pattern.inf or pattern.neg_inf for pattern in patterns) else None
