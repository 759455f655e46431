import dataclasses
import json
import os
from pathlib import Path

import numpy as np
import pytest

from kernsweep.harness.base.errors import HarnessError, UsageError
from kernsweep.harness.model.records import CaseRecord, RunRecord, SummaryRecord, to_json
from kernsweep.harness.reporting import validating
from kernsweep.harness.reporting.jsonl import JsonLinesFile
from kernsweep.harness.reporting.junit import JUnitFile
from kernsweep.harness.reporting.reading import read_records

SAMPLE = Path(__file__).parents[2] / "samples" / "results-v1.jsonl"


def as_json(records):
    return [json.dumps(to_json(record)) for record in records]


def test_records_come_back_as_written(make):
    records = make.whole([make.hostile(), make.timed(1, 0.5)])
    assert as_json(read_records(make.file(records))) == as_json(records)


@pytest.mark.parametrize("kind", [RunRecord, CaseRecord, SummaryRecord])
def test_the_reader_knows_every_field(kind):
    assert validating._FIELDS[kind.type].keys() == {field.name for field in dataclasses.fields(kind)}


def test_lines_are_strict_json_and_flushed_at_once(make, tmp_path):
    file = JsonLinesFile(tmp_path / "r")
    file.write(make.case(checks=[{"rms": float("nan"), "at": (np.int64(3), np.float32("-inf"))}]))
    assert json.loads((tmp_path / "r").read_text())["checks"] == [{"rms": "nan", "at": [3, "-inf"]}]
    file.close()


def test_a_dash_is_standard_output(make, capsys):
    file = JsonLinesFile("-")
    file.write(make.run())
    file.close()
    assert json.loads(capsys.readouterr().out)["type"] == "run"


@pytest.mark.parametrize("reporter", [JsonLinesFile, JUnitFile])
@pytest.mark.parametrize("name", ["no/such/file", "."])
def test_a_bad_path_is_refused_at_once(reporter, name, tmp_path):
    with pytest.raises(UsageError, match="cannot write"):
        reporter(tmp_path / name)


def test_a_full_disk_leaves_whole_lines(make, tmp_path, monkeypatch):
    file, write = JsonLinesFile(tmp_path / "r"), os.write
    file.write(make.run())
    before = (tmp_path / "r").read_bytes()

    def fill_up(descriptor, data):
        if not data.startswith(b"{"):
            raise OSError(28, "No space left on device")
        return write(descriptor, data[:9])

    with monkeypatch.context() as patch, pytest.raises(HarnessError, match="No space"):
        patch.setattr(os, "write", fill_up)
        file.write(make.case())
    file.close()
    assert (tmp_path / "r").read_bytes() == before


def test_a_file_cut_anywhere_can_be_read_and_appended_to(make):
    records = make.whole(["passed"])
    path = make.file(records)
    data = path.read_bytes()
    ends = [position for position, byte in enumerate(data) if byte == ord("\n")]
    for cut in {*range(0, len(data), 37), 3, *ends}:
        path.write_bytes(data[:cut])
        kept = records[: sum(end <= cut for end in ends)]
        assert as_json(read_records(path)) == as_json(kept)
        file = JsonLinesFile(path, append=True)
        file.write(records[0])
        file.close()
        assert as_json(read_records(path)) == as_json([*kept, records[0]])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(make, encoding):
    records = make.whole(["passed"])
    path = make.file(records)
    path.write_bytes(path.read_text().replace("\n", "\r\n\r\n").encode(encoding))
    assert as_json(read_records(path)) == as_json(records)


def test_unknown_fields_and_types_are_passed_over(make, tmp_path):
    lines = [{**to_json(make.run()), "later": 1}, {"type": "heartbeat"}]
    (tmp_path / "r").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert as_json(read_records(tmp_path / "r")) == as_json([make.run()])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', r":1: these results are in format 2.*upgrade"),
        ('"type": "run"', '"type": "later"', r":2: a case record comes before any run record"),
        ('"status": "passed"', '"status": "fine"', r':2: .*status cannot be "fine"'),
        ('"status": "passed",', "", r":2: the case record has no status"),
        ('"status": "passed"', '"status', r":2: .* is not a whole JSON record"),
        ('"type": "case",', "", r':2: .*no "type"'),
        ('"shard": null', '"shard": [5, 4]', r":1: .*shard cannot be \[5, 4\]"),
        ('"checks": []', '"checks": ' + "[" * 100_000, r":2: "),
    ],
    ids=range(8),
)
def test_damage_is_named_by_file_and_line(make, old, new, message):
    path = make.file(make.whole(["passed"]))
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UsageError, match=path.name + message):
        list(read_records(path))


def test_the_sample_of_format_1_still_reads(cli):
    run, *cases, summary = read_records(SAMPLE)
    assert (run.format, run.op) == (1, "pooling")
    assert {case.status for case in cases} == summary.counts.keys() >= {"passed", "failed", "skipped"}
    result = cli("report", SAMPLE)
    assert result.status == 1
    assert "elements wrong" in result.out
