import gzip
import tracemalloc

import pytest

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.importing import miopen_logs
from kernsweep.harness.importing.files import read_file
from kernsweep.harness.importing.sources import LONGEST_PIECE

FLAGS = "-M 0 --input 2x3x9x7,189x63x7x1 -y 3 -x 2 -p 1 -q 0 -v 2 -u 1 -m avg_in -F 0 -t 1"
COMMAND = f"./bin/MIOpenDriver pool {FLAGS}"
LOGGED = f"MIOpen(HIP): Command [Pooling_logging_cmd] {COMMAND}"
OTHER = "MIOpenDriver pool --input 1x1x5x5"


def is_the_command(config):
    found = (config.input, config.window, config.pad, config.stride, config.mode)
    return found == ((2, 3, 9, 7), (3, 2), (1, 0), (2, 1), "avg_in")


@pytest.mark.parametrize(
    "line",
    [
        LOGGED,
        f"2031-01-02T03:04:05Z [rank3]: 77 MIOpen(OpenCL) 0.25: Command [Pooling_logging_cmd] {COMMAND}",
        f"root@box:/opt# MIOPEN_LOG_LEVEL=6 A='b c' {COMMAND} 2>&1 | tee out",
        f"> $ {COMMAND}; echo done",
        f"{COMMAND} # it's slow",
        f"{COMMAND} >out.txt",
        f'PS C:\\> & "C:\\Program Files\\MIOpenDriver.exe" pool {FLAGS}',
        f'srun bash -c "{COMMAND}" && true',
        f'{{"log": "{LOGGED}\\n", "stream": "stderr"}}',
        f"Running `{COMMAND}` fails.",
        f"out=$({COMMAND})",
        f"pool {FLAGS}",
        f"MIOpenDriver: pool {FLAGS}",
        f"{COMMAND} --tuning_policy 3 '-&' 4 -~ 1",
        f'  "$DRIVER" pool {FLAGS}',
        f"\x1b[1m{COMMAND}\x1b[0m",
        f" 40%|##  |\r 50%|### |{LOGGED}\r 60%|####|",
        COMMAND.replace(" -y", "\xa0\u2013y").replace("--input", "\u2014input"),
        COMMAND.replace("avg_in", "'avg_in'").replace(" ", "\t"),
        COMMAND.replace(" -y", " \\\n    -y").replace(" -v", " \\  \n> -v"),
        COMMAND.replace("avg_in", "avg\\\n_in"),
        COMMAND.replace(" pool", " \\\n pool"),
        COMMAND.replace(" -y", " ^\n -y"),
        COMMAND.replace(" -y", " `\n -y"),
    ],
)
def test_a_command_is_found_among_its_surroundings(imported, line):
    result = imported(f"epoch 1\n{line}\nMIOpenDriver: warning about the MIOpenDriver binary\n")
    assert [is_the_command(config) for config in result.configs] == [True]
    assert result.names == ["file:2"]
    assert "1 of 1 command became 1 case" in result.report
    assert "2 other lines" in result.report


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]
)
def test_encodings_and_line_ends(imported, encoding, end):
    text = end.join(["d\xe9but", COMMAND.replace(" -y", f" \\{end} -y").replace(" -x", "\xa0-x"), OTHER])
    result = imported(text.encode(encoding))
    assert is_the_command(result.configs[0])
    assert result.names == ["file:2", "file:4"]


@pytest.mark.parametrize("hole", [4, 7, 200_001])
def test_a_rotated_log_starts_with_a_hole(imported, hole):
    assert is_the_command(imported(bytes(hole) + f"{LOGGED}\n".encode()).configs[0])


def test_gzip_and_a_cut_gzip(imported):
    packed = gzip.compress(f"{LOGGED}\n".encode())
    assert is_the_command(imported(packed).configs[0])
    with pytest.raises(UsageError, match="cannot be read"):
        imported(packed[:-12])


