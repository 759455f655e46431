"""Many failures, few causes: gathers a run's cases, and describes the groups that its failures fall into."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.model.records import RED, CaseRecord, RunRecord
from kernsweep.harness.reporting import describing
from kernsweep.harness.reporting.advice import Change, advice_of
from kernsweep.harness.reporting.case_table import Rows, Table, positions
from kernsweep.harness.reporting.fixes import Fixes
from kernsweep.harness.reporting.grouping import Group, Grouping
from kernsweep.harness.reporting.labels import Label, label_of_failure, label_of_pass
from kernsweep.harness.reporting.symptoms import phrases_of

EXAMPLES = 3
# Past this many, every other block of passing cases is let go. Failures are all kept, so counts are exact.
_MOST_PASSING_BLOCKS = 256
_MOST_MESSAGES = 12


@dataclass(frozen=True)
class Findings:
    groups: Sequence[dict[str, Any]]
    """As in the summary record."""
    members: Sequence[list[int]]
    """Of each group, the examples first, by the order in which the failures were added."""
    changes: Mapping[str, list[Change]]
    """By implementation."""

    def advice(self, run: RunRecord) -> dict[str, Any] | None:
        return advice_of(run, self.changes.get(run.impl, []))


class FailureGroups:
    def __init__(self, cases: Iterable[CaseRecord] = ()) -> None:
        self._failing, self._passing = Rows(), Rows(_MOST_PASSING_BLOCKS)
        self._labels: dict[Label, int] = {}
        self._fixes: defaultdict[str, Fixes] = defaultdict(Fixes)
        self._messages: set[str] = set()
        for case in cases:
            self.add(case)

    def add(self, case: CaseRecord, apart: bool = False) -> None:
        """Failures that are set `apart` share no group with the others."""
        config = {**case.config, **case.params}
        if case.status in RED:
            number = self._number(label_of_failure(case, self._fixes[case.impl], apart))
            self._failing.append((config, number, case.index, case.repro, describing.example_line(case)))
        elif case.status == "passed":
            self._passing.append((config, self._number(label_of_pass(case))))

    def findings(self) -> Findings:
        table, labels = Table(), list(self._labels)
        if not (numbered := table.extend(self._failing)):
            return Findings([], [], {})
        numbered |= table.extend(self._passing)
        cases = {labels[number]: own for number, own in numbered.items()}
        grouping = Grouping(cases, table.conditions(), self._fixes)
        found = [(self._fields(group, grouping, table), _in_order(group)) for group in grouping.groups]
        found.sort(key=lambda pair: describing.rank(pair[0]))
        wanted = {position for _, members in found for position in members[:EXAMPLES]}
        rows = enumerate(row for block in self._failing.blocks() for row in block)
        examples = {position: row[2:] for position, row in rows if position in wanted}
        for fields, members in found:
            indices, repros, lines = zip(*map(examples.__getitem__, members[:EXAMPLES]), strict=True)
            fields.update(index=indices[0], repro=repros[0], examples=list(lines))
        return Findings([pair[0] for pair in found], [pair[1] for pair in found], grouping.changes)

    def _number(self, label: Label) -> int:
        # A kernel may word every message differently, and the groups have to stay few.
        if len(self._messages) <= _MOST_MESSAGES:
            self._messages.add(label.symptom.message)
        if label.symptom.message not in self._messages:
            label = label._replace(symptom=label.symptom._replace(message=""))
        return self._labels.setdefault(label, len(self._labels))

    def _fields(self, group: Group, grouping: Grouping, table: Table) -> dict[str, Any]:
        rule, alike = grouping.traits_of(group)
        is_hidden = group.is_precision and group.symptoms[0].kind != "value"
        imprecise = [f"{' or '.join(sorted(map(str, group.wrong)))} imprecise"] * is_hidden
        imprecise += ["as if computed in float32"] * (
            group.is_precision and "takes" in (group.explained_by or ())
        )
        return {
            "count": group.members.bit_count(),
            "status": group.symptoms[0].status,
            "nature": _nature(group, grouping.near),
            "shared": [*phrases_of(group.symptoms), *imprecise, *table.phrases(rule)],
            "also_passed": alike.bit_count() * self._passing.thinning,
            "explained_by": group.explained_by,
        }


def _in_order(group: Group) -> list[int]:
    """Neighbours differ little, so the examples are spread over the typical members."""
    typical = [*positions(group.typical)]
    examples = typical[:: -(-len(typical) // EXAMPLES)]
    return [*dict.fromkeys([*examples, *typical, *positions(group.members)])]


def _nature(group: Group, near: int) -> str:
    if group.is_suspect:
        return "suspect"
    if group.explained_by:
        return "precision" if group.is_precision else "undeclared"
    if group.symptoms[0].status != "failed":
        return "other"
    return "wrong" if group.members & ~near else "near"
