from xml.etree import ElementTree

import pytest

from kernsweep.harness.model.records import STATUSES
from kernsweep.harness.reporting.junit import JUnitFile


def written(records, folder):
    file = JUnitFile(folder / "junit.xml")
    for record in records:
        file.write(record)
    file.close()
    root = ElementTree.parse(folder / "junit.xml").getroot()
    for node in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            assert int(node.get(attribute)) == len(node.findall(f".//{tag}"))
    return root


def test_each_status(make, tmp_path):
    root = written([*make.whole(STATUSES), *make.whole(["passed"], cell="half")], tmp_path)
    assert [suite.get("name") for suite in root] == ["toys mine", "half"]
    outcomes = ["".join(child.tag for child in test) for test in root[0].iter("testcase")]
    assert dict(zip(STATUSES, outcomes, strict=True)) == {
        "passed": "",
        **dict.fromkeys(("failed", "xpassed"), "failure"),
        **dict.fromkeys(("crashed", "timeout", "error"), "error"),
        **dict.fromkeys(("skipped", "xfailed", "listed"), "skipped"),
    }


def test_any_text_gives_valid_xml(make, tmp_path):
    every = "".join(map(chr, [*range(0x300), 0xD800, 0xDFFF, 0xFFFE, 0xFFFF, 0x10FFFF]))
    cases = [make.hostile(), make.failure(1, name=every, reason=every, output=every, repro=every)]
    failure = written(make.whole(cases, cell=every, versions={every: every}), tmp_path).find(".//failure")
    assert "</script><img src=x onerror=alert(1)> ]]> &amp;" in failure.get("message")
    assert "\\x1b[2J\\x00" in failure.text
    assert "kernsweep run toys --index 0" in failure.text


@pytest.mark.parametrize("status", [None, 1, 3, 5, 130])
def test_a_run_that_went_wrong_outside_its_cases_is_not_green(make, tmp_path, status):
    end = [] if status is None else [make.summary(exit_status=status)]
    assert written([make.run(), make.case(), *end], tmp_path).get("errors") == "1"


def test_an_optional_cell_that_could_not_run_is_skipped(make, tmp_path):
    records = [make.run(extra={"matrix": {"optional": True}}), make.summary(exit_status=3, stopped="no GPU")]
    root = written(records, tmp_path)
    assert root.get("errors") == "0"
    assert "no GPU" in root.find(".//skipped").get("message")


def test_a_cases_parameters_are_in_its_title_in_every_format(make, cli, tmp_path):
    cases = [make.failure(3, name="tail", params={"BLOCK": 64, "tile": [2, 4]})]
    junit, page = tmp_path / "junit.xml", tmp_path / "page.html"
    text = cli("report", make.file(make.whole(cases)), "--junit", junit, "--html", page).out
    assert "case 3 (tail; BLOCK=64 tile=2x4)" in text
    assert 'name="tail 1x2x4 BLOCK=64 tile=2x4 [' in junit.read_text()
    assert '"BLOCK","isParameter":true' in page.read_text().replace(" ", "")
