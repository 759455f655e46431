"""The ways to write a kernel, and what is said about each mistake."""

import pytest

from kernsweep import Unavailable, UsageError

FORWARD = '@ks.kernel("pooling.forward")\ndef forward'


@pytest.mark.parametrize(
    "definition",
    [
        "(config, x): return right(config, x)[0]",
        "(config, x): return right(config, x)",
        "(x, config, unused=3): return dict(zip(['y', 'indices'], right(config, x)))",
        "(config, x): y, indices = right(config, x); return y, indices.astype(np.int64)",
        "(config, x, y): y[...] = right(config, x)[0]",
        "(config, x, y): y[...] = right(config, x)[0]; return y",
        "(config, x, y): y[...], indices = right(config, x); return indices",
        "(config, x, y): y[...], indices = right(config, x); return y, indices",
        "(config, x, y, indices): with_numpy.forward(config, x, y, indices)",
    ],
)
def test_outputs_may_be_named_or_returned(run_kernel, definition):
    records = run_kernel(FORWARD + definition, "", "mode=avg", "with_indices=no layout=padded")
    assert [record.status for record in records] == ["passed"] * 3
    assert [check["tensor"] for check in records[0].checks] == ["y", "indices"][
        : 1 + ("indices" in definition or definition.endswith("x)"))
    ]


@pytest.mark.parametrize(
    ("definition", "status", "words"),
    [
        ("(config, x): pass", "error", "gave no y"),
        ("(config, x): return x", "failed", "returned y of shape 2x3x6x7; expected 2x3x4x5"),
        ("(config, x): return right(config, x)[0].astype(float)", "failed", "as float64; expected float32"),
        ("(config, x): return {'out': x}", "error", "returned 'out'; its outputs are y, indices"),
        ("(config, x): return 3", "error", "returned a int for y"),
        ("(config, x): y, i = right(config, x); return y, i * 1.0", "failed", "expected an integer type"),
    ],
)
def test_a_wrong_result_names_the_function_and_what_was_expected(run_kernel, definition, status, words):
    record = run_kernel(FORWARD + definition)
    assert record.status == status
    assert words in record.reason
    assert "forward (" in record.reason


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (FORWARD + "(config, input): pass", "no argument 'input'; it can take config, x, y, indices"),
        (FORWARD + "(config, x) pass", "mine.py:12: SyntaxError"),
        ("import no_such_module", "No module named 'no_such_module' (mine.py:11"),
        ("sys.exit(0)", "failed to import: SystemExit"),
        ("os._exit(0)", "did not load: the process exited with status 0"),
        ("x = 1", "has no kernel for pooling"),
        ('@ks.kernel("pooling.froward")\ndef f(x): pass', "did you mean forward?"),
        ('@ks.kernel("pooling.forward", nans="any")\ndef f(x): pass', "did you mean nan?"),
        (
            '@ks.kernel("pooling.forward", nan="skip")\ndef f(x): pass',
            "use one of 'propagate', 'ignore', 'any'",
        ),
        ('@ks.kernel("pooling.forward", arrays="pytorch")\ndef f(x): pass', "did you mean torch?"),
        ('@ks.kernel("pooling.forward", zeroed=["dx"])\ndef f(x): pass', "zeroed has 'dx'"),
        (FORWARD + '(x): pass\n@ks.kernel("poolling.backward")\ndef b(x): pass', "did you mean pooling?"),
        ('@ks.kernel("pooling.backward")\ndef forward(x): pass\n' + FORWARD + "(x): pass", "cannot be found"),
        ("@ks.kernel\ndef f(x): pass", 'needs "OP.STEP"'),
        (
            f'{FORWARD}(x): pass\n@ks.kernel("pooling.forward")\ndef other(x): pass',
            "are both pooling.forward",
        ),
    ],
)
def test_a_bad_file_is_refused_before_any_case(run_kernel, source, words):
    with pytest.raises(UsageError) as refusal:
        run_kernel(source)
    assert words in str(refusal.value)


def test_a_gpu_kernel_never_falls_back(run_kernel, no_gpu):
    with pytest.raises(Unavailable, match="needs a GPU"):
        run_kernel('@ks.kernel("pooling.forward", arrays="cupy")\ndef f(x): pass')


def test_a_declined_backward_is_not_hidden(run_kernel):
    source = f"{FORWARD}(config, x): return right(config, x)\n"
    source += '@ks.kernel("pooling.backward")\ndef backward(): raise ks.Unsupported("not yet")'
    record = run_kernel(source)
    assert (record.status, record.skipped_steps) == ("passed", {"backward": "not yet"})
    assert run_kernel(source, direction="backward").status == "skipped"


def test_backward_alone_gets_the_references_outputs(run_kernel):
    source = """
        @ks.kernel("pooling.backward")
        def backward(config, x, y, indices, dy, dx):
            assert np.array_equal(y, right(config, x)[0], equal_nan=True)
            with_numpy.backward(config=config, dy=dy, indices=indices, dx=dx)
    """
    record = run_kernel(source, "dtype=float16 layout=channels_last")
    assert (record.status, [check["tensor"] for check in record.checks]) == ("passed", ["dx"])


def test_a_kernel_with_one_index_mode_gets_it_in_a_type_that_fits(run_kernel):
    source = """
        @ks.kernel("pooling.forward", index_mode="image")
        def forward(config, x, y, indices):
            assert (config.index_mode, indices.dtype) == ("image", np.uint16)
            with_numpy.forward(config, x, y, indices)
    """
    assert run_kernel(source, "input=1x1x20x20").status == "passed"


@pytest.mark.parametrize(("arrays", "copy"), [("torch", "x.clone()"), ("jax", "x.copy()")])
def test_frameworks_get_every_type_and_layout(run_kernel, no_gpu, arrays, copy):
    pytest.importorskip(arrays)
    source = f'@ks.kernel("pooling.forward", arrays="{arrays}")\ndef forward(x): return {copy}'
    cases = [
        f"window=1 dtype={dtype} layout={layout} input={shape}"
        for dtype in ("float32", "float64", "bfloat16", "int8")
        for layout, shape in (("channels_last", "2x3x4x5"), ("padded", "2x3x4x5"), ("offset", "0x3x4x5"))
    ]
    assert {record.status for record in run_kernel(source, *cases)} == {"passed"}


def test_torch_gets_our_own_memory(run_kernel, no_gpu):
    pytest.importorskip("torch")
    source = """
        @ks.kernel("pooling.forward", arrays="torch")
        def forward(x, y):
            assert x.stride() == (126, 1, 21, 3)
            y.copy_(x)
            x[0, 0, 0, 0] = 12345
    """
    assert run_kernel(source, "window=1 layout=channels_last dtype=bfloat16").kind == "input_changed"


def test_a_missing_backward_is_on_record(run_kernel):
    source = FORWARD + "(config, x): return right(config, x)"
    assert run_kernel(source).skipped_steps == {"backward": "the implementation has no kernel for it"}
    assert run_kernel(source, direction="forward").skipped_steps == {}
