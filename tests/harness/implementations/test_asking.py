"""What reaches only the kernels that ask for it."""

import pytest

from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.takes import refusal

LAYER_NORM = """
    @ks.kernel("layernorm.forward", takes=%s)
    def forward(config, x, weight, bias):
        centred = x - x.mean(-1, keepdims=True)
        y = centred / np.sqrt(centred.var(-1, keepdims=True) + config.epsilon)
        return y if weight is None else y * weight + bias
"""


def statuses(result):
    return [case["status"] for case in result.cases]


@pytest.mark.parametrize(
    ("takes", "ends"),
    [
        ("{}", ["passed", "skipped"]),
        ('{"parameters": [..., "bias"]}', ["passed", "failed"]),
        ('{"parameters": "bias"}', ["skipped", "failed"]),
    ],
)
def test_a_value_on_request(softmax, takes, ends):
    result = softmax(LAYER_NORM % takes, "run layernorm --parameters both,bias --all")
    assert statuses(result) == ends
    assert result.records[0]["declarations"]["forward"]["takes"] == takes
    if takes == "{}":
        assert result.cases[1]["reason"] == "forward does not ask for parameters bias in `takes`"


CONVOLUTION = """
    from kernsweep.ops.convolution.kernels import with_numpy

    @ks.kernel("convolution.forward")
    def forward(config, x, weight, y, %s):
        with_numpy.forward(config, x, weight, y, locals().get("bias"))

    @ks.kernel("convolution.backward_weight")
    def backward_weight(config, x, dy, dweight):
        with_numpy.backward_weight(config, x, dy, dweight)
        return 0  # A status, which is no dbias.
"""


def test_a_case_with_an_added_tensor_is_skipped_for_a_kernel_that_does_not_name_it(softmax):
    command = "run convolution --bias false,true --all"
    result = softmax(CONVOLUTION % "", f"{command} --direction backward")
    assert (statuses(result), result.cases[1]["reason"]) == (
        ["passed", "skipped"],
        "forward does not name bias",
    )
    result = softmax(CONVOLUTION % "bias", command)
    assert statuses(result) == ["passed", "passed"]
    assert (
        result.cases[1]["skipped_steps"]["backward_weight"] == "backward_weight does not name bias or dbias"
    )


ALIASED = """
    @ks.kernel("activation.forward", aliases={"y": "x"})
    def forward(x, y):
        %s
        y[...] = x * (x > 0)

    @ks.kernel("activation.backward", aliases={"dx": "y"})
    def backward(x, y, dy, dx):
        assert (y == x * (x > 0)).all() and (x < 0).any()
        dx[...] = dy * (y > 0)
"""


@pytest.mark.parametrize(("fault", "status"), [("", "passed"), ("y[...] = 0", "failed")])
def test_an_output_lies_in_its_inputs_buffer_where_both_are_laid_out_alike(softmax, fault, status):
    command = "run activation --y-layout channels_first,offset --dx-layout channels_first --all"
    alike, unlike = softmax(ALIASED % fault, command).cases
    assert (alike["status"], alike["fills"], "aliases" in alike["memory_checks"]) == (
        status,
        ["signed"],
        True,
    )
    assert (unlike["status"], "aliases" in unlike["memory_checks"]) == ("passed", False)
    assert any("had y in x's buffer" in note for note in alike["notes"]) == bool(fault)


RELU = """
    @ks.kernel("activation.forward", takes=%s)
    def forward(config, x, y):
        assert (max(x.strides) < 0) == (config.layout == "reversed")
        assert (max(y.strides) < 0) == (config.y_layout == "reversed")
        y[...] = np.maximum(x, 0)
        %s
"""


def test_negative_strides_reach_only_a_kernel_that_asks(softmax, tmp_path):
    (tmp_path / "flipped.yaml").write_text(
        "op: activation\naxes: {input: 3x5, layout: reversed, y_layout: [auto, padded]}"
    )
    ran = softmax(RELU % ("{}", ""), "run flipped.yaml --all").cases
    assert [(case["status"], case["config"]["layout"]) for case in ran] == [("passed", "channels_first")] * 2
    ran = softmax(
        RELU % ('{"layout": [..., "reversed"]}', "if config.y_layout != 'padded': x[0, 1] = 77"),
        "run flipped.yaml --all",
    ).cases
    assert ran[0]["reason"] == "forward changed 1 element of the input x, the first at [0, 1]"
    assert (ran[1]["status"], ran[1]["config"]["layout"]) == ("passed", "reversed")


def test_forward_need_not_ask_for_a_layout_that_only_backward_meets():
    op = find_op("softmax")
    config = make_case(op, {"input": (3, 5), "dy_layout": "reversed"}).config
    assert [refusal(op, step, {}, config, ()) for step in ("forward", "backward")] == [
        None,
        "backward does not ask for dy_layout reversed in `takes`",
    ]
