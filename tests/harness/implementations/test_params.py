"""`params`, a kernel's own axes, under each command; and several values for a pinned axis."""

import itertools
import json
import shlex
from pathlib import Path

import pytest

import kernsweep as ks

TAIL_LOST = """
    @ks.kernel("softmax.forward", params={"BLOCK": [64, 16, 32], "fast": [False, True]})
    def forward(x, BLOCK, fast):
        y = softmax(x)
        if fast:
            y[..., BLOCK:] = 0
        return y

    @ks.kernel("softmax.backward")
    def backward(y, dy, BLOCK):
        return gradient(y, dy)
"""
WRONG = {(index, block, True) for index in range(6, 12) for block in (16, 32)}


def keys(cases, status=None):
    return [(c["index"], *c["params"].values()) for c in cases if status in (None, c["status"])]


def test_all_crosses_them_with_the_cases_which_keep_their_index_and_id(softmax, cli):
    result = softmax(TAIL_LOST)
    assert keys(result.cases) == list(itertools.product(range(12), [64, 16, 32], [False, True]))
    assert (result.records[0]["selected"], len({case["id"] for case in result.cases})) == (72, 12)
    assert set(keys(result.cases, "failed")) == WRONG
    failed = result.cases[-1]
    for line in (failed["repro"], failed["repro_index"]):
        assert "--set BLOCK=32 --set fast=true" in line
        (again,) = cli(*shlex.split(line)[1:], records=True).cases
        assert (again["params"], again["checks"]) == (failed["params"], failed["checks"])


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", [(0, 64, False)]),
        ("--set block=16,32", [(0, 16, False), (0, 32, False)]),
        ("--index 7 --set BLOCK=16", [(7, 16, False), (7, 16, True)]),
        ("-i 2 -e 4 --set BLOCK=16 --set fast=True", [(2, 16, True), (3, 16, True)]),
    ],
)
def test_pins_and_selections(softmax, flags, expected):
    assert keys(softmax(TAIL_LOST, f"run small.yaml {flags}").cases) == expected


@pytest.mark.parametrize(
    ("pin", "message"),
    [("BLOCK=8", "the kernel declares 64, 16, 32"), ("BLOK=16", "no such parameter; did you mean BLOCK")],
)
def test_a_wrong_pin_is_refused(softmax, pin, message):
    result = softmax(TAIL_LOST, f"run small.yaml --set {pin}")
    assert result.status == 2 and message in result.err


def test_one_that_is_spelt_like_an_axis_still_has_a_repro_line(softmax, cli):
    source = '@ks.kernel("softmax.forward", params={"LOG": [0, 1]})\ndef f(x, LOG): return softmax(x) + LOG'
    failed = softmax(source, "run small.yaml --index 0").cases[1]
    (again,) = cli(*shlex.split(failed["repro"])[1:], records=True).cases
    assert (again["status"], again["params"], again["config"]) == ("failed", {"LOG": 1}, failed["config"])


def test_a_cover_meets_each_value_with_each_of_every_other_axis(softmax):
    cases = softmax(TAIL_LOST, "run small.yaml --cover 2").cases
    rows = [{name: str(one) for name, one in (c["config"] | c["params"]).items()} for c in cases]
    sizes = {"input": 2, "dtype": 3, "layout": 2, "BLOCK": 3, "fast": 2}
    for one, other in itertools.combinations(sizes, 2):
        assert len({(row[one], row[other]) for row in rows}) == sizes[one] * sizes[other]
    assert len(cases) < 14


def test_records_are_matched_on_them_in_shards_resumes_and_reruns(softmax, cli):
    for shard in (1, 2):
        softmax(TAIL_LOST, f"run small.yaml --shard {shard}/2 --jsonl {shard}.jsonl", records=False)
    assert "60 passed, 12 failed" in cli("report", "1.jsonl", "2.jsonl").out

    softmax(TAIL_LOST, "run small.yaml --all --jsonl all.jsonl", records=False)
    whole = Path("all.jsonl").read_text().splitlines(keepends=True)
    assert set(keys(softmax(TAIL_LOST, "run small.yaml --rerun-failed all.jsonl").cases)) == WRONG
    Path("cut.jsonl").write_text("".join(whole[:10]))
    softmax(TAIL_LOST, "run small.yaml --all --resume cut.jsonl", records=False)
    resumed = [json.loads(line) for line in Path("cut.jsonl").read_text().splitlines()]
    assert keys(one for one in resumed if one["type"] == "case") == keys(map(json.loads, whole[1:-1]))


