"""`takes` and `where`: what a kernel accepts."""

import shlex
from collections import Counter

import pytest

from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.takes import as_taken, refusal

BFLOAT16_ONLY = """
    @ks.kernel("softmax.forward", takes={"dtype": "bfloat16", "layout": "contiguous"})
    def forward(config, x):
        assert x.dtype.name == config.dtype == "bfloat16" and x.flags.c_contiguous
        return softmax(x) * x.dtype.type(%s)
"""


def test_every_shape_meets_a_kernel_of_one_type_and_keeps_its_index_and_id(softmax, cli):
    result = softmax(BFLOAT16_ONLY % 1)
    listed = cli("run", "small.yaml", "--all", "--dry-run", records=True)
    assert (result.status, result.summary["counts"]) == (0, {"passed": 12})
    assert [(c["index"], c["id"]) for c in result.cases] == [(c["index"], c["id"]) for c in listed.cases]
    assert {(c["config"]["dtype"], c["config"]["layout"]) for c in result.cases} == {
        ("bfloat16", "channels_first")
    }
    assert result.records[0]["declarations"] == {
        "forward": {"takes": '{"dtype": "bfloat16", "layout": "contiguous"}'}
    }


def test_both_repro_lines_show_a_failure_in_the_exchanged_type(softmax, cli):
    failed = softmax(BFLOAT16_ONLY % "1.5 if x.shape[1] > 32 else 1").cases[-1]
    assert failed["status"] == "failed"
    for line in (failed["repro"], failed["repro_index"]):
        (again,) = cli(*shlex.split(line)[1:], records=True).cases
        assert (again["config"], again["checks"]) == (failed["config"], failed["checks"])


def test_a_pinned_value_that_is_not_taken_is_a_skip_that_says_so(softmax):
    result = softmax(BFLOAT16_ONLY % 1, "run small.yaml --all --dtype float16")
    assert result.status == 5
    assert result.summary["skip_reasons"] == {
        "forward takes only dtype bfloat16, and the command pins another": 4
    }


def test_shrinking_stays_within_what_is_taken(softmax):
    shrunk = softmax(BFLOAT16_ONLY % "1.5 if x.shape[-1] > 32 else 1", "shrink small.yaml --index 9").cases[
        -1
    ]
    assert (shrunk["config"]["input"], shrunk["config"]["dtype"]) == ([33], "bfloat16")


def test_another_axis_and_where_skip_and_a_later_step_is_declined_alone(softmax):
    result = softmax("""
        @ks.kernel("softmax.forward", takes={"input": [(3, 5)]}, where=lambda c: c.dtype != "float16")
        def forward(x):
            return softmax(x)

        @ks.kernel("softmax.backward", takes={"dtype": np.float32})
        def backward(y, dy):
            assert y.dtype == np.float32
            return gradient(y, dy)
    """)
    assert result.summary["skip_reasons"] == {
        "forward takes only input 3x5": 6,
        "forward's `where` is false": 2,
    }
    assert [(c["config"]["dtype"], c["skipped_steps"]) for c in result.cases[:4:2]] == [
        ("float32", {}),
        ("float64", {"backward": "backward takes only dtype float32"}),
    ]
    assert result.records[0]["declarations"]["forward"]["where"] == "lambda c: c.dtype != 'float16'"


def test_a_where_that_raises_is_an_error_of_the_case(softmax):
    source = '@ks.kernel("softmax.forward", where=lambda config: config.rows)\ndef forward(x): ...'
    (case,) = softmax(source, "run softmax").cases
    assert case["status"] == "error" and "no attribute 'rows'" in case["reason"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ('takes={"dtpye": ["float16"]}', "takes has 'dtpye', which is no axis; did you mean dtype"),
        ('takes={"dtype": ["float17"]}', "takes['dtype'] has 'float17'"),
        ('takes={"dtype": []}', "takes['dtype'] must list from 1"),
        ('takes=["float16"]', "takes is ['float16']; give a dict"),
        ("where=True", "where is True; give a function"),
        ('overwrites=["dy"]', "overwrites has 'dy', which is no input"),
        ('aliases={"x": "y"}', "aliases has 'x', which is no output"),
        ('aliases={"y": "x"}', "the function must take y and x as arguments"),
        ('arrays="torch", takes={"layout": "reversed"}', "torch has no negative strides"),
        ('params={"BLOCK": [1]}', "params has 'BLOCK'; give the function that argument"),
        ('params={"x": [1]}', "params['x']: use an argument's name that is no axis or tensor"),
        ('params={"BLOCK": [1, "1"]}', "params['BLOCK'] has a value twice"),
        ('params={"BLOCK": [np.float32]}', "use numbers, words, booleans or tuples of sizes"),
        ('backward="autograd"', 'is for a forward kernel with arrays="torch" or "jax"'),
        ("backward=True", 'backward is True; use "autograd"'),
        ('take={"dtype": "float16"}', "did you mean takes"),
    ],
)
def test_a_wrong_keyword_stops_the_run_with_its_place_and_a_remedy(softmax, keywords, message):
    result = softmax(f'@ks.kernel("softmax.forward", {keywords})\ndef forward(x): ...')
    assert result.status == 2
    assert "forward (mine.py:12)" in result.err and message in result.err


def test_a_layout_axis_that_is_not_named_follows_layout():
    op = find_op("convolution")
    case = make_case(
        op, {**op.example, "layout": "channels_last", "y_layout": "padded", "dy_layout": "offset"}
    )
    takes = {"layout": ("channels_first", "channels_last"), "dy_layout": ("offset",)}
    config = as_taken(op, case, takes, ()).config
    assert (config.layout, config.y_layout, config.dy_layout) == ("channels_last", "channels_last", "offset")
    assert refusal(op, "forward", takes, config, ()) is None
    held = as_taken(op, case, takes, ["y_layout"]).config
    assert refusal(op, "forward", takes, held, ()) == "forward takes only y_layout as layout"


def test_exchanged_cases_are_spread_over_the_values_that_are_taken():
    op, takes = find_op("softmax"), {"dtype": ("float16", "bfloat16")}
    cases = [make_case(op, {"input": (2, width)}) for width in range(1, 101)]
    counts = Counter(as_taken(op, case, takes, ()).config.dtype for case in cases)
    assert counts.keys() == {"float16", "bfloat16"} and min(counts.values()) > 30


@pytest.mark.parametrize(
    ("op", "name", "last", "first"),
    [("softmax", "axis", -1, 0), ("layernorm", "axis", -1, 0), ("reduce", "axes", (-1,), (0,))],
)
def test_a_dimension_may_be_counted_from_the_end(op, name, last, first):
    op = find_op(op)
    for shape in ((3, 5), (2, 3, 5)):
        taken, other = (make_case(op, {"input": shape, name: one}).config for one in (last, first))
        assert refusal(op, "forward", {name: (last,)}, taken, ()) is None
        assert "takes only" in refusal(op, "forward", {name: (last,)}, other, ())
