from pathlib import Path

import pytest

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.dataset import Row, dataset_from_rows, load_dataset
from kernsweep.harness.space.rules import read_matcher
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.harness.space.yaml_nodes import parse_yaml

INPUT = "axes:\n  input: 1x3x8x8\n"


def test_the_version_1_sample_means_what_it_did():
    dataset = load_dataset(str(Path(__file__).parents[2] / "samples" / "dataset-v1.yaml"))
    cases = list(select(Space(dataset, Selection(all=True))))
    assert (dataset.description, dataset.sampled, len(cases)) == ("a sample of the format", False, 32)
    assert [case.index for case in cases if not case.skip_reason][:8] == [0, 1, 4, 5, 8, 10, 12, 14]
    assert cases[30].name == "strided: 2"
    assert " ".join(cases[30].flags()) == "--input 1x3x8x8 --stride 2x1 --pad 2x2 --ceil-mode true --mode avg"
    assert Space(dataset, Selection(variant="wide")).case(0).config.window == (5, 5)


@pytest.mark.parametrize(
    ("line", "axis", "values"),
    [
        ("stride: [1, 2]", "stride", ["1", "2"]),
        ("stride: [[1, 2]]", "stride", ["1x2"]),
        ("Strides: (1, 2)", "stride", ["1x2"]),
        ("LENS: [(3, 3), '2', 3X2, ['1', '2'], 010, 2.0]", "window", ["3x3", "2", "3x2", "1x2", "10", "2"]),
        ("pad: 0x3", "pad", ["0x3"]),
        ("Ceil-Mode: [yes, No, ON]", "ceil_mode", ["true", "false", "true"]),
        ("mode: [miopenPoolingAverage, MAX]", "mode", ["avg", "max"]),
        ("index_type: [auto, uint32]", "index_type", ["auto", "uint32"]),
        ("layout: [NHWC, NCHW]", "layout", ["channels_last", "channels_first"]),
        ("layout: [192, 64, 8, 1]", "layout", ["192x64x8x1"]),
        ("pad_end: {From: -1, TO: '1'}", "pad_end", ["-1", "0", "1"]),
        ("pad: [9, {from: 5, to: 0, step: -2}, 7]", "pad", ["9", "5", "3", "1", "7"]),
        ("pad: {from: 1, to: 9, per_limit: 1}", "pad", ["1", "2"]),
        ("pad: {values: {from: 1, to: 1e12}}", "pad", ["1", "2", "3", "...", f"{10**12} ({10**12} values)"]),
    ],
)
def test_values_as_people_write_them(space_of, line, axis, values):
    assert space_of(f"{INPUT}  {line}").axes_as_read()[axis] == values


def test_a_flat_list_is_one_shape_and_in_a_row_one_value(space_of):
    space = space_of("axes: {input: [1, '3', 8, 8]}\ncases: [{stride: [1, 2]}]")
    assert (space.size, space.case(0).config.input, space.case(0).config.stride) == (1, (1, 3, 8, 8), (1, 2))