def test_a_logged_line_cut_anywhere_is_never_another_case(imported):
    start = LOGGED.index("[") + 1
    for end in range(start, LOGGED.index("-F 0") + len("-F ")):
        result = imported(f"{OTHER}\n{LOGGED[:end]}\n")
        assert result.names == ["file:1"], LOGGED[:end]
        assert "malformed or cut off, 1:\n  file:2: " in result.report, LOGGED[:end]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("MIOpenDriver pool -y", "-y has no value"),
        ("MIOpenDriver pool -y -x 2", "-y has no value"),
        ("MIOpenDriver pool -y 2.5", "-y is '2.5'"),
        ("MIOpenDriver pool -t yes", "-t is 'yes'"),
        ("MIOpenDriver pool --win_hh 2", "did you mean --win_h?"),
        ("MIOpenDriver pool -y 2 3", "'3' stands where a flag should"),
        ("MIOpenDriver pool -m 'max", "quote is not closed"),
        ("MIOpenDriver -y 2", "no command before"),
        ("MIOpenDriver pool -y 2 \\", "nothing follows"),
        ("MIOpenDriver pool -y 2\n-x 2 -m avg", "next line holds more flags"),
        ("MIOpenDriver pool" + " -y 2" * 2000, "longer than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_malformed_line_is_reported_with_its_number(imported, line, complaint):
    result = imported(f"{OTHER}\n\n{line}\n")
    assert result.names == ["file:1"]
    assert "\n  file:3: " in result.report
    assert complaint in result.report


def test_nothing_is_expanded_or_run(imported, tmp_path, monkeypatch):
    monkeypatch.setenv("SIZE", "2")
    touch = f"touch {tmp_path / 'ran'}"
    values = ("$SIZE", "-${SIZE}", "%SIZE%", f"$({touch})", f"`{touch}`", f"3; {touch}")
    result = imported("".join(f"MIOpenDriver pool -y {value}\n" for value in values))
    assert result.names == ["file:6"]
    assert "5 a shell variable or substitution" in result.report
    assert not (tmp_path / "ran").exists()


def test_the_rest_is_listed_by_reason(imported):
    lines = [OTHER, "MIOpenDriver gemm -m 4", f"# {COMMAND}", "bin/test_lrn --float --n 1", f"{OTHER} -t 1"]
    result = imported("\n".join(lines))
    assert result.report.splitlines()[0].endswith("2 of 5 commands became 1 case of pooling, 1 repeat merged")
    assert "1 another op (gemm): file:2" in result.report
    assert "1 commented out" in result.report
    assert "1 another op (test_lrn): file:4" in result.report


def test_two_processes_writing_on_one_line(imported):
    result = imported(LOGGED[:-20] + LOGGED + "\n")
    assert [is_the_command(config) for config in result.configs] == [True]
    assert "malformed or cut off, 1" in result.report


@pytest.mark.parametrize("before_the_end", [-5, 30, 60, 100, 8192 + 50, 8192 + 100, 2 * 8192 + 30])
def test_a_command_inside_a_huge_line(imported, before_the_end):
    result = imported("." * (LONGEST_PIECE - before_the_end) + f"{LOGGED}\r{'.' * 20_000}\n{OTHER}\n")
    assert is_the_command(result.configs[0])
    assert result.names == ["file:1", "file:2"]
    assert "2 of 2 commands" in result.report


def test_memory_does_not_grow_with_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(miopen_logs, "_REMEMBERED_LINES", 64)

    def peak(steps):
        path = tmp_path / "long.log"
        path.write_text(
            "".join(f"{i} {LOGGED}\nloss {i}\n{i} MIOpenDriver gemm -m {i}\n" for i in range(steps))
        )
        tracemalloc.start()
        try:
            assert read_file(str(path)).total == 2 * steps
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1000) + 50_000 > peak(4000)


def test_a_type_with_no_command_is_not_called_another_op(imported):
    report = imported(f"MIOpenDriver convint8 -n 1\nMIOpenDriver gemmfp16 -m 1\n{OTHER}").report
    assert "1 a type that convolution has no command for (convint8): file:1" in report
    assert "1 another op (gemmfp16): file:2" in report


def test_flags_that_cannot_change_the_problem_are_noted_for_the_op_that_is_taken(imported):
    result = imported(f"{LOGGED} -J 1\n{LOGGED}\n{LOGGED} --use_hip_graph 0\nMIOpenDriver conv -S 5\n")
    assert [is_the_command(config) for config in result.configs] == [True]
    assert "passed over, in what was taken:\n  2 --use_hip_graph (-J): file:1, file:3\nleft" in result.report


def test_an_unknown_flag_in_a_log_may_change_the_problem(imported):
    result = imported(f"{OTHER}\n{LOGGED} -K 1\n")
    assert result.names == ["file:1"]
    assert "file:2: pool has no flag '-K'" in result.report
