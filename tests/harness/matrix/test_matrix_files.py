import json
from pathlib import Path

import pytest

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.matrix.cells import load_matrix

SAMPLE = Path(__file__).parents[2] / "samples" / "matrix-v1.yaml"
BASE = "dataset: pooling2d\nimpl: [numpy, cuda]\n"


@pytest.fixture
def commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def commands(text):
        Path("m.yaml").write_text(text)
        return {cell.name: " ".join(cell.request.arguments[3:]) for cell in load_matrix("m.yaml")}

    return commands


def test_the_sample_as_a_list_and_as_json(cli):
    cells = json.loads(cli("matrix", SAMPLE, "--json").out)["include"]
    assert [(cell["name"], cell["cases"], cell["optional"]) for cell in cells] == [
        ("smoke/pooling2d/numpy/float32", 5, False),
        ("smoke/pooling2d/cuda/float32", 5, True),
        ("smoke/pooling3d/numpy/float32", 5, False),
        ("smoke/pooling3d/cuda/float32", 5, True),
        ("nightly/pooling2d/numpy/float32", 3456, False),
        ("nightly/pooling2d/numpy/float16", 3456, False),
        ("nightly/pooling2d/cuda/float32", 3456, True),
        ("nightly/pooling2d/cuda/float16", 3456, True),
        ("nightly/pooling3d/numpy/float32", 1728, False),
        ("nightly/pooling3d/cuda/float32", 1728, True),
        ("asymmetric", 144, False),
    ]
    assert cli("matrix", SAMPLE, "--list", "--tier", "smoke").out.endswith("4 cells, 20 cases\n")
    assert cli("matrix", SAMPLE, "--list", "--cell", "*/float16").out.endswith("2 cells, 6912 cases\n")
    assert cli("matrix", SAMPLE, "--list", "--cell", cells[0]["slug"]).out.endswith("1 cell, 5 cases\n")
    assert cli("matrix", SAMPLE, "--shard", "5/4").status == 2
    assert "did you mean smoke?" in cli("matrix", SAMPLE, "--tier", "smok").err
    assert "did you mean asymmetric?" in cli("matrix", SAMPLE, "--cell", "asymetric").err


def test_include_extends_what_it_fits_and_else_adds_a_cell(commands):
    assert commands("""
        strategy:
          fail-fast: false
          max-parallel: 2
          matrix:
            dataset: [pooling2d]
            impl: [numpy, cuda]
            seed: [1, 2]
            exclude: [{impl: cuda, seed: 2}]
            include:
              - {tolerance: 90}
              - {impl: cuda, tolerance: 130}
              - {impl: cuda, seed: 2}
    """) == {
        "pooling2d/numpy/seed=1": "--impl numpy --seed 1 --tolerance 90",
        "pooling2d/numpy/seed=2": "--impl numpy --seed 2 --tolerance 90",
        "pooling2d/cuda/seed=1": "--impl cuda --seed 1 --tolerance 130",
        "pooling2d/cuda/seed=2": "--impl cuda --seed 2",
    }


@pytest.mark.parametrize("entries", ["{seed: [1, 2, 3]}", "{seed: 1}, {seed: 2}, {impl: numpy, seed: 3}"])
def test_no_value_of_an_include_entry_is_lost_to_a_later_one(commands, entries):
    assert commands(f"dataset: [pooling2d]\nimpl: [numpy]\ninclude: [{entries}, {{cover: 2}}]") == {
        "pooling2d/numpy": "--impl numpy --seed 1 --cover 2",
        "pooling2d/numpy/seed=2": "--impl numpy --seed 2 --cover 2",
        "pooling2d/numpy/seed=3": "--impl numpy --seed 3 --cover 2",
    }


def test_an_optional_cell_may_name_a_file_that_is_not_here(cli, commands):
    commands("dataset: pooling\nimpl: [numpy, gone.py]\ninclude: [{impl: gone.py, optional: true}]")
    result = cli("matrix", "m.yaml", "--dry-run")
    assert result.status == 0
    assert "could not run (optional): --impl gone.py: there is no file" in result.out


def test_tier_may_be_a_plain_dimension(commands):
    assert commands("dataset: pooling2d\nimpl: numpy\ntier: [a, b]\ninclude: [{tier: a, cover: 2}]") == {
        "a/pooling2d/numpy": "--impl numpy --cover 2",
        "b/pooling2d/numpy": "--impl numpy",
    }


def test_switches_shapes_minutes_and_null(commands):
    assert commands("""
        datasets: [pooling2d]
        implementations: [numpy]
        input: [1, 2, 8, 8]
        time: yes
        rethrow: no
        cache: off
        timeout-minutes: 2
        tiers: {a: , b: {input: ~, time: false}}
    """) == {
        "a/pooling2d/numpy": "--impl numpy --input 1,2,8,8 --time --cache off --time-limit 2m",
        "b/pooling2d/numpy": "--impl numpy --cache off --time-limit 2m",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset: pooling2d\nimpl: [numpy, auto]", "m.yaml:2:15: impl is auto"),
        ("dataset: pooling2d", "m.yaml:1:1: a cell here has no impl"),
        ("dataset: pooling2\nimpl: numpy", "m.yaml:1:10: .*did you mean pooling2d"),
        ("dataset: pooling2d\nimpl: nunpy", "m.yaml:2:7: .*did you mean numpy"),
        ("dataset: pooling2d\nimpl: gone.py", "m.yaml:2:7: .*no file gone.py"),
        (BASE + "dtype: [float32, flot16]", "m.yaml:3:18: .*did you mean float16"),
        (BASE + "tolerence: 3", "m.yaml:3:1: unknown key tolerence .*did you mean tolerance"),
        (BASE + "exclud: [{impl: cuda}]", "m.yaml:3:1: .*did you mean exclude"),
        (BASE + "cover: 4", "m.yaml:3:8: --cover is 4"),
        (BASE + "variant: narrow", "m.yaml:3:10: "),
        (BASE + "time_limit: soon", "m.yaml:3:13: "),
        (BASE + "optional: maybe", "m.yaml:3:11: optional is maybe"),
        (BASE + "seed:", "m.yaml:3:6: seed is empty"),
        (BASE + "seed: [1, 1]", "two cells are named"),
        (BASE + "jsonl: out.jsonl", "m.yaml:3:1: .*give --jsonl to"),
        (BASE + "exclude: [{imp: cuda}]", "m.yaml:3:12: .*did you mean impl"),
        (BASE + "exclude: [{dataset: 'pool*'}]", "no cell"),
        (BASE + "tiers: {smoke: {}}\ninclude: [{tier: smok, seed: 1}]", "m.yaml:4:18: there is no tier smok"),
        (BASE + "fail-fast: true", "m.yaml:3:12: a matrix always goes on"),
        (BASE + "version: 2", "upgrade kernsweep"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_place(commands, text, message):
    with pytest.raises(UsageError, match=message):
        commands(text)


def test_the_shipped_matrix_needs_a_gpu_only_in_optional_cells():
    cells = load_matrix("nightly")
    assert {cell.tier for cell in cells} == {"smoke", "nightly"}
    for cell in cells:
        device = cell.request.dataset.op.implementations[cell.values["impl"]].device
        assert cell.optional or device != "cuda", cell.name
