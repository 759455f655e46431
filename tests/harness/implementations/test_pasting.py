"""The decorators that a summary prints settle what they say, and nothing else."""

import re

import pytest

KERNELS = """
@ks.kernel("softmax.forward")
def forward(x):
    if x.dtype == np.float64:
        raise TypeError("no doubles")
    exponentials = np.exp(x.astype(np.float32) - x.max(-1, keepdims=True) * %s)
    total = np.cumsum(exponentials.astype(x.dtype), -1)[:, -1:]
    return (exponentials / total).astype(x.dtype, order="C")

@ks.kernel("softmax.backward")
def backward(y, dy):
    dy[...] = gradient(y, dy)
    return dy
"""
COMMAND = "run small.yaml --all --input 2x40 --layout channels_first --fill signed --fill offset"


def pasted(source, printed):
    for decorator in re.findall("^@.*", printed, re.MULTILINE):
        source = source.replace(decorator.partition(",")[0] + ")", decorator)
    return source


def test_one_edit_leaves_nothing_red(softmax):
    before = softmax(KERNELS % 1, COMMAND)
    assert before.summary["advice"]["settles"] == 3
    assert {group["nature"] for group in before.summary["groups"]} == {"precision", "undeclared"}
    assert "flush_subnormals" not in before.out
    assert softmax(pasted(KERNELS % 1, before.out), COMMAND).summary["counts"] == {"passed": 3}


def test_a_bug_behind_an_explained_failure_comes_first_and_stays(softmax):
    before = softmax(KERNELS % 0, COMMAND)
    first = before.summary["groups"][0]
    assert (first["nature"], first["shared"][:3]) == ("wrong", ["forward", "y wrong", "fill offset"])
    assert "with that declared, it fails later: forward" in before.out
    assert "accumulate" not in "".join(before.summary["advice"]["decorators"])
    after = softmax(pasted(KERNELS % 0, before.out), COMMAND)
    assert "passed" not in after.summary["counts"]
    assert {case["kind"] for case in after.cases} <= {"value", "exception"}


@pytest.mark.parametrize(
    ("change", "offered"), [("y[y < 2**-14] = 0", True), ("y[y < 2**-14] *= 0.75", False)]
)
def test_flushing_is_offered_only_to_a_kernel_that_flushes(softmax, change, offered):
    source = f"@ks.kernel('softmax.forward')\ndef forward(x):\n    y = softmax(x)\n    {change}\n    return y"
    (case,) = softmax(source, "run softmax --input 2x400 --dtype float16").cases
    assert case["status"] == "failed"
    assert (case["explained_by"] == {"flush_subnormals": True}) == offered


def test_statistics_kept_in_16_bits_need_no_wider_convention(softmax):
    source = """
        @ks.kernel("layernorm.forward")
        def forward(config, x, weight, bias):
            wide = x.astype(float)
            mean, rstd = wide.mean(-1, keepdims=True), (wide.var(-1, keepdims=True) + config.epsilon) ** -0.5
            y = ((wide - mean) * rstd * weight.astype(float) + bias.astype(float)).astype(x.dtype)
            return y, mean.astype(x.dtype).astype("f"), rstd.astype(x.dtype).astype("f")
    """
    result = softmax(source, "run layernorm --input 12x16 --dtype bfloat16 --fill signed --fill integer")
    assert result.summary["advice"]["decorators"] == ['@ks.kernel("layernorm.forward", statistics="input")']


def test_a_decorator_keeps_the_users_own_names(softmax):
    keywords = "takes={'dtype': [np.float32]}, where=partial(is_below, 9)"
    source = f"""
        from functools import partial

        def is_below(most, config):
            return config.input[-1] < most

        @ks.kernel("softmax.forward", {keywords})
        def forward(x):
            x[...] = softmax(x)
            return x
    """
    (decorator,) = softmax(source, "run small.yaml").summary["advice"]["decorators"]
    assert decorator == f'@ks.kernel("softmax.forward", {keywords}, overwrites=["x"])'
