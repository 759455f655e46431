import itertools
import random
import tracemalloc

import pytest

from kernsweep.harness.reporting import groups as groups_module
from kernsweep.harness.reporting.describing import group_line
from kernsweep.harness.reporting.groups import FailureGroups

AXES = {
    "input": [[1, 3, 8, 8], [2, 6, 8, 7], [4, 5, 7, 9], [1, 8, 33, 16], [70000, 2, 4, 4]],
    "window": [[2, 2], [3, 3], [1, 2]],
    "stride": [[1, 1], [2, 2], [3, 3]],
    "pad": [[0, 0], [1, 1], [0, 1]],
    "mode": ["max", "avg", "avg_in"],
    "ceil_mode": [False, True],
    "dtype": ["float32", "float16"],
    "layout": ["channels_first", "channels_last"],
}
CONFIGS = [dict(zip(AXES, values, strict=True)) for values in itertools.product(*AXES.values())]
CAUSES = {
    "channels_last, pad above 0": lambda c: c["layout"] == "channels_last" and max(c["pad"]) > 0,
    "float16, mode avg": lambda c: c["dtype"] == "float16" and c["mode"] == "avg",
    "ceil_mode true, input with a size above 65536": lambda c: c["input"][0] > 65535 and c["ceil_mode"],
    "mode max, stride above window": lambda c: (
        c["mode"] == "max" and any(s > w for s, w in zip(c["stride"], c["window"], strict=True))
    ),
    "mode not max": lambda c: c["mode"] != "max",
    "input[1] not a multiple of 2": lambda c: c["input"][1] % 2 == 1,
}
UNWRITTEN = "backward left 3 elements of dx unwritten, the first at [0]"


def grouped(make, fails, configs=CONFIGS):
    groups = FailureGroups()
    for index, config in enumerate(configs):
        groups.add(make.case(index, "failed" if fails(config) else "passed", step="backward", config=config))
    return groups.findings().groups


def phrases(groups):
    return {", ".join(group["shared"][1:]) for group in groups}


@pytest.mark.parametrize("cause", CAUSES)
def test_one_cause(make, cause):
    failing = [index for index, config in enumerate(CONFIGS) if CAUSES[cause](config)]
    shared, example = ["backward", *cause.split(", ")], make.case(failing[0])
    expected = {"count": len(failing), "status": "failed", "shared": shared, "also_passed": 0}
    [group] = grouped(make, CAUSES[cause])
    assert group.items() >= {**expected, "index": example.index, "repro": example.repro}.items()


@pytest.mark.parametrize("count", [2, 3, 4])
def test_several_causes_with_one_symptom(make, count):
    planted = list(CAUSES)[:count]

    def fails(config):
        return any(CAUSES[cause](config) for cause in planted)

    groups = grouped(make, fails)
    assert phrases(groups) == set(planted)
    assert sum(group["count"] for group in groups) == sum(map(fails, CONFIGS))


def test_two_causes_in_a_small_sample(make):
    first, second = list(CAUSES)[:2]
    sample = random.Random(0).sample(CONFIGS, 120)
    assert phrases(grouped(make, lambda c: CAUSES[first](c) or CAUSES[second](c), sample)) == {first, second}


@pytest.mark.parametrize("seed", range(3))
def test_no_cause_is_invented_for_random_failures(make, seed):
    draw = random.Random(seed).random
    assert phrases(grouped(make, lambda config: draw() < 0.03)) == {""}


def test_a_cause_that_strikes_only_sometimes(make):
    draw, cause = random.Random(0).random, next(iter(CAUSES))
    [group] = grouped(make, lambda config: CAUSES[cause](config) and draw() < 0.3)
    assert phrases([group]) == {cause}
    assert group["count"] + group["also_passed"] == sum(map(CAUSES[cause], CONFIGS))


def test_symptoms_stay_apart_and_only_cases_that_ran_the_step_count(make):
    groups = FailureGroups()
    groups.add(make.case(0, "crashed", step="forward", config={"dtype": "float64"}))
    groups.add(make.failure(1, kind="unwritten", reason=UNWRITTEN, config={"dtype": "float32"}))
    groups.add(make.case(2, config={"dtype": "int8"}, checks=[{"step": "forward"}]))
    groups.add(make.case(3, "skipped", config={"dtype": "float16"}))
    assert [(group["status"], group["shared"]) for group in groups.findings().groups] == [
        ("failed", ["backward", "dx left unwritten"]),
        ("crashed", ["forward", "float64"]),
    ]


