import os

import numpy as np
import pytest

from kernsweep import UsageError
from kernsweep.cache.store import Store
from kernsweep.harness.data.tiles import TILE_ELEMENTS
from kernsweep.harness.memory.footprint import host_memory

RETURNS = '@ks.kernel("pooling.forward")\ndef forward(config, x):\n    y, indices = right(config, x)\n    '
FILLS = '@ks.kernel("pooling.forward")\ndef forward(config, x, y, indices):\n    '
LARGE = "input=5x16x100x100 stride=2"


def test_a_failure_names_its_fill_and_that_fill_alone_repeats_it(run_kernel):
    source = RETURNS + "return np.where(np.isinf(y), 0, y)"
    record = run_kernel(source)
    assert (record.status, record.fill, record.kind) == ("failed", "inf", "value")
    assert run_kernel(source, fills=("inf",)).checks == record.checks
    assert run_kernel(source, fills=("signed",)).status == "passed"
    assert run_kernel(source, seed=1).checks != record.checks


@pytest.mark.parametrize(
    ("case", "settings"), [("", {"fills": ("nan",)}), ("window=1 pad=1", {}), ("dtype=int8", {})]
)
def test_an_unwritten_element_fails_even_where_poison_would_be_a_right_answer(run_kernel, case, settings):
    source = FILLS + "a, indices[...] = right(config, x); y.flat[1:] = a.flat[1:]"
    record = run_kernel(source, case, **settings)
    assert (record.kind, record.reason) == (
        "unwritten",
        "forward left 1 element of y unwritten, the first at [0, 0, 0, 0]",
    )


def test_a_right_integer_equal_to_the_poison_passes(run_kernel):
    assert (
        run_kernel(FILLS + "y[...], indices[...] = x, 0", "input=1x1x4000 window=1 dtype=int8").status
        == "passed"
    )


def test_a_returned_output_is_poisoned_before_it_can_come_back(run_kernel):
    source = "kept = []\n" + RETURNS + "kept.append(y); return kept[0]"
    assert run_kernel(source, fills=("signed",)).status == "passed"
    assert run_kernel(source, fills=("signed",), repeat=2).status == "failed"


@pytest.mark.parametrize(
    ("source", "case", "note"),
    [
        (
            RETURNS + "return right(config, np.where(x != x, -np.inf, x))[0]",
            "",
            'nan="ignore"',
        ),
        (
            RETURNS + "import dataclasses; return right(dataclasses.replace(config, index_mode='image'), x)",
            "",
            'index_mode="image"',
        ),
        (FILLS + "y += right(config, x)[0]", "mode=avg", 'zeroed=["y"]'),
        (RETURNS + "return np.where(abs(y) < 2.0**-126, 0, y)", "", "flush_subnormals=True"),
    ],
)
def test_a_failure_that_a_convention_explains_says_so(run_kernel, source, case, note):
    record = run_kernel(source, case)
    assert record.status == "failed"
    assert [text.partition(" would")[0] for text in record.notes] == [note]
    assert record.explained_by == eval(f"dict({note})")
    assert (
        run_kernel(source.replace('"pooling.forward"', f'"pooling.forward", {note}'), case).status == "passed"
    )


def test_a_plain_fault_is_offered_no_excuse(run_kernel):
    assert not run_kernel(RETURNS + "return y + 1").notes


def test_a_kernel_that_turns_on_flush_to_zero_does_not_blind_the_verdict(run_kernel):
    pytest.importorskip("torch")
    source = "import torch\ntorch.set_flush_denormal(True)\n" + RETURNS + "return y * np.float32(1)"
    assert run_kernel(source).fill == "tiny"


def test_a_case_that_zeros_would_pass_is_weak(run_kernel):
    records = run_kernel(None, "", "input=0x3x6x7", "input=1x1x1 window=1 pad=1 stride=2", impl="numpy")
    assert [(record.status, record.weak) for record in records] == [
        ("passed", False),
        ("passed", True),
        ("passed", True),
    ]


def test_one_wrong_element_is_found_in_any_tile(run_kernel):
    assert TILE_ELEMENTS < 5 * 16 * 100 * 100
    record = run_kernel(RETURNS + "y[4, 15, 48, 47] += 1; return y", LARGE, fills=("signed",))
    assert (record.checks[0]["wrong"], record.checks[0]["first"]["at"]) == (1, [4, 15, 48, 47])
    assert run_kernel(None, LARGE, impl="numpy").fills == ["signed", "mixed"]