def test_loading_what_was_dumped_fails_again(softmax):
    softmax(TAIL_LOST, "run small.yaml --index 6 --set BLOCK=32 --dump saved")
    (folder,) = Path("saved").iterdir()
    assert (0, 32, True) in keys(
        softmax(TAIL_LOST, f"run softmax --load {folder} --fill signed").cases, "failed"
    )


def test_a_known_failure_may_name_them_and_is_not_judged_while_one_is_pinned(softmax):
    Path("known.yaml").write_text("[{params: {BLOCK: [16], fast: true}}, {input: 2x40, dtype: float16}]")
    cases = softmax(TAIL_LOST, "run small.yaml --all --known known.yaml").cases
    assert set(keys(cases, "failed")) == {(index, 32, True) for index in range(6, 10)}
    assert softmax(TAIL_LOST, "run small.yaml --all --known known.yaml --set BLOCK=64").status == 0


def test_shrinking_takes_the_earliest_value_that_fails(softmax):
    shrunk = softmax(TAIL_LOST, "shrink softmax --input 2x40 --set BLOCK=32 --set fast=true").cases[-1]
    assert (shrunk["config"]["input"], shrunk["params"]) == ([17], {"BLOCK": 16, "fast": True})


def test_fuzz_draws_them_and_each_value_of_a_pin(softmax):
    source = '@ks.kernel("softmax.forward", params={"n": [1, 2]})\ndef f(x, n): raise ks.Unsupported(str(n))'
    cases = softmax(source, "fuzz softmax --cases 40 --dtype float16,bfloat16").cases
    assert {(case["config"]["dtype"], case["params"]["n"], case["reason"]) for case in cases} == {
        (dtype, n, str(n)) for dtype in ("float16", "bfloat16") for n in (1, 2)
    }


def test_fuzz_tries_the_other_values_when_it_runs_out_of_cases(softmax):
    source = '@ks.kernel("softmax.forward", params={"n": [1, 2, 3]})\ndef f(x, n): raise ks.Unsupported("no")'
    layouts = " ".join(f"--{name}layout contiguous" for name in ("", "y_", "dy_", "dx_"))
    pins = f"--input 2x3 --length 3 --axis 1 --log false --dtype float32 {layouts}"
    assert sorted(keys(softmax(source, f"fuzz softmax --cases 9 {pins}").cases)) == [(0, 1), (0, 2), (0, 3)]


def values_of(cli, *flags):
    result = cli("run", *flags, "--dry-run", records=True)
    return [case["config"] for case in result.cases] if result.status == 0 else result.err


@pytest.mark.parametrize("words", [["float16,bfloat16"], ["float16", "bf16"], ["float16, bfloat16"]])
def test_each_value_of_a_pin_runs_even_without_all(cli, words):
    assert [one["dtype"] for one in values_of(cli, "softmax", "--dtype", *words)] == ["float16", "bfloat16"]


def test_several_values_override_a_datasets_rows(cli):
    both = values_of(cli, "softmax-edges", "--all", "--dtype", "float16,bfloat16")
    assert both[::2] == values_of(cli, "softmax-edges", "--all", "--dtype", "float16")
    assert len(ks.load_dataset("softmax-edges", dtype=["float16", "bfloat16"])) == len(both)


def test_a_comma_within_a_shape_or_a_number_does_not_part_values(cli):
    assert [one["input"] for one in values_of(cli, "layernorm", "--input", "3,5")] == [[3, 5]]
    assert [one["width"] for one in values_of(cli, "layernorm", "--width", "64,128")] == [64, 128]
    assert "--width is '1,024'" in values_of(cli, "layernorm", "--width", "1,024")
    assert "--epsilon is '0,5'" in values_of(cli, "layernorm", "--epsilon", "0,5")
