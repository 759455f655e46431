"""The lines of MIOpenDriver's output that people's scripts look for, from our records."""

from collections.abc import Iterator

from kernsweep.harness.importing.driver_lines import DriverLine, flag_table
from kernsweep.harness.model.axes import format_value
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.records import FAILING, CaseRecord


def is_on(line: DriverLine, name: str) -> bool:
    return name in flag_table(line.command) and line.switch(name)


def problem_line(line: DriverLine, case: Case) -> str:
    fields = ", ".join(f"{name} {format_value(value)}" for name, value in vars(case.config).items())
    return f"{line.command.title}: {fields}"


def result_lines(line: DriverLine, op: Op, record: CaseRecord) -> Iterator[str]:
    threads = "multi" if is_on(line, "mt") else "single"
    reference = f"against {threads}-threaded CPU reference"
    failed_step = (record.step or op.steps[0].name) if record.status in FAILING else None
    for step in op.steps:
        subject = f"{step.name.replace('_', ' ').title()} {line.command.title}"
        if step.name in record.time_ms:
            if is_on(line, "wall"):
                yield f"Wall-clock Time {subject} Elapsed: {record.timing[step.name]['wall_ms']:.6g} ms"
            yield f"GPU Kernel Time {subject} Elapsed: {record.time_ms[step.name]:.6g} ms"
        checks = [check for check in record.checks if check["step"] == step.name]
        if step.name == failed_step or not all(check["passed"] for check in checks):
            yield f"{subject} verification FAILED {reference}"
            return  # Later steps saw only the fills before the failing one.
        elif checks and record.status != "skipped":
            error = max(float(check["rms"] or 0) for check in checks)
            yield f"{subject} Verifies OK {reference} ({error:.6g}, {checks[0]['elements']})"
