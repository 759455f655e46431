"""What an op may declare, tried through the plain files in tests/outside_ops."""

import shlex
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import kernsweep as ks
from kernsweep.harness.opkit import DTYPES

UPDATE = "def f(step, total): total += step.astype('f4'); "
RAGGED = "def f(table, order, offsets, sums):\n"
RAGGED += " sums[...] = np.diff(np.append(0, table[order].cumsum())[offsets]); "
LARGE = {"length": 1_200_000, "segments": 9}
FLOATS = [name for name, dtype in DTYPES.items() if dtype.is_float]


@pytest.mark.parametrize("dtype", ["float32", "float16", "float8_e4m3fn", "float8_e5m2"])
def test_a_tensor_that_is_read_and_written_is_filled_for_every_call(run_op, dtype):
    case = run_op("update", dtype=dtype, repeat=2, time=True, time_iter=2)
    assert (case.status, case.weak, list(case.time_ms)) == ("passed", False, ["forward"])


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        ("def f(step, total): pass", "value"),
        ("def f(step, total): return total + step", "value"),
        ("def f(step, total): total[...] = step", "value"),
        (UPDATE + "step[0, 0] = 0", "input_changed"),
        (UPDATE + "np.lib.stride_tricks.as_strided(total[-1], [6])[-1] += 1", "stray_write"),
        (UPDATE + "np.lib.stride_tricks.as_strided(total[0], [6])[-1] *= 2", "stray_write"),
    ],
)
def test_a_wrong_update_in_place_fails(run_op, kernel, kind):
    assert run_op("update", kernel).kind == kind


def test_a_case_is_weak_if_doing_nothing_would_pass(run_op):
    edits = [
        (
            "Expected(total + step, bound)",
            "Expected(total + 1e-12 * np.nan_to_num(step, posinf=0, neginf=0), 1e-6)",
        )
    ]
    edits += [("import kernsweep as ks", "import numpy as np\nimport kernsweep as ks")]
    case = run_op("update", "def f(step, total): pass", edits)
    assert (case.status, case.weak) == ("passed", True)


def test_jax_returns_the_tensor_that_others_change_in_place(run_op):
    pytest.importorskip("jax")
    assert run_op("update", "def f(step, total): return total + step", arrays="jax").status == "passed"


def test_a_dump_keeps_both_states_of_such_a_tensor(run_op):
    case = run_op("update", UPDATE + "total += 1", dump="dump")
    before, step, after = (np.load(f"dump/{case.id}/{name}.npy") for name in ("total", "step", "got_total"))
    assert np.array_equal(after, before + step + 1)
    assert run_op("update", load="dump").status == "passed"


def test_made_inputs_follow_the_seed_and_nothing_else(run_op):
    kernel = RAGGED + "print(order, offsets)"
    first, again, other = (run_op("ragged", kernel, seed=seed) for seed in (0, 0, 1))
    assert first.status == other.status == "passed"
    assert first.output == again.output != other.output


def test_the_guards_of_an_index_tensor_hold_its_own_indices(run_op):
    beyond = "np.lib.stride_tricks.as_strided(order, [42])[-2:]"
    assert run_op("ragged", RAGGED + f"print(sorted({beyond}.tolist()))").output == "[0, 39]\n"


@pytest.mark.parametrize("options", [{}, {"cache": "always"}, LARGE])
def test_wide_integers_are_compared_as_integers(run_op, options):
    assert run_op("ragged", **options).status == run_op("ragged", **options).status == "passed"
    (check,) = run_op("ragged", RAGGED + "sums[sums.argmax()] += 1", **options).checks
    assert check["wrong"] == 1 and check["worst"]["got"] == check["worst"]["expected"] + 1 > 2**56


def test_a_reference_cannot_read_integers_that_float64_would_round(run_op):
    with pytest.raises(ks.UsageError, match=r"read it as inputs\.exact"):
        run_op("ragged", edits=[('inputs.exact("table")', 'inputs["table"]')])


def test_a_bound_holds_on_wide_integers_too(run_op):
    edits = [("offsets[0]]))", "offsets[0]]), 3)")]
    assert [run_op("ragged", RAGGED + f"sums += {off}", edits).status for off in (3, 4)] == [
        "passed",
        "failed",
    ]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (
            ("permutation(config.length)", "permutation(3)"),
            "makes order gave the shape 3; the case needs 1200000",
        ),
        (("permutation(config.length)", "random(config.length)"), "values that int32 cannot hold"),
        (("offsets[0]]))", "offsets[0]]) * 1.0)"), "as floats too large to be exact"),
        (("edges[1:]", "edges[1:-1]"), "must hold each element of sums exactly once"),
        (('"sums": np.s_[a:b]', '"sums": np.s_[0 : b - a]'), "must hold each element of sums exactly once"),
        (('{"sums": Expected', '{"sum": Expected'), "gave no Expected for sums"),
        (("np.diff(", "np.nonsense("), r"reference of ragged\.forward raised AttributeError.*ragged\.py:"),
    ],
)
def test_a_fault_in_an_op_is_named_and_passes_nothing(run_op, edit, words):
    with pytest.raises(ks.UsageError, match=words):
        run_op("ragged", edits=[edit], **LARGE)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("OP = Update()", "OP = Update"), "is the class Update; use an instance"),
        (("OP = Update()", ""), "has no OP"),
        (("OP = Update()", "OP = 1 / 0"), r"failed to import: ZeroDivisionError.*update\.py:"),
        (('outputs=("total",)', 'outputs=("total")'), "outputs must be a tuple of str"),
        (('outputs=("total",)', "outputs=()"), "no output to judge"),
        (('outputs=("total",)', 'outputs=("totals",)'), "has no output of forward: totals"),
        (('outputs=("total",)', 'outputs=("total",), carried=("y",)'), "y is carried, but is no output"),
        (('"forward", inputs', '"forwards", inputs'), "use forward or backward"),
        (('Axis("seed"', 'Axis("dim"'), "two of its axes are named dim"),
        (("ClassVar = {}", 'ClassVar = {"rows": 1}'), "its example has rows, which is no axis"),
        (("    seed: int\n", ""), "its example raised TypeError"),
        (('"step": special, ', ""), "the fill special needs a Pattern, a Mixture or a Made for step"),
        (('"float32", "padded"', '"float33", "padded"'), "its example raised KeyError: 'float33'"),
        (('name = "update"', 'name = "pooling"'), "a shipped op is named pooling"),
    ],
)
def test_a_bad_op_is_refused_when_it_loads(run_op, edit, words):
    with pytest.raises(ks.UsageError, match=words):
        run_op("update", edits=[edit], dry_run=True)


