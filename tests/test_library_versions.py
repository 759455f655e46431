"""The versions that we declare and install agree with the adapters and with the known failures."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from packaging.version import Version

from kernsweep.harness.model.records import RunRecord
from kernsweep.harness.model.registry import find_op, op_names
from kernsweep.harness.sweep.known_files import load_rules

ROOT = Path(__file__).parent.parent
WORKFLOWS = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/ci/*.yml")]
INSTALLS = {
    f"{path.name}:{number}": line
    for path in WORKFLOWS
    for number, line in enumerate(path.read_text().splitlines(), 1)
    if re.search(r"pip install .*\.\[", line)
}
# The jax extra has no GPU plugin, so JAX runs on the CPU of a GPU runner too.
ON_CPU = [("torch-cpu", "cpu"), ("jax", "cpu"), ("onnxruntime", "cpu")]
ON_GPU = [("torch-cuda", "a GPU"), ("cudnn", "a GPU")]


def test_each_workflow_installs_the_libraries():
    assert {place.partition(":")[0] for place in INSTALLS} >= {"nightly.yml", "gitlab-ci.yml"}


@pytest.mark.parametrize("place", [*INSTALLS, ".ci/requirements.txt"])
def test_every_known_failure_holds_for_the_versions_installed(place):
    text = INSTALLS.get(place) or (ROOT / place).read_text()
    versions = dict(re.findall(r"([\w-]+)==([\d.]+)", text.replace("nvidia-cudnn-cu13", "cudnn")))
    for op in op_names():
        rules = load_rules(["shipped"], find_op(op))
        for impl, device in ON_CPU + ON_GPU * ("cuda13" in text):
            run = RunRecord(
                op=op, dataset=op, impl=impl, device=device, seed=0, arguments=[], versions=versions
            )
            on_any_version = [rule for rule in rules if replace(rule, versions={}).holds_for(run)]
            assert [rule.place for rule in on_any_version if not rule.holds_for(run)] == []


def test_the_oldest_onnx_allowed_has_every_opset_that_the_adapters_ask_for():
    onnx = pytest.importorskip("onnx")
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    floor = Version(dict(each.split(">=") for each in extras["onnx"])["onnx"])
    newest = max(opset for release, _, opset, *_ in onnx.helper.VERSION_TABLE if Version(release) <= floor)
    sources = "".join(path.read_text() for path in ROOT.glob("ops/**/*onnx*.py"))
    assert max(map(int, re.findall(r"OPSET = (\d+)", sources))) <= newest
