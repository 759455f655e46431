"""What reaches only the kernels that ask for it."""

import pytest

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
