"""The README's example, and the others that the docs give, as they are written."""

import re
import shlex
from pathlib import Path

import pytest

import kernsweep as ks

ROOT = Path(__file__).parents[3]
TRITON = ROOT / "examples" / "add_rms.py"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_readmes_first_example_passes(cli, tmp_path, monkeypatch):
    source, command = blocks("README.md", "python")[0], blocks("README.md", "sh")[1]
    assert len(source.splitlines()) <= 20
    monkeypatch.chdir(tmp_path)
    Path("add_rms.py").write_text(source)
    result = cli(*shlex.split(command)[1:], "--sample", 12, "--jobs", 1, records=True)
    assert (result.status, result.summary["counts"]["passed"]) == (0, 12), result.out + result.err
    judged = {check["tensor"] for case in result.cases for check in case["checks"]}
    assert judged == {"out0", "out1", "grad_x", "grad_residual", "grad_weight"}
    assert result.records[0]["extra"]["bound"] == "propagated"


def test_the_examples_of_check_pass(monkeypatch):
    swept, check = [], ks.check
    monkeypatch.setattr(
        ks, "check", lambda *given, **own: swept.append(check(*given, **own, sample=4, jobs=1))
    )
    exec(blocks("docs/functions.md", "python")[0], names := {"__name__": "example"})
    names["test_swiglu"]()
    names["test_swiglu_like_my_model"]()
    assert [results.summary.counts["passed"] for results in swept] == [4, 4]


@pytest.mark.gpu
def test_the_triton_example_passes_and_is_timed_beside_its_reference(cli):
    pytest.importorskip("triton")
    assert cli("run", TRITON, "--all", "--sample", 12, "--jobs", 1).status == 0
    result = cli("run", TRITON, "--rows", 4096, "--width", 4096, "--bfloat16", "--time", records=True)
    (case,) = result.cases
    assert (result.status, case["judged_on"], case["against"]["status"]) == (0, "gpu", "passed"), result.out
    assert case["time_ms"].keys() == case["against"]["time_ms"].keys() == {"forward"}


@pytest.mark.gpu
def test_check_carries_a_triton_kernel_and_finds_a_mask_that_is_off_by_one():
    triton, tl = pytest.importorskip("triton"), pytest.importorskip("triton.language")
    globals()["tl"] = tl  # Triton looks for names there.

    @triton.jit
    def double(x, y, count):
        at = tl.program_id(0) * 128 + tl.arange(0, 128)
        tl.store(y + at, 2 * tl.load(x + at, at < count), at < count)

    def kernel(x, short=0):
        y = x.new_zeros(x.shape)
        double[(triton.cdiv(len(x), 128),)](x.contiguous(), y, len(x) - short)
        return y

    options = {"inputs": {"x": "n"}, "dtype": "float16", "jobs": 1}
    assert ks.check(kernel, lambda x: x + x, **options).run.device != "cpu"
    with pytest.raises(AssertionError, match="1 of 32 elements of out are wrong"):
        ks.check(lambda x: kernel(x, 1), lambda x: x + x, maxfail=1, **options)
