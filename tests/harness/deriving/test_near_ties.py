"""A decision that rounding could turn may fall either way, and no other may."""

import pytest
import torch
import torch.nn.functional as F

# After a product in bfloat16, the first two are a near-tie.
CLOSE = torch.tensor([[2.0, 2.015625, 1.0, -3.0]]).bfloat16()


@pytest.mark.parametrize(
    ("function", "right", "wrong"),
    [
        (lambda x: x.argmax(-1), [[0], [1]], [[2], [4], [-1]]),
        (lambda x: (-x).argmin(-1), [[0], [1]], [[3]]),
        (lambda x: x.topk(3).indices, [[[0, 1, 2]], [[1, 0, 2]]], [[[0, 0, 2]], [[1, 2, 0]], [[1, 0, 3]]]),
        (lambda x: x.argsort()[:, 1:], [[[2, 0, 1]], [[2, 1, 0]]], [[[2, 1, 1]], [[3, 0, 1]]]),
        (lambda x: x.argmax(-1).int(), [[0], [1]], [[2]]),
        (lambda x: (x > 2.2).long(), [[[0, 0, 0, 0]], [[1, 1, 0, 0]]], [[[1, 1, 1, 0]]]),
        (lambda x: (x * 2.5).round().long(), [[[5, 6, 3, -8]], [[6, 5, 3, -8]]], [[[6, 6, 2, -8]]]),
    ],
)
def test_only_the_rivals_may_change_places(trial, function, right, wrong):
    made = trial(lambda x: function(x * 1.1), CLOSE)
    assert all(made.passes(torch.tensor(one)) for one in right)
    assert not any(made.passes(torch.tensor(one)) for one in wrong)


def test_inputs_that_differ_are_no_tie(trial):
    assert not trial(lambda x: x.argmax(-1), CLOSE).passes(torch.tensor([0]))


def test_a_stable_sort_keeps_equal_inputs_in_order(trial):
    x, swapped = torch.tensor([1.0, 1.0, 0.0]), torch.tensor([2, 1, 0])
    assert trial(lambda x: x.argsort(), x).passes(swapped)
    assert not trial(lambda x: x.argsort(stable=True), x).passes(swapped)


def test_the_gradient_of_relu_is_open_only_at_its_kink(trial):
    made = trial(lambda x: F.relu(x * 1.1 - 2.2), CLOSE, backward=True)
    is_open = made.gradient(0).bound >= made.seeds[0].abs()
    assert is_open.tolist() == [[True, True, False, False]]


def test_any_of_equal_maxima_may_get_the_gradient(trial):
    made = trial(lambda x: x.amax(-1), torch.tensor([[1.0, 5.0, 5.0, 2.0]]), backward=True)
    assert made.objection(lambda x: x[:, 1]) is None
    assert made.objection(lambda x: x[:, 2]) is None
    assert made.objection(lambda x: x[:, 3] + 3)


def test_what_is_gathered_by_a_near_tie_comes_from_a_rival(trial):
    values = torch.tensor([[10.0, 11.0, 50.0, -50.0]]).bfloat16()
    made = trial(lambda x, values: values.gather(1, (x * 1.1).topk(1).indices), CLOSE, values)
    assert [made.passes(values[:, [at]]) for at in range(4)] == [True, True, False, False]


def test_a_near_tie_in_a_mask_frees_only_what_it_changes(trial):
    def double_the_large(x):
        y, large = x.clone(), x * 1.1 > 2.2
        y[large] = x[large] * 2
        return y

    made = trial(double_the_large, CLOSE)
    assert made.output.bound.isinf().tolist() == [[True, True, False, False]]


def test_a_branch_in_python_frees_the_result_only_at_a_near_tie(trial):
    def branching(limit):
        return lambda x: x + 1 if (x * 1.1).max() > limit else x - 1

    assert trial(branching(2.21), CLOSE).output.unjudged == 4
    assert trial(branching(5), CLOSE).output.unjudged == 0


def test_what_a_near_tie_brings_is_rounded_too(trial):
    made = trial(lambda x: F.relu(x) * 0.1, torch.zeros(999), backward=True)
    assert made.objection(lambda x: x * 0.1) is None
    assert made.objection(lambda x: x * 0.1001)


def test_a_softmax_of_large_logits_is_a_near_tie_and_does_not_average_out(trial):
    def attend(x, v):
        return (x * 1.1).softmax(-1).T @ v

    # Every row is decided the same way, so the errors follow the signs of v.
    signs = torch.randn(400, 1).sign().bfloat16()
    x = torch.tensor([2000.0, 2008.0]).bfloat16().repeat(400, 1)
    made = trial(attend, x, signs)
    assert made.passes(torch.cat([signs > 0, signs < 0], 1).T.bfloat16() @ signs)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_a_zero_point_puts_no_whole_number_in_doubt(trial, dtype):
    def quantise(x, step=torch.round):
        return (step(x * 20).clamp(-100, 100) + 128).clamp(0, 255).to(torch.uint8)

    made = trial(quantise, torch.randn(999).to(dtype))
    assert made.objection(quantise) is None
    assert made.objection(lambda x: quantise(x, torch.floor))


@pytest.mark.parametrize(
    "write",
    [
        lambda x, at, rows: x.index_put([at], rows),
        lambda x, at, rows: x.index_copy(0, at, rows),
        lambda x, at, rows: x.scatter(0, at[:, None].expand(-1, 2), rows),
    ],
)
def test_any_of_several_writes_to_one_place_may_be_the_last(trial, write):
    rows = torch.arange(1.0, 7).view(3, 2)
    made = trial(write, torch.zeros(3, 2), torch.tensor([2, 0, 2]), rows)
    assert made.output.bound.bool().tolist() == [[False, False], [False, False], [True, True]]
    outcomes = [
        made.passes(torch.stack([rows[1], torch.zeros(2), last]))
        for last in (rows[0], rows[2], rows[0] + rows[2] * 2, torch.zeros(2))
    ]
    assert outcomes == [True, True, False, False]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.max_pool2d(x, 5, 1, 2).flatten(1),
        lambda x: torch.max_pool2d(x.permute(0, 3, 1, 2), 5, 1, 2),
        lambda x: torch.max_pool1d(x[0], 3, 1, 1),
    ],
    ids=["of a view", "through a view", "in one dimension"],
)
def test_a_max_pools_gradient_is_judged_among_views(trial, function):
    def doubled(x):
        return function(2 * x - x.detach())

    tried = trial(function, torch.randn(1, 3, 4, 2), backward=True)
    assert tried.objection(function) is None
    assert tried.objection(doubled)
