"""A report: merged results, what is missing from them, what changed, and the verdict on it all."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.records import RED, CaseRecord
from kernsweep.harness.reporting.baseline import Comparison
from kernsweep.harness.reporting.describing import rank, tally
from kernsweep.harness.reporting.groups import FailureGroups
from kernsweep.harness.reporting.merging import Results, Run, StoredCase
from kernsweep.harness.reporting.sweeps import Gap, absent_cells, gather
from kernsweep.harness.reporting.text import counted


@dataclass(frozen=True)
class Group:
    number: int
    fields: dict[str, Any]
    members: list[tuple[Run, StoredCase]]
    is_new: bool


class Report:
    def __init__(self, results: Results, comparison: Comparison | None = None) -> None:
        self.results, self.comparison = results, comparison
        self.sweeps = gather(results)
        self.absent_cells = absent_cells(results)
        self.counts = sum((sweep.counts for sweep in self.sweeps), Counter[str]())
        self.red = sum(self.counts[status] for status in RED)
        self.gaps = [
            *(Gap(cell, "never ran", "no results for this cell") for cell in self.absent_cells),
            *(Gap(path, "unfinished", "the file holds no records") for path in results.empty_files),
            *(gap for sweep in self.sweeps for gap in sweep.gaps),
        ]
        self.flaky: list[tuple[Run, StoredCase]] = []
        self.weak = 0
        self.skip_reasons = Counter[str]()
        self.known = Counter[tuple[str, str]]()
        """Known failures, by reason and link."""
        self.groups: list[Group] = []
        self.advice: list[tuple[str, dict[str, Any]]] = []
        """For each op and implementation that has any: the implementation's name, and as in a summary."""
        self._survey()
        self.outcome, self.exit_status = self._verdict()
        if self.outcome == "DRY RUN":
            self.gaps = []
        elif self.exit_status == ExitStatus.NOTHING_VERIFIED and all(gap.excused for gap in self.gaps):
            self.gaps.append(Gap("the matrix", "nothing verified", "no cell could run"))

    def headline(self) -> str:
        parts = [tally(self.counts)]
        if self.comparison:
            parts.insert(0, f"{len(self.comparison.newly_failing)} newly failing")
        if gaps := sum(not gap.excused for gap in self.gaps):
            parts.append(f"{counted(gaps, 'gap')} in what ran")
        return f"{self.outcome}: {'; '.join(parts)}"

    def _verdict(self) -> tuple[str, ExitStatus]:
        if self.red:
            return "FAILED", ExitStatus.FAILED
        kinds = {gap.kind for gap in self.gaps if not gap.excused}
        verified = any(sweep.verified for sweep in self.sweeps)
        if kinds - {"nothing verified"} or (kinds and verified):
            return "INCOMPLETE", ExitStatus.FAILED
        if verified:
            return "PASSED", ExitStatus.PASSED
        if all(sweep.is_dry_run for sweep in self.sweeps):
            return "DRY RUN", ExitStatus.PASSED
        return "NOTHING VERIFIED", ExitStatus.NOTHING_VERIFIED

    def _survey(self) -> None:
        new = {id(change.case) for change in self.comparison.newly_failing} if self.comparison else set()
        by_op: defaultdict[str, FailureGroups] = defaultdict(FailureGroups)
        failures: defaultdict[str, list[tuple[Run, StoredCase]]] = defaultdict(list)
        for run, stored in self.results.cases():
            case = stored.load()
            self._count(run, stored, case)
            if self.red:
                # Where it ran can be the cause as well as any axis.
                place = {"impl": case.impl, "device": run.record.device, "cell": run.record.cell or "none"}
                by_op[case.op].add(replace(case, config={**case.config, **place}), apart=id(stored) in new)
            if case.status in RED:
                failures[case.op].append((run, stored))
        found = []
        for op, cases in failures.items():
            findings = by_op[op].findings()
            for fields, positions in zip(findings.groups, findings.members, strict=True):
                members = [cases[position] for position in positions]
                shared = [op, *fields["shared"]] if len(by_op) > 1 else fields["shared"]
                found.append(({**fields, "shared": shared}, members, id(members[0][1]) in new))
            runs = {run.record.impl: run.record for run, _ in cases if "grade" not in run.record.extra}
            self.advice += [(impl, one) for impl, run in runs.items() if (one := findings.advice(run))]
        found.sort(key=lambda group: (not group[2], rank(group[0])))
        self.groups = [Group(number, *group) for number, group in enumerate(found, 1)]

    def _count(self, run: Run, stored: StoredCase, case: CaseRecord) -> None:
        self.weak += case.weak
        if case.flaky:
            self.flaky.append((run, stored))
        if case.status == "skipped":
            self.skip_reasons[case.reason] += 1
        elif case.status == "xfailed":
            known = case.known or {}
            self.known[known.get("reason") or case.reason, known.get("link") or ""] += 1
