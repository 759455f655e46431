"""A kernel that is right but rounds otherwise is told what to declare, and then passes."""

import pytest

from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.runner import Runner

LLAMA = """
import kernsweep as ks
from kernsweep.ops.layernorm.faults import ScalesInHalf

@ks.kernel("layernorm.forward", affine="input")
def forward(config, x, weight, y, rstd):
    ScalesInHalf(config).forward(x, weight, None, y, None, rstd)

@ks.kernel("layernorm.backward")
def backward(config, x, weight, dy, rstd, dx, dweight):
    ScalesInHalf(config).backward(x, weight, dy, None, rstd, dx, dweight, None)
"""
RMS = {"dtype": "bfloat16", "rms": True, "parameters": "weight"}


@pytest.fixture(scope="module")
def run():
    def one_case(name, impl, values, **settings):
        op = find_op(name)
        with Runner(op, Settings(impl=impl, jobs=1, cache="off", **settings), warm) as runner:
            (record,) = runner.run([make_case(op, {**op.example, **values}, 0)])
        return record

    with ForkClient() as warm:
        yield one_case


def test_affine_is_declared_once_for_both_steps(run, tmp_path):
    (tmp_path / "llama.py").write_text(LLAMA)
    assert run("layernorm", str(tmp_path / "llama.py"), RMS).status == "passed"
    undeclared = run("layernorm", str(tmp_path / "llama.py"), RMS, conventions="default")
    assert undeclared.explained_by == {"affine": "input"}


@pytest.mark.parametrize(
    ("op", "planted", "values", "explained_by"),
    [
        ("softmax", "adds_maximum_to_log", {"log": True}, {"logsumexp": True}),
        ("softmax", "undeclared_folding", {}, {"folds_scale": True}),
        ("softmax", "folded_with_rough_exp2", {}, None),
        ("convolution", "undeclared_three_products", {}, {"tf32": "x3"}),
        ("convolution", "one_product_for_three", {}, {"tf32": True}),
    ],
)
def test_a_failure_names_the_narrowest_convention(run, op, planted, values, explained_by):
    record = run(op, f"kernsweep.ops.{op}.faults:{planted}", values)
    assert (record.status, record.explained_by or None) == ("failed", explained_by)