@pytest.mark.parametrize("name", FLOATS)
def test_the_table_of_types_agrees_with_ml_dtypes(name):
    dtype, facts = DTYPES[name], ml_dtypes.finfo(DTYPES[name].numpy)
    assert (dtype.max, dtype.epsilon, dtype.min_normal, dtype.min_subnormal) == tuple(
        map(float, (facts.max, facts.eps, facts.tiny, facts.smallest_subnormal))
    )
    nan, huge, small, other_nan, largest = (
        np.array(dtype.marks, f"u{dtype.itemsize}").view(dtype.numpy).tolist()
    )
    assert (
        np.isnan([nan, other_nan]).all() and 0 < small < 0.1 and dtype.max / 2 < huge < dtype.max <= largest
    )


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2"])
def test_a_float8_output_is_rounded_to_nearest_and_may_clamp_or_overflow(run_op, dtype):
    pytest.importorskip("torch")
    top = DTYPES[dtype].max
    kernels = {
        "y[...] = 2 * x": "passed",
        f"y[...] = np.clip(2 * x, -{top}, {top})": "passed",
        f"y[...] = np.clip(2 * x, -{top}, {top}) * 0.99": "failed",
        f"y[...] = np.clip(2 * x, -{top * 240 / 448}, {top * 240 / 448})": "failed",
        f"y[...] = np.where(2 * x > {top * 0.9}, np.nan, 2 * x)": "failed",
    }
    assert run_op("quantise", dtype=dtype).status == "passed"
    assert {
        body: run_op("quantise", f"def f(x, y): {body}", dtype=dtype).status for body in kernels
    } == kernels


def test_an_op_in_a_file_has_datasets_repro_lines_an_audit_and_a_fuzzer(run_op, cli):
    Path("sets").mkdir()
    Path("sets/cases.yaml").write_text(
        "op: ../update.py\naxes:\n  batch: [1, 2]\n  dim: [4, 9]\n  seed: [0, 3]\n"
    )
    run_op("update", UPDATE + "total[1:, 8:] = 0")
    result = cli("run", "sets/cases.yaml", "--all", "--impl", "kernel.py", records=True)
    assert [case["status"] for case in result.cases] == ["passed"] * 6 + ["failed"] * 2
    last = result.cases[-1]
    assert last["repro"] == "kernsweep run update.py --impl kernel.py --set batch=2 --dim 9 --set seed=3"
    (again,) = cli(*shlex.split(last["repro"])[1:], records=True).cases
    assert (again["id"], again["checks"]) == (last["id"], last["checks"])
    audit = cli("audit", "sets/cases.yaml", "--all", records=True)
    found = {record["name"]: record["outcome"] for record in audit.records[1:-1]}
    assert found == dict.fromkeys(
        ("subtracts", "all_zero_total", "write_after_total", "lost_tail_total"), "caught"
    )
    assert (
        cli("fuzz", "update.py", "--impl", "kernel.py", "--cases", 40, "--save", "sets/found.yaml").status
        == 1
    )
    assert cli("run", "sets/found.yaml", "--all", "--impl", "kernel.py").status == 1


def test_sizes_shrink_below_their_defaults(run_op, cli):
    run_op("update", UPDATE + "total += 1")
    result = cli("shrink", "update.py", "--impl", "kernel.py", records=True)
    assert {"batch": 1, "dim": 1}.items() <= result.cases[-1]["config"].items()
    assert (result.out.count("|   total 1x1\n"), result.out.count("|  expected")) == (2, 1)


def test_a_repro_line_names_a_default_that_the_example_changes(run_op, cli):
    edits = [("ClassVar = {}", 'ClassVar = {"dim": 2}')]
    case = run_op("update", UPDATE + "total[:, 4:] = 0", edits, dim=5)
    (again,) = cli(*shlex.split(case.repro)[1:], records=True).cases
    assert (again["id"], again["status"]) == (case.id, "failed")


def test_pins_of_a_loaded_dataset_stay_beside_those_of_the_run(run_op):
    dataset = ks.load_dataset("update.py", set={"seed": 1, "batch": 1})
    config = ks.run(dataset, set={"batch": 2}, dry_run=True).cases[0].config
    assert (config["seed"], config["batch"]) == (1, 2)
