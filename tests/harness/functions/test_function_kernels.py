"""Kernels against functions, through the workers."""

from pathlib import Path

import pytest

import kernsweep as ks

VARIED = "", "dtype=bfloat16 layout=mixed", "dtype=float16 layout=transposed"


@pytest.mark.parametrize(
    ("reference", "kernel", "judged_tensors", "case"),
    [
        ("rms", "rms_right", {"out", "grad_x", "grad_weight"}, "rows=1 width=129 eps=0.001 layout=offset"),
        ("rms", "reference", {"out", "grad_x", "grad_weight"}, "layout=padded"),
        ("momentum", "momentum_right", {"p", "m"}, "n=1"),
        ("scale_in_place", "scale_in_place_right", {"out", "x", "grad_x", "grad_y"}, "layout=offset"),
        ("scores", "scores_right", {"loss", "best", "hit"}, "cap=30.0"),
        ("scatter", "scatter_right", {"out"}, "n=129"),
        ("softmax", "softmax_right", {"out"}, "width=129"),
        ("softmax", "softmax_in_torch", {"out"}, "width=3"),
        ("gated", "gated_right", {"out", "grad_x", "grad_linear_weight", "grad_linear_bias"}, "rows=1"),
        ("gated", "gated_renamed", {"out", "grad_x", "grad_linear_weight", "grad_linear_bias"}, "rows=33"),
    ],
)
def test_a_right_kernel_passes_and_every_result_is_judged(judged, reference, kernel, judged_tensors, case):
    for record in judged(reference, kernel, *VARIED, case):
        assert (record.status, record.weak) == ("passed", False), record
        assert {check["tensor"] for check in record.checks} == judged_tensors


@pytest.mark.parametrize(
    ("reference", "kernel", "case", "step", "kind", "fill"),
    [
        ("rms", "rms_fixed_epsilon", "dtype=bfloat16", "forward", "value", "tiny"),
        ("rms", "rms_ignoring_strides", "layout=padded", "forward", "value", "signed"),
        ("rms", "rms_wrong_gradient", "dtype=float16", "backward", "value", "signed"),
        ("rms", "rms_spoiling_x", "", "forward", "input_changed", "signed"),
        ("momentum", "momentum_forgetting", "", "forward", "value", "signed"),
        ("scores", "scores_ignoring_the_mask", "rows=33", "forward", "value", "signed"),
        ("scatter", "scatter_gathering", "", "forward", "value", "signed"),
        ("softmax", "softmax_from_zero", "", "forward", "value", "negative"),
        ("gated", "gated_half_the_bias", "", "forward", "value", "signed"),
    ],
)
def test_a_wrong_kernel_fails_on_the_fill_that_is_for_it(judged, reference, kernel, case, step, kind, fill):
    record = judged(reference, kernel, case, fills=(fill,))
    assert (record.status, record.step, record.kind) == ("failed", step, kind)


def test_a_bias_that_no_element_shows_fails_the_whole_and_is_named(judged):
    record = judged("rms", "rms_truncating", "rows=129 width=127 dtype=bfloat16")
    (check,) = (check for check in record.checks if not check["passed"])
    assert (check["rules"], check["wrong"]) == (["whole"], 0)
    assert check["objection"] in record.reason
    assert any("truncation" in note for note in record.notes)


def test_a_crash_costs_only_its_own_case(judged):
    records = judged("rms", "rms_crashing", "rows=2", "rows=3", "rows=5", fills=("signed",))
    assert [record.status for record in records] == ["passed", "crashed", "passed"]


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("rms_too_many", "returned 2 results, and the reference 1 (out); return the same ones"),
        ("rms_flattened", "returned out of shape 128, and the reference 4x32; give them the same shape"),
        ("rms_in_double", "returned out as float64, and the reference as float32; cast one of them"),
        ("rms_no_gradient", "returned out with no gradient; wrap the kernel in a torch.autograd.Function"),
    ],
)
def test_results_that_do_not_match_are_named_with_the_remedy(judged, kernel, message):
    record = judged("rms", kernel)
    assert record.status in ("failed", "error")
    assert record.reason.startswith(f"{kernel} (references.py:") and message in record.reason


