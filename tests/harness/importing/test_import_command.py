import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.importing import catalog
from kernsweep.harness.importing.files import import_dataset, is_importable, read_file
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.opkit import DriverCommand, Flag
from kernsweep.harness.space.dataset import load_dataset

LOG = "MIOpenDriver twin -n 5\nMIOpenDriver pool -W 1x2x8x8 -m avg\nMIOpenDriver pool -W 1x1x4x4\n"


@pytest.fixture
def log(tmp_path):
    (tmp_path / "run.log").write_text(LOG)
    return tmp_path / "run.log"


@pytest.fixture
def second_op(monkeypatch):
    twin = type("Twin", (type(find_op("pooling")),), {"name": "twin"})()
    command = DriverCommand(
        {"twin": "float16"},
        "Twin",
        [Flag("size", "n", "1")],
        lambda line: {"input": (1, 1, line.whole("size"))},
    )
    parts = (*catalog._parts(), (twin, SimpleNamespace(MAPPINGS=[command])))
    monkeypatch.setattr(catalog, "_parts", lambda: parts)


def test_the_written_dataset_has_the_same_rows(cli, log, tmp_path):
    result = cli("import", log, "-o", tmp_path / "out.yaml")
    assert result.status == 0
    assert "2 of 3 commands became 2 cases" in result.out
    written = load_dataset(str(tmp_path / "out.yaml"))
    assert list(written.rows) == list(import_dataset(log)[0].rows)
    assert [row.name for row in written.rows] == ["run.log:2", "run.log:3"]


def test_each_op_gets_a_file(cli, log, tmp_path, second_op):
    for _ in range(2):
        result = cli("import", log, "-o", tmp_path / "out.yaml")
        assert "3 of 3 commands became 3 cases" in result.out
    assert "op: pooling" in (tmp_path / "out.yaml").read_text()
    assert "input: 1x1x5, dtype: float16" in (tmp_path / "out-twin.yaml").read_text()
    assert "out-twin.yaml" in result.out
    assert "1 another op (twin; --op twin takes it): run.log:1" in "\n".join(import_dataset(log)[1])


def test_no_file_is_lost(cli, log, tmp_path, second_op):
    (tmp_path / "out-twin.yaml").write_text("mine")
    assert cli("import", log, "-o", tmp_path / "out.yaml").status == 2
    assert cli("import", log, "-o", log).status == 2
    assert cli("import", log, "-o", tmp_path / "out.yaml", "--op", "pooling").status == 0
    assert (log.read_text(), (tmp_path / "out-twin.yaml").read_text()) == (LOG, "mine")


@pytest.mark.parametrize(
    "content", [b"", b"hello\n", b"MIOpenDriver gemm -m 1\n", bytes(range(256)), b"op: a\n"]
)
def test_nothing_to_import(cli, tmp_path, content):
    (tmp_path / "in").write_bytes(content)
    result = cli("import", tmp_path / "in", "-o", tmp_path / "out.yaml")
    assert result.status == 2
    assert "nothing to import" in result.err
    assert not (tmp_path / "out.yaml").exists()


def test_bad_arguments(cli, log, tmp_path):
    for arguments, complaint in [
        ([tmp_path / "missing"], "cannot be read"),
        ([tmp_path], "cannot be read"),
        ([log, "--batch", "4"], "no ONNX model"),
        ([log, "--op", "poling"], "did you mean pooling?"),
        ([log, "-o", tmp_path / "no" / "out.yaml"], "folder does not exist"),
    ]:
        result = cli("import", *arguments)
        assert (result.status, complaint in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    ("name", "text", "importable"),
    [
        ("a.log", LOG, True),
        ("a.yaml", LOG, True),
        ("shapes", "# basic\nic1iw4kw2\n", True),
        ("a.log", "starting\nop: train\n" + "noise\n" * 20_000 + LOG, True),
        ("a.txt", "# MIOpenDriver pool -y 2\nop: pooling\ncases: [{name: MIOpenDriver pool -y 2}]", False),
        ("a.yaml", "oops: [", False),
        ("a", '{"op": "pooling"}', False),
    ],
    ids=range(7),
)
def test_datasets_are_told_from_files_to_import(tmp_path, name, text, importable):
    (tmp_path / name).write_text(text)
    assert is_importable(tmp_path / name) == importable
    assert not is_importable(tmp_path / "missing")


def test_a_pipe_in_and_out_loads_nothing_heavy():
    script = (
        "import sys; from kernsweep.harness.cli.main import main; main(['import', '-', '-o', '-']);"
        "assert not {'numpy', 'numba', 'onnx', 'torch'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=LOG, capture_output=True, text=True, check=True
    )
    assert done.stdout.startswith("version: 1\nop: pooling\n")
    assert "became 2 cases" in done.stderr


WORDS = (
    *(
        "\nMIOpenDriver pool",
        "\nMIOpenDriver",
        "\ntest_pooling2d --float",
        "MIOpen: Command [f]",
        "poolfp16",
        "???",
    ),
    *(
        "-W",
        "-O",
        "-D",
        "-H",
        "-y",
        "-d",
        "-n",
        "-z",
        "-F",
        "-I",
        "--input",
        "--lens",
        "--strides",
        "--pads",
        "--",
    ),
    *(
        "0",
        "1",
        "-1",
        "2 2",
        "3",
        "9" * 30,
        "1x1x4x4",
        "0x1x4x4,NHWC",
        "1x1x4x4,0x0x1x1",
        "1 1 4 4",
        ",",
        "same",
    ),
    *(
        "--reset",
        "--pool",
        "--dt=",
        "--dt=f16:",
        "--tag=xa",
        "--tag=cab",
        "--mb=0,3",
        "--match=[",
        "--match=\\1",
    ),
    *(
        "ic1iw4kw2",
        "ic1ih4oh9kh2",
        "ic1iw9ow1kw1",
        "n",
        "--batch=",
        "\\",
        "\\\n",
        "\n",
        "\r",
        "#",
        '"',
        "'",
        "`",
    ),
)
SOUP = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=14).map(" ".join).map(str.encode)


@settings(
    derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
@given(SOUP | st.binary(max_size=40))
def test_no_input_gives_a_traceback(tmp_path, content):
    (tmp_path / "in").write_bytes(content)
    for format in ("miopen", "benchdnn"):
        try:
            findings = read_file(str(tmp_path / "in"), format)
            report = findings.report(findings.ops())
        except UsageError as error:
            report = str(error).split("\n")
        assert report[0].startswith((str(tmp_path), "in:"))
