"""One declaration of an option serves flags, keywords, matrix keys, repro lines and records."""

import shlex
import shutil
from pathlib import Path

import pytest

import kernsweep as ks

UPDATE = Path(__file__).parents[2] / "outside_ops/update.py"


def test_flags_keywords_and_matrix_keys_give_one_run(cli, kernel):
    kernel("y += 1")
    flags = "--rtol 0.25 --atol 0 --repeat 2 --fill signed --set pad=1 -j 1 --seed 4"
    by_flags = cli("run", "small.yaml", "--impl", "wrong.py", *flags.split(), records=True)
    options = {"rtol": 0.25, "atol": 0, "repeat": 2, "fill": "signed", "jobs": 1, "seed": 4}
    (by_keywords,) = ks.run("small.yaml", "wrong.py", all=False, set={"pad": 1}, **options).cases
    keys = "".join(f"{name}: {value}\n" for name, value in options.items())
    Path("m.yaml").write_text(f"dataset: small.yaml\nimpl: wrong.py\nset: pad=1\n{keys}")
    by_keys = cli("matrix", "m.yaml", records=True)
    repro = by_flags.cases[0]["repro"]
    assert by_keywords.repro == by_keys.cases[0]["repro"] == repro
    assert all(words in repro for words in ("--rtol 0.25", "--atol 0", "--repeat 2", "--seed 4", "--pad 1"))
    for result in (by_flags, cli(*shlex.split(repro)[1:], records=True)):
        assert {"rtol": 0.25, "atol": 0, "repeat": 2}.items() <= result.records[0]["options"].items()
        assert result.cases[0]["checks"] == by_keywords.checks


def test_an_axis_named_like_an_option_is_pinned_by_set(cli, folder):
    shutil.copy(UPDATE, folder)
    result = cli("run", "update.py", "--dry-run", "--set", "seed=3", "--seed", 8, "--dim", 2, records=True)
    assert result.records[0]["seed"] == 8
    assert "--seed is the option; --set seed=VALUE pins the axis" in result.summary["notes"]
    assert {"seed": 3, "dim": 2, "batch": 3}.items() <= result.cases[0]["config"].items()
    refused = cli("run", "update.py", "--batch", 2)
    assert refused.status == 2 and "--set batch=VALUE" in refused.err


@pytest.mark.parametrize(
    ("flags", "axis", "value"), [("softmax --dim 0", "axis", 0), ("layernorm --epsilon 0.5", "epsilon", 0.5)]
)
def test_the_flags_in_a_shipped_ops_help_are_its_own(cli, flags, axis, value):
    result = cli("run", *flags.split(), "--dry-run", records=True)
    assert result.cases[0]["config"][axis] == value


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--set pad", "--set"),
        ("--set pda=1", "has no axis 'pda'; did you mean pad"),
        ("--set pad=x", "--pad is 'x'"),
        ("--set pad=1 --pad 2", "pins one value"),
    ],
)
def test_a_bad_pin_is_named(cli, flags, words):
    result = cli("run", "pooling", *flags.split())
    assert result.status == 2 and words in result.err


def test_index_takes_any_number_that_sample_lists(cli, folder):
    axes = "".join(f"  {name}: {{from: 1, to: 100000}}\n" for name in ("window", "stride", "pad", "dilation"))
    Path("giant.yaml").write_text(f"op: pooling\naxes:\n  input: 1x1x9\n{axes}")
    listed = cli("run", "giant.yaml", "--sample", 40, "--dry-run", records=True).cases[-1]
    (again,) = cli("run", "giant.yaml", "--index", listed["index"], "--dry-run", records=True).cases
    assert listed["index"] > 2**64 and again["id"] == listed["id"]
