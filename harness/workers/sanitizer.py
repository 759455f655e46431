"""`--sanitize`: workers under compute-sanitizer, and its findings."""

import os
import shutil
from pathlib import Path

from kernsweep.harness.base.errors import Unavailable
from kernsweep.harness.cuda.canary import CANARY, launch_canary
from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.workers.output import take_output

_PREFIX = "========= "
_CHATTER = ("COMPUTE-SANITIZER", "ERROR SUMMARY", "RACECHECK SUMMARY", "Target application returned")
_TROUBLE = (
    *("Error: Device not supported", "Error: Failed to initialize", "Internal Sanitizer Error"),
    *("Error: No attachable process", "Error: Target application terminated before"),
)
_LINES_KEPT = 12


def wrapper(tool: str) -> list[str]:
    homes = [os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH")]
    folders = [os.environ.get("PATH", ""), *(f"{home}/bin" for home in (*homes, "/usr/local/cuda") if home)]
    program = shutil.which("compute-sanitizer", path=os.pathsep.join(folders))
    if program is None:
        raise Unavailable("--sanitize needs compute-sanitizer, from the CUDA toolkit; put it on PATH")
    # With no limit on what it prints, or every case after the hundredth finding would pass.
    options = (
        "--print-limit 0 --report-api-errors no --destroy-on-device-error kernel --show-backtrace device"
    )
    # It would give up on a worker that takes 10 s to import its libraries.
    return [program, "--tool", tool, "--launch-timeout", "0", *options.split()]


def require_attachment(tool: str, printed: int) -> None:
    """Silence proves nothing, so the tool must first report a fault that we plant."""
    is_loaded = "libsanitizer" in Path("/proc/self/maps").read_text(errors="replace")
    if is_loaded:
        launch_canary()
    report = take_output(printed)
    attach_finding(tool, report, Outcome())
    if not any(line.startswith(_PREFIX) and CANARY in line for line in report.splitlines()):
        why = f"{tool} did not report a planted fault" if is_loaded else "its library was never loaded"
        raise Unavailable(f"compute-sanitizer did not attach to the worker: {why}")


def attach_finding(tool: str, printed: str, outcome: Outcome) -> str:
    """Fails the outcome if the sanitizer reported anything, and returns what else was printed."""
    lines = printed.splitlines()
    reported = [line.removeprefix(_PREFIX).rstrip() for line in lines if line.startswith(_PREFIX)]
    reported = [line for line in reported if line and not line.startswith(_CHATTER)]
    if trouble := [line for line in reported if line.startswith(_TROUBLE)]:
        raise Unavailable(f"compute-sanitizer does not work here: {trouble[0]}")
    if reported:
        outcome.notes = [
            "\n".join(reported[:_LINES_KEPT]),
            *[outcome.reason] * bool(outcome.reason),
            *outcome.notes,
        ]
        outcome.status, outcome.kind, outcome.reason = "failed", "sanitizer", f"{tool}: {reported[0].strip()}"
        outcome.weak = False
    return "\n".join(line for line in lines if not line.startswith(_PREFIX.strip()))
