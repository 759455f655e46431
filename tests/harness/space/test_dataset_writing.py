import os
from pathlib import Path

import pytest
import yaml

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.dataset import Row, load_dataset
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.harness.space.writing import append_cases, check_appendable, write_cases

OP = find_op("pooling")
OLD = Row({"input": (1, 1, 4)})
NEW = Row({"input": (0, 1, 4, 4), "pad_end": (-1, 0), "ceil_mode": True, "mode": "avg"}, "new")


@pytest.mark.parametrize(
    "name",
    ["a/b.c", "null", "no", "007", "a: b, c}", "x\n- {y: 1}", "*a #", '"\\', "\x1b[0m\x00\x85\u2028é😀"],
)
def test_rows_read_back_with_their_names(tmp_path, name):
    path, rows = tmp_path / "out.yaml", [OLD, Row(NEW.values, name)]
    write_cases(path, OP, rows, description=name)
    assert list(load_dataset(str(path)).rows) == rows
    assert yaml.safe_load(path.read_bytes())["cases"][1]["name"] == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "op: pooling\ncases:\n  - {input: 1x1x4}\n",
        "op: pooling  # é\r\ncases:\r\n- input: 1x1x4",
        "cases:\n    -\n      input:\n        - 1\n        - 1\n        - 4\n\n# the op\nop: pooling\n...\n",
        "op: pooling\ncases: [{input: 1x1x4}]  # one\n",
        "op: pooling\ncases: [\n  {input: 1x1x4},\n]\n",
        '{"op": "pooling", "description": "é😀", "cases": [{"input": [1, 1, 4]}]}',
    ],
)
def test_appending_keeps_the_text_and_the_numbering(saved, text, encoding):
    path = saved(text.encode(encoding))
    assert append_cases(path, OP, [Row({"input": (1, 1, 4), "window": (3,)}), NEW, NEW]) == 1
    assert list(load_dataset(path).rows) == [OLD, NEW]
    after = Path(path).read_bytes()
    remaining = iter(after.decode(encoding))
    assert all(character in remaining for character in text)
    assert append_cases(path, OP, [NEW]) == 0
    assert Path(path).read_bytes() == after


@pytest.mark.parametrize("text", [None, "", "op: pooling", "op: pooling\ncases:\n", "cases: []\nop: pooling"])
def test_appending_a_first_row(saved, tmp_path, text):
    path = str(tmp_path / "absent.yaml") if text is None else saved(text)
    assert append_cases(path, OP, [NEW]) == 1
    assert list(load_dataset(path).rows) == [NEW]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("op: pooling\naxes: {input: 1x1x4}", "has `axes` and no `cases`"),
        ("op: pooling\nx-rows: &rows\n- input: 1x1x4\ncases: *rows", "cannot be added"),
        ("some notes", "`key: value` pairs"),
    ],
)
def test_a_file_that_would_mean_something_else_is_left_alone(saved, text, message):
    path = saved(text)
    with pytest.raises(UsageError, match=message):
        append_cases(path, OP, [NEW])
    assert Path(path).read_text() == text


def test_a_row_added_beside_axes_is_that_one_case(saved):
    path = saved("op: pooling\ncases: [{input: 1x1x4}]\naxes: {dtype: [half, double], index_type: [uint32]}")
    before = list(select(Space(load_dataset(path), Selection(all=True))))
    assert append_cases(path, OP, [Row(before[1].values), NEW]) == 1
    after = list(select(Space(load_dataset(path), Selection(all=True))))
    assert after == [*before, make_case(OP, NEW.values, 2, "new")]
    assert append_cases(path, OP, [NEW]) == 0


def test_a_file_can_be_checked_before_a_long_search(saved, tmp_path):
    with pytest.raises(UsageError, match="has `axes` and no `cases`"):
        check_appendable(saved("op: pooling\naxes: {input: 1x1x4}"), OP)
    with pytest.raises(UsageError, match="folder does not exist"):
        check_appendable(tmp_path / "absent" / "out.yaml", OP)


def test_a_failed_write_loses_nothing(saved, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = saved("before")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(UsageError, match="cannot be written: No space left"):
        write_cases(path, OP, [NEW])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["before"]


def test_a_link_and_the_mode_survive(saved, tmp_path):
    target, link = Path(saved("")), tmp_path / "link.yaml"
    target.chmod(0o640)
    link.symlink_to(target)
    write_cases(link, OP, [OLD])
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert target.read_text() == "version: 1\nop: pooling\ncases:\n  - {input: 1x1x4}\n"