@pytest.mark.parametrize(
    ("reference", "kernel", "message"),
    [
        ("rms", "rms_lacking_an_argument", r"takes \(x, weight\), but is called .* with \(x, weight, eps\)"),
        ("noisy", "reference", "^noisy: .*random"),
    ],
)
def test_what_cannot_be_judged_stops_the_run(judged, reference, kernel, message):
    with pytest.raises(ks.UsageError, match=message):
        judged(reference, kernel)


def test_elements_outside_the_domain_are_counted_and_alone_verify_nothing(judged):
    outside = judged("logarithm", "reference", fills=("negative",))
    assert (outside.status, outside.weak, outside.checks[0]["unjudged"]) == ("passed", True, 32)
    both = judged("logarithm", "reference", fills=("negative", "positive"))
    assert (both.status, both.weak, both.checks[0]["unjudged"]) == ("passed", False, 32)


def test_an_empty_tensor_and_nan_come_on_request(judged):
    empty, with_nan = judged("rms", "rms_right", "rows=0", "", fills=("nan",), direction="forward")
    assert (empty.status, with_nan.status, with_nan.fills) == ("passed", "passed", ["nan"])


def test_a_large_case_is_cut_into_tiles_and_a_fault_in_the_last_is_found(judged, tmp_path):
    file = tmp_path / "tiled.py"
    file.write_text(
        "import kernsweep as ks, torch\n"
        "double = ks.reference({'x': 'rows width'})(lambda x: x + x.roll(1, -1))\n"
        "def right(x): return x.roll(1, -1) + x\n"
        "def wrong(x): y = right(x); y[-1, -1] = 0; return y\n"
    )
    case, settings = "rows=1025 width=1025", {"file": file, "fills": ("positive",)}
    assert judged("double", "right", case, **settings).status == "passed"
    assert judged("double", "wrong", case, **settings).checks[0]["first"]["at"] == [1024, 1024]


def test_a_cached_reference_is_used_until_the_function_is_edited(judged, tmp_path):
    file = tmp_path / "cached.py"
    source = (
        "import kernsweep as ks\n"
        "scaled = ks.reference({'x': 'n'})(lambda x: x * %d)\n"
        "def twice(x): return x + x\n"
    )
    outcomes = []
    for factor in (2, 2, 3):
        file.write_text(source % factor)
        record = judged("scaled", "twice", file=file, cache="always", fills=("signed",))
        outcomes.append((record.status, record.cache_hits))
    assert outcomes == [("passed", 0), ("passed", 1), ("failed", 0)]


def test_a_jax_kernel_is_checked_with_its_gradients(judged, tmp_path):
    pytest.importorskip("jax")
    file = tmp_path / "with_jax.py"
    file.write_text(
        "import jax, kernsweep as ks\n"
        "silu = ks.reference({'x': 'n'}, backward=True)(lambda x: x / (1 + jax.numpy.exp(-x)))\n"
        "def right(x): return jax.nn.silu(x)\n"
        "def wrong(x): return x * jax.lax.stop_gradient(jax.nn.sigmoid(x))\n"
    )
    right, wrong = (judged("silu", name, file=file, fills=("signed",)) for name in ("right", "wrong"))
    assert (right.status, [check["tensor"] for check in right.checks]) == ("passed", ["out", "grad_x"])
    assert (wrong.status, wrong.step) == ("failed", "backward")


@pytest.mark.parametrize("place", ["emulated", pytest.param("real", marks=pytest.mark.gpu)])
def test_the_gpu_judges_a_function_and_the_cpu_a_sample(judged, tmp_path, place):
    here, file = Path(__file__).parent, tmp_path / "on_gpu.py"
    emulation = "import gpu_on_host\ngpu_on_host.install()\n" * (place == "emulated")
    file.write_text(
        f"import sys\nsys.path += [{str(here)!r}, {str(here.parents[1])!r}]\n{emulation}"
        "from references import rms, rms_right, rms_wrong_gradient, rms_truncating, scores, scores_right\n"
    )
    settings = {"file": file, "fills": ("positive",), "judge": "gpu"}
    large = "rows=513 width=257 dtype=bfloat16"
    for reference, kernel, status in (
        ("rms", "rms_right", "passed"),
        ("rms", "rms_wrong_gradient", "failed"),
        ("rms", "rms_truncating", "failed"),
        ("scores", "scores_right", "passed"),
    ):
        record = judged(reference, kernel, large, **settings)
        assert (record.status, record.judged_on) == (status, "gpu"), kernel
