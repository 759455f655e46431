"""`kernsweep run`."""

import contextlib
import re
from collections.abc import Sequence

from kernsweep.harness.workers.fork_client import ForkClient

_RUNS_NOTHING_HERE = re.compile(r"-h|--(help|dry[-_]run|scheduler)\b", re.IGNORECASE)


def main(arguments: Sequence[str]) -> int:
    # The fork server starts while this process imports the rest, and reads the dataset.
    needs_workers = not any(map(_RUNS_NOTHING_HERE.match, arguments))
    with ForkClient() if needs_workers else contextlib.nullcontext() as fork_client:
        from kernsweep.harness.cli.reporters import report_records
        from kernsweep.harness.options.run_flags import parse_run
        from kernsweep.harness.sweep.sweep import sweep

        request, _ = parse_run(arguments)
        return report_records(sweep(request, fork_client), request)
