"""The lines of MIOpenDriver's output that people's scripts look for, and the exit status to match."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.importing.driver_lines import DriverLine, flag_table
from kernsweep.harness.importing.miopen_commands import additions, passed_over
from kernsweep.harness.model.axes import format_value
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op, Step
from kernsweep.harness.model.records import FAILING, CaseRecord, Record, RunRecord, SummaryRecord
from kernsweep.harness.reporting.text import one_line


def is_on(line: DriverLine, name: str) -> bool:
    levels = {"0": False, "1": True} | ({"2": True} if name == "wall" else {})
    return name in flag_table(line.command) and line.choice(name, levels)


class DriverOutput:
    def __init__(self, line: DriverLine, op: Op, case: Case) -> None:
        self._line, self._op, self._case = line, op, case
        self._subjects = _asked_steps(line, op)
        self._verified_nothing = False

    def lines(self, record: Record) -> list[str]:
        if isinstance(record, RunRecord):
            return list(self._problem_lines())
        if not isinstance(record, CaseRecord) or record.status == "listed":
            return []
        self._verified_nothing = all(self._doubt(record, step) for step in self._subjects)
        steps = [step for step in self._op.steps if step.name in self._subjects]
        return [text for step in steps for text in (*self._times(record, step), self._verdict(record, step))]

    def with_exit_status(self, record: Record) -> Record:
        if isinstance(record, SummaryRecord) and not record.exit_status and self._verified_nothing:
            return replace(record, exit_status=int(ExitStatus.NOTHING_VERIFIED))
        return record

    def _problem_lines(self) -> Iterator[str]:
        if is_on(self._line, "print"):
            fields = (f"{name} {format_value(value)}" for name, value in vars(self._case.config).items())
            yield f"{self._line.command.title}: {', '.join(fields)}"
        if flags := passed_over(self._line):
            yield f"passed over: {', '.join(flags)}"

    def _times(self, record: CaseRecord, step: Step) -> Iterator[str]:
        if step.name in record.timing:
            subject = self._subjects[step.name]
            if is_on(self._line, "wall"):
                yield f"Wall-clock Time {subject} Elapsed: {record.timing[step.name]['wall_ms']:.6g} ms"
            yield f"GPU Kernel Time {subject} Elapsed: {record.timing[step.name]['median_ms']:.6g} ms"

    def _verdict(self, record: CaseRecord, step: Step) -> str:
        subject = self._subjects[step.name]
        reference = f"against {'multi' if is_on(self._line, 'mt') else 'single'}-threaded CPU reference"
        if self._failed_step(record) == step.name:
            return f"{subject} verification FAILED {reference}"
        if doubt := self._doubt(record, step.name):
            return f"{subject} was not verified: {one_line(doubt)}"
        checks = {check["tensor"]: check for check in record.checks if check["step"] == step.name}
        config = self._case.config
        outputs = (name for name in self._op.outputs_for(config, step) if name in self._op.tensors(config))
        if missing := [name for name in outputs if name not in checks]:
            return f"{subject} was verified in part: the kernel gave no {', '.join(missing)}"
        error = max(float(check["rms"] or 0) for check in checks.values())
        return f"{subject} Verifies OK {reference} ({error:.6g}, {next(iter(checks.values()))['elements']})"

    def _failed_step(self, record: CaseRecord) -> str | None:
        if record.status in FAILING or record.status == "xfailed":
            return record.step or next(iter(self._subjects))
        return None

    def _doubt(self, record: CaseRecord, step: str) -> str:
        """Why the step cannot be called verified, if there is a reason."""
        if failed := self._failed_step(record):
            return f"the case stopped at a failure in {failed}"
        if record.status == "skipped":
            return record.reason or "the case was skipped"
        if step in record.skipped_steps or all(check["step"] != step for check in record.checks):
            return record.skipped_steps.get(step) or "it did not run"
        if added := additions(self._line):
            return f"it ran without {' and '.join(added)}"
        if record.weak:
            return "the case is weak, as an all-zero output would also pass"
        return "it passed only when tried again" if record.flaky else ""


def _asked_steps(line: DriverLine, op: Op) -> Mapping[str, str]:
    if line.command.steps:
        return line.command.steps(line)
    asked = (step.name for step in op.steps if line.command.direction(line) in ("both", step.direction))
    return {name: f"{name.replace('_', ' ').title()} {line.command.title}" for name in asked}
