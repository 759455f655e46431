"""`kernsweep new`."""

import shlex
from pathlib import Path

import pytest

from kernsweep.harness.model.op import Op
from kernsweep.harness.model.registry import find_op, op_names, op_or_function

OUTSIDE = Path(__file__).parents[2] / "outside_ops" / "quantise.py"


pytestmark = pytest.mark.usefixtures("in_a_folder")


def printed_command(result):
    return shlex.split(result.out.splitlines()[-1])[1:]


@pytest.mark.parametrize("arrays", ["numpy", "torch"])
@pytest.mark.parametrize("op", [name for name in op_names() if isinstance(op_or_function(name), Op)])
def test_the_file_passes_as_it_is_written(cli, op, arrays):
    pytest.importorskip(arrays)
    command = printed_command(cli("new", op, "--arrays", arrays))
    result = cli(*command, "--sample", 40, "--fill", "signed", "-j", 1, records=True)
    assert result.status == 0, result.out + result.err
    has_backward = any(check["step"] != "forward" for case in result.cases for check in case["checks"])
    assert has_backward == (arrays == "torch" and len(find_op(op).steps) > 1)


def test_a_functions_file_passes(cli):
    pytest.importorskip("torch")
    command = printed_command(cli("new", "glu", "--function"))
    assert command == ["run", "my_glu.py", "--all"]
    assert cli(*command[:2]).status == 0


def test_with_no_stand_in_for_a_kernel_nothing_is_verified(cli):
    result = cli(*printed_command(cli("new", OUTSIDE, "--arrays", "numpy")))
    assert result.status == 5 and "not written yet" in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("softmax", "cannot write my_softmax.py: File exists; name another file with -o"),
        ("sofmax", "did you mean softmax"),
        ("a-b --function", "'a-b' cannot name a function"),
        ("softmax -o mine.txt", "ends in .py"),
        ("", "give an op"),
    ],
)
def test_refusals_lose_nothing(cli, arguments, message):
    Path("my_softmax.py").write_text("mine")
    result = cli("new", *arguments.split())
    assert result.status == 2 and message in result.err
    assert [file.read_text() for file in Path().iterdir()] == ["mine"]
