import json
import re
import shlex

import ml_dtypes
import numpy as np
import pytest

NUMPY = ("--impl", "numpy", "--jobs", "1")
SMALL = ("-W", "2x3x4x6", "-y", "2", "-x", "2", "-v", "2", "-u", "2")

WRONG_BACKWARD = """
import kernsweep as ks

@ks.kernel("pooling.forward")
def forward(config, x):
    return x.reshape(2, 3, 2, 2, 3, 2).max(axis=(3, 5))

@ks.kernel("pooling.backward")
def backward(config, x, dy, dx):
    dx[...] = 0
"""

DECLINES_SECOND_CALL = """
import kernsweep as ks

calls = []

@ks.kernel("pooling.forward")
def forward(config, x):
    return x.astype(float).reshape(2, 3, 2, 2, 3, 2).mean(axis=(3, 5)).astype(x.dtype)

@ks.kernel("pooling.backward")
def backward(config, dy):
    calls.append(1)
    if len(calls) > 1:
        raise ks.Unsupported("once is enough")
    return dy.repeat(2, 2).repeat(2, 3) / 4
"""


def test_a_pass_prints_the_drivers_lines(cli):
    result = cli(
        "miopen", "poolfp16", *SMALL, "-t", "1", "-w", "2", "-i", "3", "-U", "1", *NUMPY, records=True
    )
    assert result.status == 0
    for step in ("Forward", "Backward"):
        for clock in ("Wall-clock", "GPU Kernel"):
            assert (
                float(re.search(rf"^{clock} Time {step} Pooling Elapsed: (\S+) ms$", result.out, re.M)[1]) > 0
            )
        assert f"\n{step} Pooling Verifies OK against multi-threaded CPU reference (" in result.out
    assert "\nPooling: input 2x3x4x6, output 2x3x2x3" in result.out
    assert result.cases[0]["timing"]["forward"]["iterations"] == 3
    assert result.records[0]["arguments"][:2] == ["miopen", "poolfp16"]


def test_no_verification_is_no_pass(cli):
    result = cli("miopen", "pool", *SMALL, "-V", "0", "-t", "1", *NUMPY)
    assert result.status == 5
    assert "GPU Kernel Time Backward" in result.out
    assert "Verifies" not in result.out


def test_a_weak_case_is_not_verified(cli, tmp_path):
    np.zeros(144, np.float32).tofile(tmp_path / "zeros")
    for flags in (("-W", "0x3x4x6"), ("-m", "avg", "-F", "1", "-j", tmp_path / "zeros")):
        result = cli("miopen", "pool", *SMALL, *flags, *NUMPY, records=True)
        assert (result.status, result.records[-1]["exit_status"]) == (5, 5)
        assert "Forward Pooling was not verified: the case is weak" in result.out
        assert not re.search("Verifies|PASSED", result.out)


def test_only_what_the_kernel_gave_is_verified(cli, tmp_path):
    (tmp_path / "y_alone.py").write_text(WRONG_BACKWARD.partition('@ks.kernel("pooling.backward")')[0])
    result = cli("miopen", "pool", *SMALL, "--impl", tmp_path / "y_alone.py", "--fill", "signed")
    assert result.status == 0
    assert "Forward Pooling was verified in part: the kernel gave no indices\n" in result.out
    assert "Backward Pooling was not verified: the implementation has no kernel" in result.out
    assert "Verifies" not in result.out


def test_a_step_that_declines_a_later_fill_is_not_verified(cli, tmp_path):
    (tmp_path / "picky.py").write_text(DECLINES_SECOND_CALL)
    result = cli("miopen", "pool", *SMALL, "-m", "avg", "--impl", tmp_path / "picky.py", records=True)
    assert "backward" in {check["step"] for check in result.cases[0]["checks"]}
    assert "Forward Pooling Verifies OK" in result.out
    assert "Backward Pooling was not verified: once is enough" in result.out


def test_the_old_echo_and_a_flag_that_is_passed_over(cli):
    for words in (["MIOpenDriver:", "pool", "-J", "1"], ["MIOpenDriver: pool -J 1"]):
        result = cli("miopen", *words, "--dry-run")
        assert result.status == 0
        assert "passed over: --use_hip_graph (-J)\n" in result.out


def test_a_failure_on_given_data_is_exit_1_and_can_be_repeated(cli, tmp_path):
    (tmp_path / "wrong.py").write_text(WRONG_BACKWARD)
    np.arange(144, dtype=np.float32).tofile(tmp_path / "my x.bin")
    flags = ("-j", tmp_path / "my x.bin", "--impl", tmp_path / "wrong.py", "--seed", "4")
    result = cli("miopen", "pool", *SMALL, *flags, records=True)
    assert result.status == 1
    assert "Forward Pooling was not verified: the case stopped at a failure in backward" in result.out
    assert "Backward Pooling verification FAILED against single-threaded CPU reference\n" in result.out
    assert "--load" not in result.out
    again = cli(*shlex.split(result.cases[0]["repro"])[1:], records=True)
    assert (again.status, again.cases[0]["checks"]) == (1, result.cases[0]["checks"])