def test_a_sampled_case_says_what_share_it_compared_and_still_sees_every_unwritten_element(run_kernel):
    case, settings = "input=3000x1x100x100 window=1 dtype=uint8", {"sampled": True, "fills": ("ties",)}
    assert 0.3 < run_kernel(FILLS + "y[...], indices[...] = x, 0", case, **settings).compared < 0.6
    skipping = FILLS + "indices[...] = 0; y[:1700], y[1701:] = x[:1700], x[1701:]"
    assert run_kernel(skipping, case, **settings).kind == "unwritten"


def test_a_case_too_large_is_skipped_with_the_sizes(run_kernel):
    record = run_kernel(None, "input=100000x1000x1000x1000", impl="numpy")
    assert record.status == "skipped"
    assert record.reason.startswith("too large for host memory: needs 2.4 PiB, of ")


def test_references_are_computed_while_the_kernel_works(run_kernel, tmp_path):
    """The kernel waits for its own reference, which another thread must store meanwhile."""
    source = f"""
        from pathlib import Path

        @ks.kernel("pooling.forward")
        def forward(config, x):
            while not list(Path({str(tmp_path)!r}).rglob("*.ksref")):
                time.sleep(0.01)
            return right(config, x)
    """
    record = run_kernel(source, "input=1x4x100x100", fills=("signed",), cache="always", timeout=60)
    assert (record.status, record.cache_hits) == ("passed", 0)


def test_the_next_cases_reference_is_begun_while_this_kernel_works(run_kernel, tmp_path):
    """The second case's call waits for three references: the first case's, its own and the next one's."""
    source = f"""
        from pathlib import Path

        def references():
            return sum(path.stat().st_size > 10_000 for path in Path({str(tmp_path)!r}).rglob("*.ksref"))

        @ks.kernel("pooling.forward")
        def forward(config, x):
            time.sleep(x.shape[1] == 4)  # For the other cases to arrive.
            while x.shape[1] == 5 and references() < 3:
                time.sleep(0.01)
            return right(config, x)
    """
    cases = [f"input=1x{channels}x100x100" for channels in (4, 5, 6)]
    records = run_kernel(source, *cases, fills=("signed",), cache="always", timeout=60)
    assert [record.status for record in records] == ["passed"] * 3


def test_the_cache_changes_no_verdict(run_kernel, tmp_path):
    wrong = RETURNS + "return y + 1"
    first, second = (run_kernel(None, impl="numpy", cache="always") for _ in range(2))
    assert (first.cache_hits, second.checks) == (0, first.checks)
    assert second.cache_hits == 2 * len(second.fills)
    assert run_kernel(None, impl="numpy", cache="always", seed=1).cache_hits == 0
    assert run_kernel(wrong, cache="always").checks == run_kernel(wrong, cache="off").checks
    (tmp_path / "cache" / ".disabled").touch()
    assert run_kernel(None, impl="numpy", cache="always").cache_hits == 0


def test_a_wrong_entry_with_a_good_checksum_is_computed_again(run_kernel, tmp_path):
    run_kernel(None, impl="numpy", cache="always")
    store = Store(tmp_path / "cache")
    for file in store.files():
        arrays = store.get(file.path.stem)
        store.put(file.path.stem, {name: array + name.endswith(".value") for name, array in arrays.items()})
    assert run_kernel(RETURNS + "return y", cache="always").status == "passed"


def test_bits_that_differ_between_repeats_are_a_warning(run_kernel):
    source = (
        "calls = []\n" + RETURNS + "calls.append(1); return np.where(y == 0, [0.0, -0.0][len(calls) % 2], y)"
    )
    record = run_kernel(source, "window=1", repeat=2)
    assert (record.status, record.warnings) == ("passed", ["the bits of y differ between repeats"])
    assert run_kernel(RETURNS + "return y", repeat=2).warnings == []


def test_only_kernels_that_passed_are_timed_unless_validation_is_off(run_kernel):
    right = run_kernel(None, impl="numpy", time=True, time_iter=3)
    assert list(right.time_ms) == ["forward", "backward"]
    assert right.timing["forward"]["iterations"] == 3
    wrong = RETURNS + "return y + 1"
    assert run_kernel(wrong, time=True).time_ms == {}
    unjudged = run_kernel(wrong, time=True, validate=False)
    assert (unjudged.status, unjudged.time_ms, list(unjudged.timing)) == ("skipped", {}, ["forward"])


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (FILLS + "if next(calls) != 4: y[...], indices[...] = right(config, x)", "unwritten"),
        (FILLS + "y[...], indices[...] = right(config, x); y.flat[5] += next(calls) == 4", "value"),
        (FILLS + "y[...], indices[...] = right(config, x); x.flat[5] += next(calls) == 4", "input_changed"),
        (RETURNS + "kept.append(y); return kept[-2] if next(calls) == 4 else y", "value"),
    ],
)
def test_one_bad_call_among_the_timed_ones_fails(run_kernel, source, kind):
    source = "kept, calls = [], iter(range(99))\n" + source
    record = run_kernel(source, fills=("signed",), time=True, time_iter=5, warmup_iter=0)
    assert (record.status, record.kind, record.time_ms, record.timing) == ("failed", kind, {}, {})
    assert "call 3 under --time" in record.notes[0] and "--time" in record.repro


