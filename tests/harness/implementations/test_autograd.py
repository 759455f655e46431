"""`backward="autograd"`, and the same keywords on a plain function's kernel."""

import textwrap
from pathlib import Path

import pytest

pytest.importorskip("torch")

CUSTOM = """
    import torch

    class Softmax(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(y := x.softmax(-1))
            return y

        @staticmethod
        def backward(context, dy):
            (y,) = context.saved_tensors
            return dy.copy_(y * (dy - %s * (y * dy).sum(-1, keepdim=True)))

    @ks.kernel("softmax.forward", arrays="torch", backward="autograd", takes={"dtype": torch.float32}, %s)
    def forward(x):
        return Softmax.apply(x)
"""


def test_one_decorator_serves_both_steps(softmax):
    result = softmax(CUSTOM % (1, 'overwrites="dy"'), "run small.yaml --all --time --time-iter 2")
    assert result.summary["counts"] == {"passed": 12}
    assert all(list(case["time_ms"]) == ["forward", "backward"] for case in result.cases)
    assert list(result.records[0]["declarations"]) == ["forward"]


@pytest.mark.parametrize(
    ("share", "keywords", "kind"), [(0.9, 'overwrites="dy"', "value"), (1, "", "input_changed")]
)
def test_a_wrong_backward_fails(softmax, share, keywords, kind):
    (case,) = softmax(CUSTOM % (share, keywords), "run small.yaml").cases
    assert (case["status"], case["step"], case["kind"]) == ("failed", "backward", kind)


def test_a_gradient_that_is_left_out_fails_though_its_output_is_optional(softmax):
    source = """
        import torch

        @ks.kernel("layernorm.forward", arrays="torch", backward="autograd")
        def forward(config, x, weight, bias):
            return torch.layer_norm(x, weight.shape, weight, bias.detach(), config.epsilon)
    """
    (case,) = softmax(source, "run layernorm").cases
    assert case["status"] == "failed" and "elements of dbias are wrong" in case["reason"]


def test_each_of_an_ops_backward_steps_is_judged_and_timed(softmax):
    source = """
        import torch

        @ks.kernel("convolution.forward", arrays="torch", backward="autograd", params={"scale": [1]})
        def forward(config, x, weight, scale):
            return scale * torch.conv2d(x, weight, None, config.stride, config.pad, config.dilation)
    """
    (case,) = softmax(source, "run convolution --time --time-iter 2").cases
    assert [check["tensor"] for check in case["checks"] if check["passed"]] == ["y", "dx", "dweight"]
    assert list(case["time_ms"]) == ["forward", "backward_data", "backward_weight"]


@pytest.mark.parametrize(("inner", "status"), [("x", "passed"), ("jax.lax.stop_gradient(x)", "failed")])
def test_jax(softmax, inner, status):
    pytest.importorskip("jax")
    source = f"""
        import jax

        @ks.kernel("softmax.forward", arrays="jax", backward="autograd")
        def forward(x):
            return jax.numpy.exp(x) / jax.numpy.exp({inner}).sum(-1, keepdims=True)
    """
    (case,) = softmax(source, "run small.yaml").cases
    assert (case["status"], case["checks"][-1]["tensor"]) == (status, "dx")


def test_a_functions_kernel_takes_the_same_keywords(cli, tmp_path):
    source = """
        import torch
        import kernsweep as ks

        @ks.reference({"x": "n"}, sizes={"n": [3, 8, 9]}, layout="contiguous", backward=True)
        def triple(x):
            return 3 * x

        @triple.kernel(
            takes={"dtype": "float32"}, where=lambda c: c.n != 8, overwrites="x", params={"by": [3, 4]}
        )
        def in_place(x, by):
            return x.mul_(by)
    """
    Path(tmp_path / "triple.py").write_text(textwrap.dedent(source))
    cases = cli("run", tmp_path / "triple.py", "--all", "--fill", "signed", "-j", 1, records=True).cases
    assert {(c["config"]["n"], c["config"]["dtype"], c["params"]["by"], c["status"]) for c in cases} == {
        (n, "float32", by, "skipped" if n == 8 else status)
        for n in (3, 8, 9)
        for by, status in ((3, "passed"), (4, "failed"))
    }
