"""Ops that were shipped after the first release take nothing from users, and cost them no PyTorch."""

import subprocess
import sys
import textwrap
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from in_process import records

import kernsweep as ks
from kernsweep.harness.model import registry
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op, op_target
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.harness.space.writing import check_appendable
from kernsweep.harness.sweep.known_files import load_rules
from kernsweep.harness.verdict.reference_identity import ReferenceIdentity

ROOT = Path(__file__).parents[3]
ROWSUM = (ROOT / "docs/adding-an-op.md").read_text().split("```python\n")[1].split("```")[0]
OWN_GLU = """
    import torch
    import kernsweep as ks

    @ks.reference({"x": "rows 2*width", "activation": ["silu"], "gate": ["first"]})
    def glu(x, activation, gate):
        return torch.sub(*x.chunk(2, -1))

    @glu.kernel
    def mine(x, activation, gate):
        return glu(x, activation, gate)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)


def status(op, impl):
    (record,) = records(op, impl, [make_case(op, {})], fills=("signed",))
    return record.status


@pytest.mark.parametrize("name", ["rope", "matmul", "attention"])
def test_an_op_file_may_have_a_later_ops_name(name):
    Path("own.py").write_text(ROWSUM.replace("rowsum", name))
    op = find_op("own.py")
    assert (op.name, status(op, "auto")) == (name, "passed")
    assert load_rules(["shipped"], op) == []


def test_the_first_names_stay_reserved():
    Path("own.py").write_text(ROWSUM.replace("rowsum", "softmax"))
    with pytest.raises(ks.UsageError, match="a shipped op is named softmax"):
        find_op("own.py")


@pytest.fixture
def installed(monkeypatch, tmp_path):
    """A package whose op and one of whose datasets have the given name."""

    def install(name):
        package = tmp_path / f"their_{name}"
        (package / "datasets").mkdir(parents=True)
        (package / "__init__.py").write_text(ROWSUM.replace("rowsum", name))
        (package / f"datasets/{name}-edges.yaml").write_text(f"op: {name}\ndescription: theirs\n")
        point = EntryPoint(name, f"{package.name}:OP", "kernsweep.ops")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(registry, "entry_points", lambda group: {name: point} if group == "ops" else {})
        monkeypatch.setattr(registry, "_named_op", registry._named_op.__wrapped__)

    return install


@pytest.mark.parametrize("name", ["glu", "matmul"])
def test_an_installed_op_and_its_datasets_win_and_ours_stay_in_reach(installed, name):
    pytest.importorskip("torch")
    installed(name)
    assert type(find_op(name)).__name__ == "RowSum" and op_target(find_op(name)) == name
    assert load_dataset(f"{name}-edges").description == "theirs"
    ours = load_dataset("glu-networks" if name == "glu" else "kernsweep.ops.matmul").op
    assert ours.package == op_target(ours) == f"kernsweep.ops.{name}"
    assert load_dataset(op_target(ours)).op.package == ours.package


def test_an_installed_op_does_not_take_a_reserved_name(installed):
    installed("softmax")
    assert find_op("softmax").package == "kernsweep.ops.softmax"
    assert load_dataset("softmax-edges").description != "theirs"


def test_a_function_is_not_confused_with_its_shipped_namesake(cli):
    pytest.importorskip("torch")
    Path("own.py").write_text(textwrap.dedent(OWN_GLU))
    assert cli("new", "glu").out.endswith("kernsweep run glu-edges --all --impl my_glu.py\n")
    assert cli("new", "own.py", "-o", "other.py").out.endswith("run own.py --all --impl other.py\n")
    own, shipped = find_op("own.py"), find_op("glu")
    assert status(own, "own.py") == status(shipped, "my_glu.py") == "passed"
    for op, impl in ((own, "my_glu.py"), (shipped, "own.py")):
        with pytest.raises(ks.UsageError, match="it has one for another function named glu"):
            status(op, impl)
    assert ReferenceIdentity(own).digest() not in (None, ReferenceIdentity(shipped).digest())
    Path("cases.yaml").write_text("op: glu\ncases: [{rows: 1}]\n")
    with pytest.raises(ks.UsageError, match="another op named glu"):
        check_appendable("cases.yaml", own)


def test_a_shipped_rule_does_not_excuse_a_users_function_of_that_name():
    pytest.importorskip("torch")
    Path("own.py").write_text(textwrap.dedent(OWN_GLU).replace("glu", "softmax"))
    assert load_rules(["shipped"], find_op("softmax")) and not load_rules(["shipped"], find_op("own.py"))


def test_a_file_that_imports_a_shipped_function_runs_as_it_and_leaves_it_alone(cli):
    pytest.importorskip("torch")
    cli("new", "glu")
    assert status(find_op("my_glu.py"), "auto") == "passed"
    assert (op_target(find_op("my_glu.py")), op_target(find_op("glu"))) == ("my_glu.py", "glu")


COMMANDS = """
    import sys
    sys.modules["torch"] = None  # Importing it fails, and it cannot be found.
    from kernsweep.harness.cli.main import main

    for line in sys.argv[1:]:
        print("exit", main(line.split()))
"""


def test_without_pytorch_only_a_functions_own_commands_fail():
    Path("known.yaml").write_text("[{style: pairs}, {op: rope, heads: 3}]")
    Path("log.txt").write_text("MIOpenDriver pool -n 1 -c 1 -H 8 -W 8\n")
    lines = "list ops", "list datasets", "run softmax --dry-run --known known.yaml --known shipped"
    lines += "import log.txt -o cases.yaml", "run rope-edges --all"
    script = [sys.executable, "-c", textwrap.dedent(COMMANDS), *lines]
    done = subprocess.run(script, capture_output=True, text=True)
    assert [line[5:] for line in done.stdout.splitlines() if line.startswith("exit ")] == [*"00002"], done
    assert "rotary position embedding" in done.stdout and "cannot be used" not in done.stdout
    assert "rope: bounds are derived with PyTorch; install kernsweep[torch]" in done.stderr