def test_timed_calls_may_differ_in_their_bits_or_return_their_input(run_kernel):
    source = (
        "calls = iter(range(99))\n" + RETURNS + "return np.where(y == 0, [0.0, -0.0][next(calls) % 2], y)"
    )
    assert run_kernel(source, "window=1", fills=("ties",), time=True, time_iter=3).time_ms
    assert run_kernel(RETURNS + "return x", "window=1", time=True, time_iter=3).time_ms


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_dump_holds_the_failure_and_loading_it_repeats_it(run_kernel, tmp_path, dtype):
    source, case = RETURNS + "y[np.isnan(y)] = 0; return y", f"dtype={dtype}"
    record = run_kernel(source, case, dump=str(tmp_path / "dump"))
    folder = tmp_path / "dump" / record.id
    y, expected = np.load(folder / "y.npy"), np.load(folder / "expected_y.npy")
    assert np.count_nonzero(y != expected) == record.checks[0]["wrong"]
    again = run_kernel(source, case, load=str(tmp_path / "dump"), seed=5)
    assert (again.fill, again.checks[0]["first"]) == (record.fill, record.checks[0]["first"])
    assert "non-finite" in again.warnings[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (np.zeros((2, 2)), "its shape is 2x2, and the case needs 2x3x6x7"),
        (np.array([{}]), "not a .npy file of numbers"),
    ],
)
def test_a_bad_tensor_file_is_refused(run_kernel, tmp_path, content, words):
    np.save(tmp_path / "x.npy", content)
    with pytest.raises(UsageError, match=words):
        run_kernel(None, impl="numpy", load=str(tmp_path))


def test_a_plane_whose_reference_would_not_fit_is_skipped(run_kernel):
    size = host_memory() // 8
    record = run_kernel(FILLS + "pass", f"input=1x1x{size} window={size} mode=avg dtype=int8")
    assert record.reason.startswith("too large for host memory")


@pytest.mark.parametrize("case", ["", "dtype=float16", LARGE])
def test_a_maximum_that_starts_from_what_the_output_held_fails(run_kernel, case):
    source = '@ks.kernel("pooling.forward", nan="any")\n'
    source += "def f(config, x, y): np.fmax(y, right(config, x)[0], out=y)"
    assert run_kernel(source, case).status == "failed"


def test_a_right_float_equal_to_the_poison_passes(run_kernel, tmp_path):
    np.save(tmp_path / "x.npy", np.full((2, 3, 6, 7), 0x7B5A, np.uint16).view(np.float16))
    record = run_kernel(None, "dtype=float16", impl="numpy", load=str(tmp_path), fills=("negative",))
    assert record.status == "passed"


def test_a_backward_that_uses_up_forwards_state_can_be_timed(run_kernel):
    source = f"""kept = []
{RETURNS}kept[:] = [indices]; return y
@ks.kernel("pooling.backward")
def backward(config, dy, dx): with_numpy.backward(config=config, dy=dy, indices=kept.pop(), dx=dx)
"""
    record = run_kernel(source, time=True, time_iter=2)
    assert list(record.time_ms) == ["forward", "backward"]
    assert record.repro.endswith("--time --time-iter 2")


def test_a_returned_view_of_a_loaded_input_passes_every_repeat(run_kernel, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((2, 3, 6, 7)))
    source = "os.chdir('/')\n" + RETURNS + "return x"
    assert run_kernel(source, "window=1", load=os.path.relpath(tmp_path), repeat=2).status == "passed"


def test_absurd_sizes_are_skipped_unless_they_cost_nothing(run_kernel):
    cases = (
        "input=1000000000000x1000000x0 window=1",
        "input=1x1x8 window=1000000000000000 pad=500000000000000",
    )
    empty, padded = run_kernel(FILLS + "pass", *cases)
    assert "x is empty, and its other sizes are too large" in empty.reason
    assert padded.kind == "unwritten"


def test_a_case_whose_reference_runs_out_of_memory_is_skipped(run_kernel):
    greedy = "from kernsweep.ops.pooling import OP\nOP.reference = lambda *_: np.empty(2**58)\n"
    assert "too large for the memory that is free" in run_kernel(greedy + RETURNS + "return y").reason
