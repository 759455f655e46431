"""How many of the shipped ops' planted faults are caught when each op is only a plain function.

    python benchmarks/plain_ops/plain_audit.py [OP ...]

Each op's `numpy` kernels run the function's default sweep first, and must pass it.
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from plain_kernels import FAULT_FILE, NAMES

from kernsweep.harness.auditing.planted import Planted
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.records import FAILING
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers.runner import Runner

HERE = Path(__file__).parent


def outcome(runner, cases):
    """Of the fault that is planted now. One that raises or crashes is not counted as caught."""
    ran = False
    for case in cases:
        (record,) = runner.run([case])
        if record.status in FAILING:
            return ("caught" if record.status == "failed" else record.status), record
        ran |= record.status == "passed" and not record.skipped_steps
    return "missed" if ran else "out of reach", None


def audit(name, folder):
    op, fault_file = find_op(f"{HERE}/plain_functions.py:{name}"), Path(folder, "fault")
    cases = [make_case(op, row, index) for index, row in enumerate(op.own_cases({})[0])]
    settings = Settings(impl=f"{HERE}/plain_kernels.py:{name}", jobs=1, cache="always", cache_dir=folder)
    faults = vars(find_op(name).part("faults")).items()
    os.environ[FAULT_FILE], counts = str(fault_file), Counter()
    fault_file.write_text("")
    with Runner(op, settings, confirm=False) as runner:
        records = list(runner.run(cases))
        print(f"{name}: numpy {dict(Counter(record.status for record in records))}")
        for record in (record for record in records if record.status in FAILING):
            print(f"  FALSE ALARM {record.reason} [{record.fill}] {record.notes}\n    {record.repro}")
        passed = [case for case, record in zip(cases, records, strict=True) if record.status == "passed"]
        for fault, planted in faults:
            if isinstance(planted, Planted) and planted.kind:
                fault_file.write_text(fault)
                result, record = outcome(runner, passed)
                counts["caught" if record and record.status == planted.status else result] += 1
                if result != "caught":
                    print(
                        f"  {result}: {fault} ({planted.kind}) {record.reason if record else planted.summary}"
                    )
    print(f"{name}: {dict(counts)} of {counts.total()} faults")


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        with tempfile.TemporaryDirectory() as folder:
            audit(name, folder)
