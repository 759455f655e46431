import copy
from functools import partial

import numpy as np
import pytest
import torch
from grading_files import task
from torch import nn

from kernsweep.harness.data.inputs import sources_of
from kernsweep.harness.grading.launches import watched
from kernsweep.harness.grading.modes import SEED, seeded
from kernsweep.harness.grading.op import TaskOp
from kernsweep.harness.grading.parameters import Matching, parameters_of


@pytest.fixture
def op_of(write):
    return lambda *arguments, **parts: TaskOp(str(write("task.py", task(*arguments, **parts))), False)


def test_derived_numbers_follow_and_ties_hold(op_of):
    op = op_of(
        "return self.norm(self.conv(x)) + self.bias + y",
        "batch = 32\nchannels, same = 64, 64\nheight = width = 40\ngroups, unused = 8, 3\n"
        "kernel = (1, 3)\nbias_shape = (channels, 1, 1)",
        "torch.rand(batch, channels, height, width), torch.rand(batch, same, 1, 1)",
        given="channels, groups, kernel, bias_shape",
        arguments="channels, groups, kernel, bias_shape",
        inputs="x, y",
        init="""
            self.conv, self.norm = nn.Conv2d(channels, channels, kernel), nn.GroupNorm(groups, channels)
            self.bias = nn.Parameter(torch.randn(bias_shape))
        """,
    )
    rows = op.sizing.others()
    assert "unused" not in op.sizing.own
    assert all(row["channels"] == row["same"] and row["channels"] % row["groups"] == 0 for row in rows)
    assert any(row["height"] != row["width"] for row in rows)
    assert any(row["kernel_1"] != 3 for row in rows) and any(row["channels"] > 128 for row in rows)
    assert all(op.task.outline(row).tensors["bias"].shape == (row["channels"], 1, 1) for row in rows)


def test_a_number_that_the_model_reads_itself_is_left_alone(op_of):
    op = op_of("return x * scale", "rows, width, scale = 16, 64, 0.5")
    assert op.sizing.own == {"rows": 16, "width": 64}


def test_hostile_data_keeps_the_structure_that_the_task_gives_it(op_of):
    op = op_of(
        "return x[at]", data="torch.rand(width, width).triu(), (torch.rand(9) * width).long()", inputs="x, at"
    )
    config = op.configure(op.defaults)
    sources = sources_of(op.fills(config)["signed"], op.tensors(config), "", {})
    x, at = (sources[name].fetch(None) for name in ("x", "at"))
    assert x.min() < -2 and not np.tril(x, -1).any()
    assert 0 <= at.min() < at.max() < 64


@pytest.mark.parametrize(
    ("forward", "data"),
    [
        ("return x.relu()", "torch.empty(rows, width).uniform_()"),
        ("return x + torch.ones_like(x).tril().log()", "torch.rand(rows, width)"),
    ],
    ids=["drawn in place", "a result that is never finite"],
)
def test_signed_data_reaches_a_task(op_of, forward, data):
    op = op_of(forward, data=data)
    config = op.configure(op.defaults)
    assert "signed" in op.default_fills(config)
    assert sources_of(op.fills(config)["signed"], op.tensors(config), "", {})["x"].fetch(None).min() < -2


@pytest.mark.parametrize(("width", "is_cut"), [(8, True), (4, False)])
def test_a_case_is_not_cut_into_pieces_that_the_task_refuses(op_of, width, is_cut):
    op = op_of("return nn.functional.group_norm(x, 4)")
    config = op.configure({**op.defaults, "rows": 4099, "width": width})
    assert bool(op.independent_dims(config, op.steps[0])) == is_cut


def test_an_input_keeps_its_strides(op_of):
    op = op_of("return x.t().view(-1)", data="torch.rand(width, rows).t()")
    assert op.tensors(op.configure({**op.defaults, "rows": 5}))["x"].strides == (1, 5)


def test_other_cases_have_several_blocks_few_elements_and_settings_that_change_together(op_of):
    op = op_of(
        "return self.pool(x)",
        "rows, width, stride, padding = 16, 64, 1, 0",
        given="stride, padding",
        arguments="stride, padding",
        init="self.pool = nn.AvgPool1d(2, stride, padding)",
    )
    rows = op.sizing.others()
    assert any(row["width"] > 4096 for row in rows) and any(row["rows"] * row["width"] < 10 for row in rows)
    assert any(row["stride"] > 1 and row["padding"] > 0 for row in rows)