def test_failures_stay_exact_when_passing_cases_are_thinned(make, monkeypatch):
    monkeypatch.setattr(groups_module, "_MOST_PASSING_BLOCKS", 4)
    configs = random.Random(0).sample(CONFIGS, len(CONFIGS))
    [group] = grouped(make, CAUSES["float16, mode avg"], configs)
    assert (group["count"], phrases([group])) == (540, {"float16, mode avg"})


def test_a_case_costs_a_few_bytes(make):
    cases = [make.case(index, config=config) for index, config in enumerate(CONFIGS)]
    groups = FailureGroups()
    tracemalloc.start()
    for case in cases * 3:
        groups.add(case)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 100_000 + 20 * 3 * len(cases)
    assert not groups.findings().groups


def lines(cases):
    return [group_line(group) for group in FailureGroups(cases).findings().groups]


def test_bugs_stay_apart_by_fill_and_tensor_even_if_nothing_passes(make):
    def case(width):
        tensor, fill = ("y", "signed") if width % 4 else ("y", "offset") if width % 8 else ("rstd", "offset")
        return make.wrong(width, {"width": width}, tensor, fill)

    assert lines(map(case, range(8, 92))) == [
        "63 failed: forward, y wrong, fill signed, width not a multiple of 4",
        "11 failed: forward, rstd wrong, fill offset",
        "10 failed: forward, y wrong, fill offset",
    ]


def test_one_bug_that_shows_first_on_several_fills_is_one_group(make):
    def case(width, times):
        fill = ("signed", "signed", "offset", "tiny")[width % 7 % 4]
        return make.wrong(width, {"width": width}, fill=fill, times=times) if width > 64 else right(width)

    def right(width):
        return make.case(width, config={"width": width}, fills=make.FILLS)

    for times, nature in ((1000, "wrong"), (2, "near")):
        [group] = FailureGroups(case(width, times) for width in range(1, 136)).findings().groups
        assert (group["count"], group["nature"]) == (71, nature)
        assert group["shared"][-2].startswith("fill signed or ")


def test_exceptions_are_told_apart_by_message_but_not_by_their_numbers(make):
    reasons = [f"forward raised ValueError: {n} is too wide (k.py:3, in f)" for n in range(5)]
    reasons += [f"forward raised KeyError: {n} (k.py:9, in f)" for n in range(3)]
    reasons += [f"forward raised OSError: {'x' * n}" for n in range(1, 100)]
    found = lines(make.case(n, "error", kind="exception", reason=one) for n, one in enumerate(reasons))
    assert {"5 error", "3 error"} <= {line.partition(":")[0] for line in found}
    assert len(found) < 20


def test_strides_are_not_described_as_sizes(make):
    layouts = ["channels_first", "padded", "offset", [1, 5], [1, 7], [0, 1]] * 5
    cases = [{"dy_layout": layout} for layout in layouts]
    assert phrases(grouped(make, lambda c: type(c["dy_layout"]) is list, cases)) == {
        "dy_layout given as strides"
    }
    assert phrases(grouped(make, lambda c: type(c["dy_layout"]) is str, cases)) == {
        "dy_layout not given as strides"
    }


def test_a_kernels_parameters_count_as_axes(make):
    cases = [make.case(n, params={"BLOCK": 256}) for n in range(9)]
    cases += [make.case(n, "crashed", params={"BLOCK": 1024}) for n in range(9)]
    assert lines(cases) == ["9 crashed: BLOCK above 1023"]


@pytest.mark.parametrize("failing", [(8,), (6, 8), (5, 6, 8)])
def test_a_code_is_named_by_its_values(make, failing):
    configs = [{"kernel": kernel, "width": width} for kernel in range(1, 9) for width in range(20, 60)]
    groups = grouped(make, lambda config: config["kernel"] in failing, configs)
    assert phrases(groups) == {f"kernel {' or '.join(map(str, failing))}"}


def test_a_code_is_not_named_by_only_some_of_its_values(make):
    configs = [
        {"kernel": kernel, "width": width} for kernel in (False, 2, 3, 4, 5) for width in range(20, 60)
    ]
    assert phrases(grouped(make, lambda config: config["kernel"] <= 2, configs)) == {"kernel at most 2"}
