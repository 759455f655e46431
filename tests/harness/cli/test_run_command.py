import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

WRONG_WHEN_PADDED = """
    @ks.kernel("pooling.forward")
    def forward(config, x):
        if config.mode != "max":
            raise ks.Unsupported("max only")
        return right(config, x)[0] * (1 - max(config.pad))
"""


@pytest.fixture
def dataset(tmp_path):
    path = tmp_path / "my cases.yaml"
    path.write_text(
        "op: pooling\naxes:\n  mode: [max, avg]\n  input: [1x2x5x5]\n  pad: [0, 1]\n  stride: [1, 2]\n"
    )
    return path


def listed(cli, *arguments):
    result = cli("run", *arguments, "--dry-run", records=True)
    assert result.status == 0, result.err
    return result.cases


def test_a_wrong_kernel_fails_and_both_lines_repeat_the_failure(cli, dataset, kernel_file):
    impl = kernel_file(WRONG_WHEN_PADDED, "my kernel's.py")
    flags = "--half", "--pad-end", "-1x0", "--seed", 3, "--verbose"
    result = cli("run", dataset, "--all", "--impl", impl, *flags, records=True)
    assert (result.status, result.summary["counts"]) == (1, {"passed": 2, "failed": 2, "skipped": 4})
    assert result.summary["skip_reasons"] == {"max only": 4}
    failure = result.cases[3]
    assert failure["checks"][0]["all_zero"]
    for line in (failure["repro"], failure["repro_index"]):
        assert line in result.out
        again = cli(*shlex.split(line)[1:], records=True)
        assert again.status == 1
        assert [again.cases[0][key] for key in ("id", "checks")] == [failure[key] for key in ("id", "checks")]


@pytest.mark.parametrize(
    ("flags", "status", "cases"),
    [
        (["--maxfail", "1"], 1, 3),
        (["--mode", "avg"], 5, 4),
        (["--pad", "0"], 0, 4),
        (["--pad", "0", "--max-skipped", "49"], 1, 4),
        (["--disable-validation"], 5, 8),
        (["--pad", "0", "--shard", "9/9"], 0, 0),
    ],
)
def test_exit_statuses(cli, dataset, kernel_file, flags, status, cases):
    result = cli("run", dataset, "--all", "--impl", kernel_file(WRONG_WHEN_PADDED), *flags, records=True)
    assert (result.status, len(result.cases)) == (status, cases)


def test_auto_says_what_it_chose_and_a_named_implementation_never_falls_back(cli, no_gpu):
    lines = cli("run", "pooling").out.splitlines()
    assert "numpy" in lines[0]
    assert "numpy" in lines[-1]
    refused = cli("run", "pooling", "--impl", "cuda")
    assert (refused.status, refused.out) == (3, "")


def test_rethrow_gives_the_traceback_and_stops(cli, dataset, kernel_file):
    impl = kernel_file('@ks.kernel("pooling.forward")\ndef forward(x): return {}["lost"]')
    result = cli("run", dataset, "--all", "--impl", impl, "--rethrow", records=True)
    assert (result.status, len(result.cases)) == (1, 1)
    assert "Traceback" in result.out


def test_against_times_a_second_implementation(cli):
    result = cli("run", "pooling", "--impl", "numpy", "--against", "numpy", "--time-iter", 2, records=True)
    assert (
        list(result.cases[0]["against"]["time_ms"])
        == list(result.cases[0]["time_ms"])
        == ["forward", "backward"]
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "--input 1x3x8x8 --window 2x3 --stride 2 --pad 1 --index-mode image --dtype float16"
        " --index-type uint32",
        "--input 1,3,8,8 --lens 2 3 --strides 2 2 --pads 1 1 --wsidx 1 --half --index_type miopenIndexUint32",
        "--INPUT 1, 3, 8, 8 --window=2,3 --stride 2 --pad 1 --pad_end 1x1 --wsidx 1 --dtype HALF"
        " --index-type UINT32 --mode miopenPoolingMax --verify_indices 1 --in_layout NCHW",
    ],
)
def test_spellings_agree_and_the_id_never_changes(cli, spelling):
    (case,) = listed(cli, "pooling", *spelling.split())
    assert case["id"] == "4537c9eec885"
    assert case["config"]["output"] == [1, 3, 5, 4]


def test_test_drivers_short_flags(cli):
    cases = listed(cli, "--all", "-i", 16, "pooling2d", "-e", 18, "-n", 5, "-t", 160, "-v", "-C", "unused")
    assert [case["index"] for case in cases] == [16, 17]
    assert cases[0]["config"]["input"] == [2, 3, 32, 32]
    assert cases[0]["repro"].endswith("--tolerance 160")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("pooling --all --limt 0", "unknown flag --limt; did you mean --limit?"),
        ("pooling --stride 0", "--stride is '0'; use 1 or more"),
        ("pooling --mode maxx", "did you mean max?"),
        ("pooling --half --double", "give it once, with commas between"),
        ("pooling --window 2x2x2", "window has 3 sizes, but the input is 2-D"),
        ("pooling --layout 1x1x1x1", "make elements overlap"),
        ("pooling --fill sined", "did you mean signed?"),
        ("pooling --check eps", "needs --epsilon"),
        ("pooling --tolerance nan", "use a finite number"),
        ("pooling --impl nowhere.py", "there is no file nowhere.py"),
        ("pooling --impl nunpy", "did you mean numpy?"),
        ("pooling stray", "stray"),
        ("poling-edges", "did you mean pooling-edges?"),
        ("--all", "give a dataset"),
    ],
)
def test_bad_arguments_are_exit_2_with_a_remedy(cli, arguments, words):
    result = cli("run", *arguments.split())
    assert (result.status, result.out) == (2, "")
    assert words in result.err


def test_help_lists_the_ops_axes(cli):
    result = cli("run", "pooling2d", "--help")
    assert result.status == 0
    assert "--ceil-mode" in result.out


@pytest.mark.parametrize("arguments", [["--help"], ["run", "pooling2d", "--dry-run", "--index", "7"]])
def test_help_and_dry_runs_load_nothing_heavy(arguments):
    script = (
        "import sys; from kernsweep.harness.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "numba", "cupy", "torch", "jax"} & set(loaded.stdout.splitlines()[-1].split())


def test_list_says_why_an_implementation_cannot_run(cli, no_gpu):
    rows = {line.split()[0]: line for line in cli("list").out.splitlines()}
    assert "3456 cases" in rows["pooling2d"]
    assert rows["numpy"].endswith("runs on cpu")
    assert "cannot run here" in rows["cuda"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_under_the_log_is_no_traceback():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "kernsweep", "run", "pooling", "--dry-run"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (3, "kernsweep: [Errno 28] No space left on device\n")


def test_a_dump_of_format_1_loads_with_its_axes_and_fill(cli):
    sample = Path(__file__).parents[2] / "samples" / "dump-v1"
    (case,) = cli("run", "pooling", "--load", sample, records=True).cases
    assert (case["status"], case["fills"]) == ("passed", ["signed"])
    assert (case["config"]["input"], case["config"]["dtype"]) == ([1, 1, 4, 4], "float16")
