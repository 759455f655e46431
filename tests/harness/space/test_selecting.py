from collections import Counter
from itertools import islice

import pytest

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space import selecting
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.sharding import FIXED_COST
from kernsweep.harness.space.space import Space


def indices(space):
    selected = select(space)
    found = [case.index for case in selected]
    assert selected.count == len(found)
    assert found == sorted(set(found))
    return found


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({}, [0]),
        ({"all": True}, [0, 1, 2, 3, 4, 5]),
        ({"index": 4, "shard": (1, 2), "cover": 2}, [4]),
        ({"start": 4}, [4, 5]),
        ({"start": 1, "end": 3}, [1, 2]),
        ({"start": 5, "end": -1}, [5]),
        ({"start": 9, "end": 99}, []),
        ({"sample": 99}, [0, 1, 2, 3, 4, 5]),
        ({"shard": (7, 7)}, []),
    ],
)
def test_which_cases_are_taken(grid, selection, expected):
    assert indices(grid([2, 3], **selection)) == expected


@pytest.mark.parametrize(
    "selection", [{"start": -1}, {"cover": 4}, {"sample": 0}, {"shard": (0, 2)}, {"batch_factor": -1}]
)
def test_bad_selections(grid, selection):
    with pytest.raises(UsageError, match="; use"):
        select(grid([2], **selection))


def test_a_sample_depends_on_the_seed_alone(grid):
    first, again, other = (indices(grid([100] * 15, sample=20, seed=seed)) for seed in (1, 1, 2))
    assert first == again
    assert len(first) == 20 and not {*first} & {*other}


def test_every_case_has_about_the_same_chance_of_being_sampled(grid):
    times = Counter(index for seed in range(200) for index in indices(grid([10], sample=7, seed=seed)))
    assert all(110 < times[index] < 170 for index in range(10))


@pytest.mark.parametrize("most_weighed", [0, 1000])
@pytest.mark.parametrize("narrowing", [{"all": True}, {"start": 7, "end": 50}, {"sample": 11}, {"cover": 2}])
def test_shards_add_up_to_the_whole(grid, monkeypatch, most_weighed, narrowing):
    monkeypatch.setattr(selecting, "MOST_WEIGHED", most_weighed)
    whole = indices(grid([3, 4, 5], lambda a, b, c: a != b, **narrowing))
    for shards in (1, 4, 13):
        spaces = [
            grid([3, 4, 5], lambda a, b, c: a != b, shard=(k + 1, shards), **narrowing) for k in range(shards)
        ]
        assert sorted(index for space in spaces for index in indices(space)) == whole
        assert select(spaces[-1]).total_before_shard == len(whole)


def test_shards_have_equal_cost_and_their_share_of_skips():
    dataset = load_dataset("pooling3d")
    costs, shares = [], []
    for shard in (1, 2, 3):
        cases = list(select(Space(dataset, Selection(shard=(shard, 3), pins={"pad": (0,)}))))
        costs.append(sum(dataset.op.work(c.config) + FIXED_COST for c in cases if not c.skip_reason))
        shares.append(sum(bool(case.skip_reason) for case in cases) / len(cases))
    assert max(costs) < 1.01 * min(costs)
    assert max(shares) - min(shares) < 0.02


def test_no_shard_has_only_skips(grid):
    shards = [list(select(grid([9], lambda a: a < 2, shard=(k, 4)))) for k in (1, 2, 3, 4)]
    assert [any(not case.skip_reason for case in cases) for cases in shards if cases] == [True, True]


def test_a_shard_of_a_giant_space_starts_at_once_and_meets_the_last_axis(grid):
    assert {case.config.a12 for case in islice(select(grid([10] * 12 + [4], shard=(2, 4))), 40)} == {
        0,
        1,
        2,
        3,
    }
    assert len(indices(grid([10] * 12, shard=(10**10, 10**10)))) == 100
