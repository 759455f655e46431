"""The data behind the HTML page, laid out so that 100,000 cases open at once.

What the page filters on is in columns of small numbers. Everything else is in compressed chunks, and the page
unpacks one when a case in it is opened.
"""

import base64
import zlib
from typing import Any

from kernsweep.harness.model.records import CaseRecord
from kernsweep.harness.reporting import describing
from kernsweep.harness.reporting.baseline import Comparison, key_of
from kernsweep.harness.reporting.jsonl import strict_json
from kernsweep.harness.reporting.report import Report
from kernsweep.harness.reporting.text import axis_value, one_line

_CHUNK = 500


class _Column:
    """Each distinct text once, and its number for each row. Number 0 is the empty text."""

    def __init__(self) -> None:
        self._numbers = {"": 0}
        self._rows: list[int] = []

    def put(self, row: int, text: str) -> None:
        if row > len(self._rows):
            self._rows += [0] * (row - len(self._rows))
        self._rows.append(self._numbers.setdefault(text, len(self._numbers)))

    def to_json(self) -> dict[str, Any]:
        return {"values": [one_line(text) for text in self._numbers], "rows": self._rows}


class PageData:
    def __init__(self, report: Report) -> None:
        self.rows: dict[int, int] = {}
        """The row of each stored case, by its `id()`."""
        self._columns = {name: _Column() for name in ("status", "run", "name", "cause", "marks", "group")}
        self._axes: dict[str, _Column] = {}
        self._params: set[str] = set()
        self._ids: list[str] = []
        self._indices: list[str] = []
        self._timings: list[list[Any]] = []
        self._chunks: list[str] = []
        self._fill(report, report.comparison or Comparison())

    def to_json(self) -> dict[str, Any]:
        return {
            "ids": self._ids,
            "indices": self._indices,
            "columns": {name: column.to_json() for name, column in self._columns.items()},
            "axes": [
                {"name": one_line(name), "isParameter": name in self._params, **column.to_json()}
                for name, column in self._axes.items()
            ],
            "timings": self._timings,
            "chunkSize": _CHUNK,
            "chunks": self._chunks,
        }

    def _fill(self, report: Report, changes: Comparison) -> None:
        groups = {id(case): str(group.number) for group in report.groups for _, case in group.members}
        marked = {
            "new": {id(change.case) for change in changes.newly_failing},
            "fixed": {id(change.case) for change in changes.fixed},
            "slower": {id(slowdown.case) for slowdown in changes.slower},
        }
        details = []
        for sweep in report.sweeps:
            cases = ((run, stored) for run in sweep.runs for stored in run.cases.values())
            for run, stored in sorted(cases, key=lambda pair: pair[1].position):
                case, row = stored.load(), len(self._ids)
                self.rows[id(stored)] = row
                marks = [mark for mark, members in marked.items() if id(stored) in members]
                marks += [flag for flag in ("flaky", "weak") if getattr(case, flag)]
                self._add(row, case, run=sweep.title, marks=" ".join(marks), group=groups.get(id(stored), ""))
                for step, median in case.time_ms.items():
                    rate = case.timing.get(step, {}).get("gb_per_s")
                    earlier = changes.earlier_ms.get((key_of(run, stored), step))
                    against = ((case.against or {}).get("time_ms") or {}).get(step)
                    self._timings.append([row, one_line(step), median, rate, earlier, against])
                details.append(_details(case))
                if len(details) == _CHUNK:
                    self._chunks.append(_packed(details))
                    details = []
        self._chunks.append(_packed(details))

    def _add(self, row: int, case: CaseRecord, **texts: str) -> None:
        self._ids.append(one_line(case.id))
        # As text, since an index can be beyond what JavaScript's numbers hold.
        self._indices.append(str(case.index))
        texts.update(status=case.status, name=case.name or "", cause=describing.cause(case))
        for name, text in texts.items():
            self._columns[name].put(row, text)
        self._params.update(case.params)
        for name, value in {**case.config, **case.params}.items():
            if name not in self._axes:
                self._axes[name] = _Column()
            self._axes[name].put(row, axis_value(value))


def _details(case: CaseRecord) -> list[Any]:
    lines = [describing.rms_line(case), *describing.timing_lines(case), *describing.detail_lines(case)]
    pictures = [
        {
            "title": one_line(f"{check.get('step')} {check.get('tensor')}"),
            **{key: check.get(key) for key in ("shape", "where", "map")},
        }
        for check in case.checks
        if check.get("where")
    ]
    text = "\n".join(one_line(line.expandtabs()) for line in lines if line)
    return [text, describing.repro_lines(case), pictures]


def _packed(details: list[Any]) -> str:
    return base64.b64encode(zlib.compress(strict_json(details).encode(), 3)).decode()
