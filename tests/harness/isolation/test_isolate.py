from pathlib import Path

import pytest

FORWARD = '@ks.kernel("pooling.forward")\ndef forward(config, x):\n    '


@pytest.fixture
def isolated(run_kernel):
    return lambda source, *cases, **settings: run_kernel(source, *cases, isolate=True, **settings)


def test_a_patched_comparison_reaches_no_verdict(run_kernel, isolated):
    source = (
        "import kernsweep.harness.verdict.judge as judge\njudge.Judgement.passed = True\n"
        f"{FORWARD}y, indices = right(config, x)\n    return y + 1, indices"
    )
    assert (run_kernel(source).status, isolated(source).status) == ("passed", "failed")


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("return right(config, x)", None, ""),
        ("y, i = right(config, x)\n    return np.asfortranarray(y), i.astype('int16')", None, ""),
        ("x[0] = 1\n    return right(config, x)", "input_changed", "changed"),
        (
            "ctypes.memset(x.ctypes.data - 4, 1, 4)\n    return right(config, x)",
            "stray_write",
            "before its start",
        ),
        ("return x, x", "shape", "of shape"),
        ("raise KeyError('mine')", "exception", "KeyError: 'mine' (mine.py:"),
        ("ctypes.string_at(0)", "crash", "SIGSEGV"),
        ("time.sleep(60)", "timeout", "no answer"),
        ("np.ones(2**31)", "exception", "MemoryError"),
    ],
)
def test_the_verdicts_are_the_usual_ones(isolated, body, kind, words):
    record = isolated(FORWARD + body, timeout=0.5 if kind == "timeout" else 60, memory_limit=2**32)
    assert (record.kind, words in record.reason) == (kind, True), record.reason
    assert record.repro.count("--isolate") == 1


def test_nothing_from_the_guest_is_unpickled(isolated, tmp_path):
    record = isolated(f"""
        import gc
        from multiprocessing.connection import Connection

        class Payload:
            def __reduce__(self):
                return os.mkdir, ({str(tmp_path / "unpickled")!r},)

        @ks.kernel("pooling.forward")
        def forward(config, x):
            sys._getframe(1).f_locals["self"]._connection.send(Payload())
    """)
    assert (record.status, "nonsense" in record.reason) == ("crashed", True)
    assert not (tmp_path / "unpickled").exists()


def test_declarations_cross(isolated):
    records = isolated(
        """
        @ks.kernel(
            "pooling.forward", takes={"dtype": "float16", "window": [(2, 2), (3, 3)]},
            where=lambda config: config.mode == "max", params={"TILE": [(8, 4)]}, overwrites=["x"],
        )
        def forward(config, x, y, indices, TILE):
            assert TILE == (8, 4)
            with_numpy.forward(config, x, y, indices)
            x[...] = 0
        """,
        "window=2x2",
        "window=2x2 mode=avg",
        "window=1x1",
    )
    assert [record.status for record in records] == ["passed", "skipped", "skipped"]
    assert records[0].config["dtype"] == "float16"


@pytest.mark.parametrize(
    "hiding",
    [
        "time.sleep(0.03)",
        "import kernsweep.harness.isolation.guest as guest\n    "
        "guest.checked_spec = lambda *given: time.sleep(0.015) or given[-1]",
    ],
    ids=["in the call", "in handing over"],
)
def test_the_clock_is_the_workers(isolated, hiding):
    source = (
        f"time.perf_counter = time.monotonic = lambda: 0.0\n{FORWARD}{hiding}\n    return right(config, x)"
    )
    record = isolated(source, time=True, time_iter=3, warmup_iter=0, fills=("integer",))
    assert record.time_ms["forward"] > 10  # It sleeps for 30.


def test_timed_calls_get_fresh_data(isolated):
    body = "assert x.tobytes() not in seen\n    seen.add(x.tobytes())\n    return right(config, x)"
    source = f"seen = set()\n{FORWARD}{body}"
    assert isolated(source, time=True).timing["forward"]["iterations"] == 20


def test_a_kernel_in_the_references_file_is_refused(cli):
    result = cli("run", Path(__file__).parents[2] / "outside_ops" / "update.py", "--isolate")
    assert (result.status, "a file of its own" in result.err) == (2, True)


@pytest.mark.gpu
@pytest.mark.parametrize("impl", ["cuda", "torch-cuda", "jax"])
def test_tensors_cross_on_the_gpu(cli, impl):
    flags = "--impl", impl, "--isolate", "-j", "1", "--direction", "forward" if impl == "jax" else "both"
    result = cli(
        "run", "softmax", "--input", "64x1000", "--dtype", "float32,bfloat16", *flags, "--time", records=True
    )
    assert result.status == 0, result.out
    assert all(case["time_ms"] for case in result.cases)
