"""Matmul as a user meets it."""

import subprocess
import sys
from pathlib import Path

import pytest

from kernsweep.harness.auditing.pairs import Pairs
from kernsweep.harness.implementations.terms import read_terms
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.model.takes import as_taken, refusal
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.ops.matmul import OP
from kernsweep.ops.matmul.features import FEATURES

EXAMPLE = Path(__file__).parents[3] / "examples" / "matmul_triton.py"
E4M3 = "float8_e4m3fn"


@pytest.mark.parametrize(
    ("takes", "given", "runs"),
    [
        ({"layout": "contiguous"}, {"a_layout": "column", "y_layout": "padded"}, "row row row"),
        ({"layout": "row", "b_layout": "column"}, {"layout": "offset"}, "row column row"),
        ({"b_layout": "column"}, {"layout": "padded"}, "padded column padded"),
        ({"dtype": E4M3}, {"dtype": "int8"}, f"{E4M3} bfloat16"),
        ({"dtype": "float16"}, {"dtype": "bfloat16", "out_dtype": "float32"}, "float16 float32"),
        (
            {"dtype": "float16", "out_dtype": "auto"},
            {"dtype": E4M3, "out_dtype": "float32"},
            "float16 float16",
        ),
        ({"dtype": E4M3, "out_dtype": "float16"}, {"dtype": "int8"}, f"{E4M3} float16"),
        ({"dtype": E4M3, "scaling": "row"}, {}, "forward takes only scaling row"),
    ],
    ids=str,
)
def test_what_runs_for_a_kernel_that_takes_less(takes, given, runs):
    taken = read_terms(OP, OP.steps[0], "a test", {"takes": takes}).takes
    config = as_taken(OP, make_case(OP, {**OP.example, **given}), taken, ()).config
    shown = ("dtype", "out_dtype") if "dtype" in takes else ("a_layout", "b_layout", "y_layout")
    assert (
        refusal(OP, "forward", taken, config, ()) or " ".join(getattr(config, name) for name in shown)
    ) == runs


def test_the_edges_meet_every_pair_with_no_batch():
    cases = list(select(Space(load_dataset("matmul-edges"), Selection(all=True))))
    assert not Pairs(OP, FEATURES, {"batch": 0}).unmet(case for case in cases if not case.config.batch)[1]


def test_time_gives_tflops(cli):
    (case,) = cli("run", "matmul", "--set", "batch=3", "--time", "--jobs", 1, records=True).cases
    (timing,) = case["timing"].values()
    assert timing["tflop_per_s"] == pytest.approx(2 * 3 * 48 * 80 * 64 / timing["median_ms"] / 1e9, rel=0.01)


def test_shrinking_keeps_only_what_the_fault_needs(cli):
    flags = "--m 4 --n 5 --k 40 --set batch=2 --alpha 3 --beta 2 --bias true --layout padded --half --jobs 1"
    result = cli(
        "shrink", "matmul", *flags.split(), "--impl", f"{OP.package}.faults:k_tail_dropped", records=True
    )
    assert result.cases[-1]["config"] == make_case(OP, {"m": 1, "n": 1, "k": 33}).config_fields()


@pytest.mark.parametrize(
    ("impl", "library"),
    [
        ("torch-cpu", "torch"),
        ("onnxruntime", "onnxruntime"),
        pytest.param("torch-cuda", "torch", marks=pytest.mark.gpu),
        pytest.param(EXAMPLE, "triton", marks=pytest.mark.gpu),
    ],
)
def test_a_library_passes_the_first_edges(cli, impl, library):
    pytest.importorskip(library)
    result = cli("run", "matmul-edges", "-e", 24, "--impl", impl, "--jobs", 1, records=True)
    assert result.status == 0 and result.summary["counts"]["passed"] >= 8, result.out + result.err


def test_listing_cases_loads_no_array_library():
    script = """
import sys
from kernsweep.harness.cli.main import main
assert main(["run", "matmul-huge", "--all", "--dry-run"]) == 0
assert not {"numpy", "numba", "torch", "jax"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