def test_data_outside_the_domain_is_left_out(op_of):
    op = op_of("return x.log()")
    fills = op.default_fills(op.configure(op.defaults))
    assert "offset" in fills and "signed" not in fills
    assert op.fills_of_task.varies()
    assert not op_of("return x.log()", data="torch.ones(rows).cumsum(0)").fills_of_task.varies()


class Original(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.norm = nn.Linear(6, 6), nn.BatchNorm1d(6)
        self.scale = nn.Parameter(torch.ones(6))

    def forward(self, x):
        return self.norm(self.linear(x)) * self.scale


def normalised(y):
    return nn.functional.batch_norm(y, None, None, training=True)


class Folded(nn.Module):
    def __init__(self):
        super().__init__()
        linear, norm = nn.Linear(6, 6), nn.BatchNorm1d(6)
        self.w, self.b = linear.weight.detach().t().double(), linear.bias.detach().clone()
        self.g = nn.Parameter(norm.weight.data.clone())
        self.s = nn.Parameter(torch.ones(6))
        self.register_buffer("shift", norm.bias.data * self.s.data)

    def forward(self, x):
        return normalised(x @ self.w.float() + self.b) * self.g * self.s + self.shift


class Reordered(Original):
    def __init__(self):
        nn.Module.__init__(self)
        self.scale = nn.Parameter(torch.ones(6))
        torch.rand(3)
        self.norm, self.linear = nn.BatchNorm1d(6), nn.Linear(6, 6)


class DrawnOtherwise(nn.Module):
    def __init__(self):
        super().__init__()
        self.w, self.b = nn.Parameter(torch.randn(6, 6)), nn.Parameter(torch.randn(6))
        self.register_buffer("running_mean", torch.zeros(6))
        self.gamma, self.beta, self.s = (nn.Parameter(torch.full((1, 6), one)) for one in (1.0, 0.0, 1.0))

    def forward(self, x):
        return (normalised(x @ self.w.T + self.b) * self.gamma + self.beta) * self.s


class SetTwice(Original):
    def __init__(self):
        super().__init__()
        nn.init.ones_(self.norm.weight)
        nn.init.zeros_(self.norm.bias)


class Packed(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(6, 6)
        self.rest = nn.Parameter(torch.stack([torch.ones(6), torch.zeros(6), torch.ones(6)]))

    def forward(self, x):
        return (normalised(self.linear(x)) * self.rest[0] + self.rest[1]) * self.rest[2]


class Pieced(nn.Module):
    def __init__(self):
        super().__init__()
        layer = nn.Sequential(nn.Linear(6, 6), nn.LayerNorm(6))
        self.first = nn.Linear(6, 6)
        self.second = nn.Sequential(copy.deepcopy(layer), copy.deepcopy(layer))
        self.shift = nn.Parameter(torch.zeros(6))
        self.first.weight.data[0].zero_()
        self.shift.data[:3] = 1

    def forward(self, x):
        return self.second(self.first(x)) + self.shift


@pytest.mark.parametrize("kind", [Original, Folded, Reordered, DrawnOtherwise, SetTwice, Packed, Pieced])
def test_a_solution_gets_the_cases_parameters(kind):
    def construct(made=kind):
        with seeded(SEED):
            return made()

    tasks = Pieced if kind is Pieced else Original
    original, own = construct(tasks), parameters_of(lambda: construct(tasks))
    with seeded(1):
        values, x = {name: torch.randn_like(one) for name, one in own.items()}, torch.randn(5, 6)
    matching = Matching(construct, own, {name for name, _ in original.named_buffers()})
    assert not matching.unset
    torch.testing.assert_close(matching.built(values)(x), torch.func.functional_call(original, values, x))


class Decoy(nn.Module):
    def __init__(self, is_used):
        super().__init__()
        self.is_used = is_used

    def forward(self, x):
        y = torch.empty_like(x)
        np.maximum(x.numpy(), 0, out=y.numpy())
        return (y if self.is_used else x.relu()) * 2


def test_a_kernel_counts_as_its_own_only_if_its_result_is_used():
    x = torch.linspace(-1, 1, 9)
    for module, kind in ((Decoy(is_used=True), "own"), (Decoy(is_used=False), "pytorch")):
        result, found = watched(partial(module, x), module, [x])
        assert (found, result.tolist()) == (kind, (2 * x.relu()).tolist())
