"""A report of the pairs of features that a selection of cases never meets."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from kernsweep.harness.auditing.pairs import Pair, Pairs, Trial
from kernsweep.harness.reporting.text import counted, for_log


def unmet_records(pairs: Pairs, unmet: Mapping[Pair, Trial]) -> Iterator[dict[str, Any]]:
    for pair, trial in unmet.items():
        yield {"type": "unmet", "features": pairs.ordered(pair), "flags": trial.case.flags()}


def unmet_lines(pairs: Pairs, unmet: Mapping[Pair, Trial]) -> Iterator[str]:
    """Under each feature, a line for each choice or size with values that it never meets."""
    grouped = defaultdict[str, dict[str, list[str]]](dict)
    for pair in unmet:
        first, (name, value) = pairs.ordered(pair)
        grouped[" ".join(first)].setdefault(name, []).append(value)
    for feature, others in grouped.items():
        listed = (f"  {name} {', '.join(values)}" for name, values in others.items())
        yield for_log([f"{feature} never meets:", *listed])


def score(dataset: str, cases: int, met: int, unmet: int, unreached: int) -> str:
    left_out = f"not counted: {counted(unreached, 'pair')} for which no case within the limits was found"
    total = f"{dataset}: {met} of {counted(met + unmet, 'pair')} of features met, in {counted(cases, 'case')}"
    return for_log([left_out] * bool(unreached) + [total])
