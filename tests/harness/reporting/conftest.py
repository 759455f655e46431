import itertools
from collections import Counter

import pytest

from kernsweep.harness.model.records import RED, CaseRecord, RunRecord, SummaryRecord
from kernsweep.harness.reporting.jsonl import JsonLinesFile


class Make:
    """Records and results files, with only what a test cares about spelled out."""

    FILLS = ("signed", "offset", "tiny")
    HOSTILE = (
        "</script><img src=x onerror=alert(1)> ]]> &amp; [bold]x[/] ``` [a](b) | "
        "\x1b[2J\x00\r\ud800\u202e \u00e9"
    )

    def __init__(self, folder):
        self.folder = folder
        self._numbers = itertools.count()

    def run(self, **fields):
        plain = {"op": "toy", "dataset": "toys", "impl": "mine", "device": "cpu", "seed": 0, "sweep": "s1"}
        return RunRecord(
            **{**plain, "arguments": ["run", "toys", "--all"], "versions": {"python": "3"}, **fields}
        )

    def case(self, index=0, status="passed", **fields):
        plain = {"id": f"{index:012x}", "op": "toy", "impl": "mine", "config": {"input": [1, 2, index + 1]}}
        plain["repro"] = f"kernsweep run toy --input 1x2x{index + 1}"
        return CaseRecord(index=index, status=status, **{**plain, **fields})

    def failure(self, index=0, **fields):
        check = {
            **{"step": "backward", "tensor": "dx", "fill": "ties", "passed": False, "rules": ["bound"]},
            **{"elements": 24, "wrong": 3, "shape": [1, 2, 3, 4], "rms": 0.25, "rms_limit": 9.5e-6},
            "first": {"at": [0, 0, 0, 3], "got": 1.5, "expected": 2.0, "allowed": 1e-7},
            "worst": {"at": [0, 0, 2, 3], "got": "nan", "expected": -4.0, "allowed": 2e-7},
            **{"non_finite": 1, "all_zero": False, "where": [[3], [3, 0], [1, 1, 1], [0, 0, 0, 3]]},
            "map": [[0, 0, 0, 1]] * 3,
        }
        plain = {
            "reason": "dx is wrong",
            "step": "backward",
            "fill": "ties",
            "kind": "value",
            "checks": [check],
        }
        plain["repro_index"] = f"kernsweep run toys --index {index}"
        return self.case(index, "failed", **{**plain, **fields})

    def wrong(self, index, config, tensor="y", fill="signed", times=1000, fixes=(), **fields):
        """A forward output that is off by so many times the allowed error. `fixes` would each explain it."""
        worst = {"at": [0], "got": 1.0 + times, "expected": 1.0, "allowed": 1.0}
        check = {"step": "forward", "tensor": tensor, "passed": False, "worst": worst}
        plain = {"step": "forward", "fill": fill, "checks": [check], "config": config}
        plain["fills"] = self.FILLS[: self.FILLS.index(fill) + 1]
        if fixes:
            plain["explained_by"] = {fixes[0]["convention"]: fixes[0]["value"]}
            plain["needs"] = [{"step": "forward", "tensor": tensor, "fill": fill, "fixes": list(fixes)}]
        return self.failure(index, **{**plain, **fields})

    def hostile(self, index=0):
        texts = dict.fromkeys(("name", "reason", "output", "traceback", "repro"), self.HOSTILE)
        return self.failure(index, **texts, notes=[self.HOSTILE], config={"input": [1], "mode": self.HOSTILE})

    def timed(self, index, ms, spread=0.001, **fields):
        timing = {"median_ms": ms, "spread_ms": spread, "gb_per_s": 1500.0, "copy_share": 0.5}
        return self.case(index, time_ms={"forward": ms}, timing={"forward": timing}, **fields)

    def summary(self, cases=(), **fields):
        counts = Counter(case.status for case in cases)
        status = 1 if RED & counts.keys() else 5 if set(counts) == {"skipped"} else 0
        return SummaryRecord(
            **{"counts": counts, "cache_hits": 0, "seconds": 1.0, "exit_status": status, **fields}
        )

    def whole(self, cases, **fields):
        """A finished run. Cases may be given by their statuses alone."""
        cases = [self.case(n, case) if isinstance(case, str) else case for n, case in enumerate(cases)]
        return [self.run(**{"selected": len(cases), **fields}), *cases, self.summary(cases)]

    def file(self, *runs):
        path = self.folder / f"results-{next(self._numbers)}.jsonl"
        file = JsonLinesFile(path)
        for record in itertools.chain(*runs):
            file.write(record)
        file.close()
        return path


@pytest.fixture
def make(tmp_path):
    return Make(tmp_path)