def test_raw_files_are_the_tensors_memory(cli, tmp_path):
    name, dtype = "poolbfp16", ml_dtypes.bfloat16
    x = np.random.default_rng(0).permutation(144).reshape(2, 4, 6, 3).astype(dtype)  # NHWC
    dy = np.arange(1, 37).reshape(2, 2, 3, 3).astype(dtype)
    (tmp_path / "x").write_bytes(x.tobytes())
    (tmp_path / "dy").write_bytes(dy.tobytes())
    files = ("--in_data", tmp_path / "x", "--out_data", tmp_path / "dy", "--dump_root", tmp_path / "new")
    result = cli("miopen", name, *SMALL, "-W", "2x3x4x6,NHWC", "-I", "miopenIndexUint16", *files, *NUMPY)
    assert result.status == 0
    windows = x.astype(float).reshape(2, 2, 2, 3, 2, 3)
    y = windows.max(axis=(2, 4), keepdims=True)
    expected = {
        "in": x,
        "dout": dy,
        "out": y.astype(dtype),
        "din": ((windows == y) * dy.astype(float).reshape(y.shape)).astype(dtype),
        "mask": windows.transpose(0, 5, 1, 3, 2, 4).reshape(2, 3, 2, 3, 4).argmax(-1).astype(np.uint16),
    }
    for part, array in expected.items():
        assert (tmp_path / "new" / f"dump_{part}.bin").read_bytes() == array.tobytes(), part


def test_forward_alone_with_a_dump_and_records_on_standard_output(cli, tmp_path):
    flags = ("-m", "avg", "-F", "1", "-P", "0", "-l", tmp_path, "--jsonl", "-")
    result = cli("miopen", *NUMPY, "./bin/MIOpenDriver", "pool", *SMALL, *flags)
    assert [json.loads(line)["type"] for line in result.out.splitlines()] == ["run", "case", "summary"]
    assert "Forward Pooling Verifies OK against single-threaded" in result.err
    assert not re.search("Backward|Elapsed|Pooling: input", result.err)
    x, y = (np.fromfile(tmp_path / f"dump_{part}.bin", np.float32) for part in ("in", "out"))
    assert len(set(x)) > 100
    assert y == pytest.approx(x.reshape(2, 3, 2, 2, 3, 2).mean(axis=(3, 5)).ravel(), abs=1e-6)
    assert (tmp_path / "dump_mask.bin").read_bytes() == bytes(36)
    assert not (tmp_path / "dump_din.bin").exists()


def test_a_quoted_log_line_as_a_dry_run(cli):
    line = "MIOpen(HIP): Command [Pooling_logging_cmd] ./bin/MIOpenDriver poolfp16 -n 2 -c 3 -H 9 -W 8 -F 2"
    result = cli("miopen", line, "--dry_run", records=True)
    assert (result.status, result.cases[0]["status"]) == (0, "listed")
    assert result.cases[0]["config"]["input"] == [2, 3, 9, 8]
    assert "Verifies" not in result.out


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "command first"),
        ("pol", "did you mean pool?"),
        ("pool --imp numpy", "did you mean --impl?"),
        ("pool --impl", "expected one argument"),
        ("pool -K 1", "no flag '-K'"),
        ("pool -r 3", "cannot be honoured"),
        ("pool -t 1 -i 0", "-i is '0'"),
        ("pool -w 3", "-w is '3'"),
        ("pool -j missing.bin", "cannot be read"),
        (f"pool -j {__file__}", "100x3x32x32 of float32 takes 1228800"),
        (f"pool -l {__file__}", "name a folder"),
    ],
)
def test_refusals(cli, arguments, complaint):
    result = cli("miopen", *arguments.split())
    assert result.status == 2
    assert complaint in result.err


def test_help(cli):
    assert "pool, poolfp16, poolbfp16" in cli("miopen", "--help").out
    assert re.search(r"-u, --pool_stride_w .*\(default: 1\)", cli("miopen", "pool", "-h").out)


def test_run_takes_a_log(cli, tmp_path):
    (tmp_path / "a.log").write_text(f"MIOpenDriver pool {' '.join(SMALL)}\nMIOpenDriver gemm -m 1\n")
    result = cli("run", tmp_path / "a.log", "--all", "--dry-run", records=True)
    assert [(case["name"], case["status"]) for case in result.cases] == [("a.log:1", "listed")]
    assert "another op (gemm)" in result.out