def test_anchors_may_live_under_a_key_of_their_own(space_of):
    space = space_of("x-base: &b {lens: 2, input: 1x1x4}\naxes: {<<: *b, window: [3, 4]}")
    assert space.axes_as_read() == {"window": ["3", "4"], "input": ["1x1x4"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (INPUT + "  stride: [1, 0]", ":4:15: stride is 0; use 1 or more"),
        (INPUT + "  strid: 1", ":4:3: unknown axis strid for pooling; did you mean stride?"),
        (INPUT + "  mode: mx", ":4:9: mode is mx; did you mean max?"),
        (INPUT + "  window: 2\n  lens: 3", ":5:3: the key lens is repeated"),
        (INPUT + "  window: []", ":4:11: window is an empty list"),
        (INPUT + "  window:", "window is empty; give it a value"),
        (INPUT + "  window: 1:8:2", "a range such as {from: 1, to: 8, step: 2}"),
        (INPUT + "  window: __import__('os')", "window is __import__('os'); use whole numbers"),
        (INPUT + "  window: [[[2]]]", ":4:13: a size of window is [2]; use one value"),
        (INPUT + "  window: {from: 0, to: 3}", ":4:11: window is 0 in this range; use 1 or more"),
        (INPUT + "  pad: {from: 3, to: 1}", ":4:8: pad from 3 to 1 in steps of 1 is empty"),
        (INPUT + "  pad: {from: 0, to: 1, step: 0}", ":4:31: `step` of pad is 0"),
        (INPUT + "  pad: {from: 0}", ":4:8: pad has no `to`"),
        (INPUT + "  pad: {value: [0]}", ":4:9: unknown key value in pad; did you mean values?"),
        (INPUT + "  pad: {values: [0], to: 2}", "both `values` and a range"),
        (INPUT + "  pad: {values: [0], per_limit: 0}", "per_limit is 0; use 1 or more"),
        (INPUT + "window: 2", ":4:1: unknown key window in the dataset; indent it under `axes`"),
        (INPUT + "variant: {}", ":4:1: unknown key variant in the dataset; did you mean variants?"),
        (INPUT + "variants: {a: {pad: -1}}", ":4:21: pad is -1"),
        (INPUT + "variants: {0: {pad: 1}}", ":4:12: variant number 1 is named 0"),
        (INPUT + "skip: [{reason: all}]", ":4:8: this skip rule names no axis"),
        (INPUT + "skip: [{mode: {from: 1}}]", ":4:15: mode has a range, but is not a number"),
        (INPUT + "skip: [{repeats_over: [mod]}]", ":4:24: unknown axis mod for pooling; did you mean mode?"),
        (INPUT + "future: 1\nversion: 2", ":5:10: version is 2, but this kernsweep reads up to 1"),
        ("cases: [{input: 1x1x4, window: [2x2, 3]}]", "window is [2x2,3]; use one value here"),
        ("cases: []", ":2:8: cases is an empty list"),
        ("cases: [{input: 1x1x4, mode: [max, avg]}]", ":2:30: mode is [max,avg]; use one value here"),
        ("cases:\n- input: 1x1x4\n- window: 2", ":4: this row has no input"),
        ("axes: {window: 2}", "pin it with --input"),
    ],
)
def test_bad_datasets_name_the_place_the_value_and_the_remedy(space_of, text, message):
    with pytest.raises(UsageError) as caught:
        space_of(text)
    assert message in str(caught.value)
    assert "pool.yaml:" in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [("op: poolng", ":1:5: .*did you mean pooling"), (INPUT, "has no `op`"), ("- 1", "`key: value` pairs")],
)
def test_a_dataset_names_a_known_op(saved, text, message):
    with pytest.raises(UsageError, match=message):
        load_dataset(saved(text))


def test_names_are_shipped_datasets_then_ops_then_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("pooling", "mine"):
        Path(name).write_text("op: pooling\nsampled: yes\ncases: [{input: 1x1x4}]")
    assert Space(load_dataset("Pooling"), Selection()).case(0).config.input == (2, 3, 8, 8)
    assert load_dataset("./pooling").sampled and load_dataset("mine").sampled
    assert load_dataset("Pooling_Networks").name == "Pooling_Networks"
    with pytest.raises(UsageError, match="did you mean pooling2d"):
        load_dataset("poling2d")
    with pytest.raises(UsageError, match="cannot be read: No such file"):
        load_dataset("./absent.yaml")


def test_rows_make_a_dataset():
    dataset = dataset_from_rows(find_op("pooling"), "log", [Row({"input": (1, 1, 4)}, "first")])
    assert Space(dataset, Selection()).case(0).name == "first"
    with pytest.raises(UsageError, match="log: there is no pooling case"):
        dataset_from_rows(find_op("pooling"), "log", [])


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("{window: 3, Mode: [avg, MAX]}", True),
        ("{window: 3, mode: avg}", False),
        ("{pad: 1}", False),
        ("{pad: [1, [0, 1]]}", True),
        ("{pad: {from: 1}}", True),
        ("{pad: {from: 2}}", False),
        ("{window: {from: 2, to: 8, step: 2}}", False),
        ("{input: [1, 3, 8, 8]}", True),
        ("{input: {to: 0}}", False),
        ("{dtype: float32}", False),
    ],
)
def test_rules_match_the_config_of_a_record(rule, expected):
    matcher, _ = read_matcher(find_op("pooling"), parse_yaml(rule, "rule"), "a rule")
    assert (
        matcher.matches({"input": [1, 3, 8, 8], "window": [3, 3], "pad": [0, 1], "mode": "max"}) is expected
    )


def test_the_examples_in_the_docs_have_the_sizes_that_they_state(saved):
    page = (Path(__file__).parents[3] / "docs" / "datasets.md").read_text()
    product, rows = (load_dataset(saved(block.split("```")[0])) for block in page.split("```yaml")[1:])
    assert [Space(product, Selection(limit=limit)).size for limit in (2, 0)] == [16, 24]
    assert Space(rows, Selection()).size == 3
